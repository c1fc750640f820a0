#include "block_races.h"

#include <utility>

namespace ascrun {
namespace {

constexpr uintptr_t CACHE_LINE_BYTES = 64;

} // namespace

bool BlockRaces::IsUnordered(const Use& earlier, const Core& core) const
{
    const auto wait = lastWait_.find(core.index);
    return earlier.core != core.index && (wait == lastWait_.end() || earlier.time > wait->second);
}

// A kernel's own flags in GM look like this too, so it is no fault, and it counts as a wait.
void BlockRaces::CheckRead(const Core& core, const Use& use, bool isScalar, int64_t begin, int64_t end)
{
    writes_.Each(begin, end, [&](int64_t from, int64_t to, const Use& earlier) {
        if (!IsUnordered(earlier, core)) {
            return;
        }
        if (!isScalar && to - from >= BLOCK_BYTES) {
            Warn(use.site, "%s reads GM that %s of block %ld writes at %s:%d, with no SyncAll between them", use.name,
                 earlier.name, earlier.block, earlier.site.file, earlier.site.line);
        }
        if (isScalar || to - from >= BLOCK_BYTES) {
            NoteWait(core);
        }
    });
}

void BlockRaces::CheckWrite(const Core& core, const Use& use, int64_t begin, int64_t end)
{
    const auto remember = [&](int64_t from, int64_t to, const Use& earlier, const char* verb) {
        FaultIfChanged(reinterpret_cast<const uint8_t*>(from), to - from, use.site,
                       Format("hazard: %s changes %ld bytes of GM that %s of block %ld %s at %s:%d, and nothing orders "
                              "the two blocks; give each its own bytes, or put a SyncAll between them",
                              use.name, to - from, earlier.name, earlier.block, verb, earlier.site.file,
                              earlier.site.line));
    };
    writes_.Each(begin, end, [&](int64_t from, int64_t to, const Use& earlier) {
        if (IsUnordered(earlier, core) && !(earlier.isAtomic && use.isAtomic)) {
            remember(from, to, earlier, "writes");
        }
    });
    // Less than a block is what a copy of whole blocks reads past its data, and discards.
    reads_.Each(begin, end, [&](int64_t from, int64_t to, const Use& earlier) {
        if (IsUnordered(earlier, core) && to - from >= BLOCK_BYTES && pollers_.count(earlier.core) == 0) {
            remember(from, to, earlier, "reads");
        }
    });
}

void BlockRaces::NoteCachedStore(const Core& core, const Use& use, int64_t begin, int64_t end)
{
    const size_t bytes = std::min<size_t>(end - begin, sizeof(uint64_t));
    CachedStore store{reinterpret_cast<const uint8_t*>(begin), bytes, 0, use, std::nullopt};
    std::memcpy(&store.before, store.address, bytes);
    const auto line = changedLines_.find(begin / CACHE_LINE_BYTES);
    if (line != changedLines_.end() && IsUnordered(line->second, core)) {
        store.rival = line->second;
    }
    cachedStore_ = store;
}

// Only a change counts, since operator() gives a reference that may just be read.
void BlockRaces::SettleCachedStore()
{
    const CachedStore store = *std::exchange(cachedStore_, std::nullopt);
    if (std::memcmp(&store.before, store.address, store.bytes) == 0) {
        return;
    }
    if (store.rival) {
        Fault(store.use.site,
              "hazard: %s writes the same %zu-byte cache line of GM as %s of block %ld at %s:%d, so one of the "
              "values can be lost",
              store.use.name, CACHE_LINE_BYTES, store.rival->name, store.rival->block, store.rival->site.file,
              store.rival->site.line);
    }
    changedLines_.insert_or_assign(reinterpret_cast<uintptr_t>(store.address) / CACHE_LINE_BYTES, store.use);
}

void BlockRaces::Check(const Core& core, const char* name, pipe_t pipe, Site site, const Accesses& accesses)
{
    for (const Access& access : accesses) {
        // On the chip a cube core skips the copies of code that it shares with the vector cores.
        if (access.inUb || (core.isCube && pipe == PIPE_MTE2)) {
            continue;
        }
        const Use use{++now_, core.index, core.block, name, site, access.isAtomic};
        const bool isScalar = pipe == PIPE_S;
        for (const Range& range : access.ranges) {
            const int64_t begin = access.Address() + range.begin;
            const int64_t end = access.Address() + range.end;
            // A scalar atomic returns the old value, so it reads too.
            if (!access.write || (isScalar && access.isAtomic)) {
                CheckRead(core, use, isScalar, begin, end);
            }
            if (access.write) {
                CheckWrite(core, use, begin, end);
                writes_.Assign(begin, end, use);
                if (isScalar && !access.throughPointer) {
                    NoteCachedStore(core, use, begin, end);
                }
            } else if (!isScalar) {
                reads_.Assign(begin, end, use);
            }
        }
    }
}

void BlockRaces::FaultIfChanged(const uint8_t* address, int64_t bytes, Site site, std::string message)
{
    unsettled_.push_back({address, {address, address + bytes}, site, std::move(message)});
}

void BlockRaces::Settle()
{
    for (const Overwrite& each : unsettled_) {
        if (!std::equal(each.before.begin(), each.before.end(), each.address)) {
            Fault(each.site, "%s", each.message.c_str());
        }
    }
    unsettled_.clear();
    if (cachedStore_) {
        SettleCachedStore();
    }
}

} // namespace ascrun
