// Sorting and merging entries of a score and an index.
#include "basic_api/kernel_operator_proposal_intf.h"
#include "overlap.h"
#include "routine.h"
#include "rules.h"

namespace ascrun {
namespace {

constexpr int64_t ENTRIES_PER_REPEAT = 32;

struct SortEntry {
    uint8_t score[4];
    uint32_t index;

    Number Score(Type type) const
    {
        Number value = 0;
        Load(type, score, 1, &value);
        return value;
    }
};
using EntryList = std::vector<SortEntry>;

EntryList ReadEntries(Routine& call, const char* role, const Local& place, int64_t first, int64_t count)
{
    const int64_t size = sizeof(SortEntry);
    const Routine::Bytes bytes =
        call.ReadBytes(role, place, count == 0 ? Ranges() : Ranges{{first * size, (first + count) * size}}, size);
    EntryList entries(count);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<uint8_t*>(entries.data()));
    return entries;
}

void WriteEntries(Routine& call, const Local& dst, const EntryList& entries)
{
    const auto* bytes = reinterpret_cast<const uint8_t*>(entries.data());
    const int64_t length = entries.size() * sizeof(SortEntry);
    call.WriteBytes("dst", dst, Strided(1, length, 0), {bytes, bytes + length});
}

Routine SortingCall(const char* name, Type type, int64_t repeats, Site site)
{
    Routine call(name, site);
    if (call.Arch() == 2002 && std::strcmp(name, "Sort32") != 0) {
        Unsupported("sorting on dav-2002, whose entries are region proposals");
    }
    call.Allow(type, types::REALS, types::REALS);
    Check(name, limits::REPEATS, repeats, site);
    return call;
}

} // namespace

bool RanksBefore(Number a, Number b) { return a > b || (a != a && b == b); }

void SortEntries(const char* name, const Operand& dst, const Local& scores, const Local& indices, const Local* scratch,
                 int64_t repeats, Site site)
{
    Routine call = SortingCall(name, dst.type, repeats, site);
    const int64_t count = repeats * ENTRIES_PER_REPEAT;
    const int64_t size = SizeOf(dst.type);
    const Routine::Bytes scoreBytes = call.ReadBytes("the scores", scores, Strided(1, count * size, 0));
    const Routine::Bytes indexBytes = call.ReadBytes("the indices", indices, Strided(1, count * 4, 0));
    EntryList entries(count);
    for (int64_t at = 0; at < count; ++at) {
        std::memcpy(entries[at].score, &scoreBytes[at * size], size);
        std::memcpy(&entries[at].index, &indexBytes[at * 4], 4);
    }
    const int64_t run = scratch != nullptr ? count : ENTRIES_PER_REPEAT;
    for (int64_t at = 0; at < count; at += run) {
        std::stable_sort(entries.begin() + at, entries.begin() + at + run, [&](const SortEntry& a, const SortEntry& b) {
            return RanksBefore(a.Score(dst.type), b.Score(dst.type));
        });
    }
    // The merges go back and forth between dst and the scratch space.
    if (scratch != nullptr && repeats > 1) {
        call.Spoil("tmp", *scratch, count * sizeof(SortEntry));
    }
    WriteEntries(call, dst.place, entries);
    call.Finish();
}

void MergeEntries(const Operand& dst, const Local (&lists)[4], const AscendC::MrgSort4Info& params, Site site)
{
    static const char* const roles[] = {"src1", "src2", "src3", "src4"};
    Routine call = SortingCall("MrgSort", dst.type, params.repeatTimes, site);
    call.Require(params.validBit == 3 || params.validBit == 7 || params.validBit == 15, "validBit is 3, 7 or 15");
    const int used = __builtin_popcount(params.validBit);
    const uint16_t* lengths = params.elementLengths;
    Check("MrgSort", limits::MERGED_LIST, *std::max_element(lengths, lengths + 4), site);
    call.Require(params.repeatTimes <= 1 ||
                     (used == 4 && !params.ifExhaustedSuspension && std::count(lengths, lengths + 4, lengths[0]) == 4),
                 "several repeats need four lists of one length, and no ifExhaustedSuspension");
    EntryList merged;
    for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        EntryList queues[4];
        uint16_t* taken = RunningCore()->registers.merged;
        std::fill_n(taken, 4, 0);
        for (int list = 0; list < used; ++list) {
            queues[list] = ReadEntries(call, roles[list], lists[list], repeat * 4 * lengths[0], lengths[list]);
        }
        const auto nextOf = [&](int list) { return queues[list][taken[list]].Score(dst.type); };
        while (true) {
            int best = -1;
            for (int list = 0; list < used; ++list) {
                if (taken[list] < lengths[list] && (best < 0 || RanksBefore(nextOf(list), nextOf(best)))) {
                    best = list;
                }
            }
            if (best < 0) {
                break;
            }
            merged.push_back(queues[best][taken[best]++]);
            if (params.ifExhaustedSuspension && taken[best] == lengths[best]) {
                break;
            }
        }
    }
    const int64_t size = sizeof(SortEntry);
    const Access written("dst", dst.place, true, Strided(1, static_cast<int64_t>(merged.size()) * size, 0));
    for (int list = 0; list < used; ++list) {
        const Ranges read = Strided(params.repeatTimes, lengths[list] * size, 4 * size * lengths[0]);
        RequireApart("MrgSort", written, {roles[list], lists[list], false, read}, site);
    }
    WriteEntries(call, dst.place, merged);
    call.Finish();
}

const uint16_t* MergedCounts(Site site) { return Issue("GetMrgSortResult", PIPE_S, site, {}).registers.merged; }

void CheckScores(const Operand& scores, int64_t repeats, Site site)
{
    SortingCall("Concat", scores.type, repeats, site);
    CheckAccess("Concat", {"src", scores.place, false, Strided(1, repeats * 16 * SizeOf(scores.type), 0)}, site);
}

void SplitEntries(const Operand& scores, const Local& indices, const Local& entries, int64_t repeats, Site site)
{
    Routine call = SortingCall("Extract", scores.type, repeats, site);
    const int64_t count = repeats * ENTRIES_PER_REPEAT;
    const int64_t size = SizeOf(scores.type);
    Routine::Bytes scoreBytes(count * size);
    Routine::Bytes indexBytes(count * 4);
    const EntryList sorted = ReadEntries(call, "sorted", entries, 0, count);
    for (int64_t at = 0; at < count; ++at) {
        std::memcpy(&scoreBytes[at * size], sorted[at].score, size);
        std::memcpy(&indexBytes[at * 4], &sorted[at].index, 4);
    }
    call.WriteBytes("dstValue", scores.place, Strided(1, count * size, 0), scoreBytes);
    call.WriteBytes("dstIndex", indices, Strided(1, count * 4, 0), indexBytes);
    call.Finish();
}

} // namespace ascrun
