// Reductions: of a whole tensor, of its parts, and of a matrix along an axis.
#include "adv_api/reduce/reduce.h"

#include <numeric>
#include <utility>

#include "adv_api/reduce/reduce_tiling.h"
#include "basic_api/kernel_tpipe.h"
#include "lanes.h"
#include "padded_rows.h"
#include "routine.h"
#include "rules.h"

namespace ascrun {
namespace {

const char* NameOf(Reduction reduction)
{
    static const char* const names[] = {"ReduceMax", "ReduceMin", "ReduceSum", "ReduceMean"};
    return names[static_cast<int>(reduction)];
}

// The position of the first extreme value, or of the first NaN.
template <typename Wide>
int64_t FindExtreme(Reduction reduction, const Wide* values, int64_t count)
{
    int64_t best = 0;
    for (int64_t index = 1; index < count && values[best] == values[best]; ++index) {
        const Wide value = values[index];
        if (value != value || (reduction == Reduction::MAX ? value > values[best] : value < values[best])) {
            best = index;
        }
    }
    return best;
}

// Adds neighbours, level by level, and rounds each sum to the element type, as the chip does within a repeat.
template <typename Wide>
Wide SumAsTree(Type type, Wide* values, int64_t count)
{
    for (; count > 1; count = (count + 1) / 2) {
        for (int64_t index = 0; index < count; index += 2) {
            Wide sum = values[index];
            if (index + 1 < count) {
                if constexpr (std::is_integral_v<Wide>) {
                    sum = static_cast<uint64_t>(sum) + static_cast<uint64_t>(values[index + 1]);
                } else {
                    sum += values[index + 1];
                    sum = type == Type::F16 ? static_cast<float>(half(sum)) : static_cast<float>(sum);
                }
            }
            values[index / 2] = sum;
        }
    }
    return values[0];
}

template <typename Wide>
Wide Fold(Reduction reduction, Type type, Wide* values, int64_t count)
{
    if (reduction == Reduction::MAX || reduction == Reduction::MIN) {
        return values[FindExtreme(reduction, values, count)];
    }
    const Wide sum = SumAsTree(type, values, count);
    return reduction == Reduction::MEAN ? sum / static_cast<Wide>(count) : sum;
}

// The result of each repeat, with its index for Max and Min. To find the index, each later round keeps its results too.
int64_t ScratchBytes(bool isSum, bool withIndex, int64_t repeats, int64_t size)
{
    int64_t round = repeats * size * (isSum ? 1 : 2);
    int64_t earlier = 0;
    while (withIndex && round > 2 * size) {
        earlier += RoundUpToBlock(round);
        round = (round + REPEAT_BYTES - 1) / REPEAT_BYTES * 2 * size;
    }
    return earlier + round;
}

// The chip leaves partial results in the space that it may use. A kernel that reads it afterwards must not pass here.
void Spoil(const Core& core, const Local& place, int64_t bytes)
{
    std::memset(core.ub + place.address, FRESH_UB, bytes);
}

template <typename Wide>
void RunAll(Reduction reduction, const Core& core, const Lanes& lanes, const Local& dst, const Operand& src,
            const Local& scratch, int64_t scratchBytes, bool withIndex)
{
    std::vector<Wide> partials(lanes.Repeats());
    std::vector<uint64_t> positions(lanes.Repeats());
    Wide values[Lanes::MAX];
    for (int64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        const int64_t count = lanes.Read(core, src, repeat, values);
        if (withIndex) {
            const int64_t lane = lanes.LaneOf(repeat, FindExtreme(reduction, values, count));
            positions[repeat] = repeat * lanes.PerRepeat() + lane;
        }
        partials[repeat] = Fold(reduction, src.type, values, count);
    }
    Spoil(core, scratch, scratchBytes);
    if (withIndex) {
        // The index is stored as the bits of an integer as wide as an element.
        const uint64_t position = positions[FindExtreme(reduction, partials.data(), lanes.Repeats())];
        std::memcpy(core.ub + dst.address + SizeOf(src.type), &position, SizeOf(src.type));
    }
    const Wide result = Fold(reduction, src.type, partials.data(), lanes.Repeats());
    Store(src.type, &result, 1, core.ub + dst.address);
}

template <typename Wide>
void RunAxis(const AxisReduction& how, const Core& core, const Local& dst, const Operand& src, int64_t rowStride)
{
    const int64_t size = SizeOf(src.type);
    const int64_t results = how.reducesLastAxis ? how.rows : how.columns;
    const int64_t length = how.reducesLastAxis ? how.columns : how.rows;
    const int64_t resultStride = how.reducesLastAxis ? rowStride : size;
    const int64_t step = how.reducesLastAxis ? size : rowStride;
    std::vector<Wide> values(length);
    for (int64_t index = 0; index < results; ++index) {
        for (int64_t at = 0; at < length; ++at) {
            Load(src.type, core.ub + src.place.address + index * resultStride + at * step, 1, &values[at]);
        }
        const Wide result = Fold(how.reduction, src.type, values.data(), length);
        Store(src.type, &result, 1, core.ub + dst.address + index * size);
    }
}

// A lower bound on what any implementation needs: a row of partial results, or a block of them for a long row.
int64_t AxisScratchBytes(bool reducesLastAxis, int64_t rowBytes)
{
    return !reducesLastAxis ? RoundUpToBlock(rowBytes) : rowBytes > REPEAT_BYTES ? BLOCK_BYTES : 0;
}

void RequireAxisType(Reduction reduction, Type type, Site site)
{
    using namespace types;
    if (reduction == Reduction::MEAN) {
        RequireType(NameOf(reduction), type, F32, F32, site);
    } else if (reduction == Reduction::SUM) {
        RequireType(NameOf(reduction), type, F32, F32 | B32 | B64, site);
    } else {
        RequireType(NameOf(reduction), type, REALS, REALS | BF16 | INTEGERS, site);
    }
}

void RequireApart(const char* name, const char* which, const Local& a, int64_t aBytes, const Local& b, int64_t bBytes,
                  Site site)
{
    if (aBytes > 0 && bBytes > 0 && a.address < b.address + bBytes && b.address < a.address + aBytes) {
        Fault(site, "%s: %s overlap, which this call does not allow", name, which);
    }
}

} // namespace

void ReduceAll(Reduction reduction, const Local& dst, const Operand& src, const Local& scratch, const Extent& extent,
               bool withIndex, Site site)
{
    using namespace types;
    const char* name = NameOf(reduction);
    const bool isSum = reduction == Reduction::SUM;
    RequireType(name, src.type, REALS, REALS | B32 | B64 | (isSum ? 0 : B16), site);
    const uint32_t size = SizeOf(src.type);
    if (extent.isCount) {
        Check(name, limits::REDUCED_COUNT, extent.mask.count, site);
    }
    Check(name, limits::REDUCE_STRIDE, static_cast<int32_t>(src.repeatStride), site);
    const Lanes lanes(name, extent, size, site);
    const Ranges read = lanes.Footprint(src);

    const int arch = CurrentChip().arch;
    const bool usesScratch = arch != 3510 && !(arch == 2201 && isSum && extent.isCount) && !read.empty();
    const int64_t scratchBytes = usesScratch ? ScratchBytes(isSum, withIndex, lanes.Repeats(), size) : 0;
    const uint32_t resultBytes = withIndex ? 2 * size : size;
    const Core& core = Issue(name, PIPE_V, site,
                             {{"dst", dst, true, Strided(!read.empty(), resultBytes, 0), resultBytes},
                              {"src", src.place, false, read},
                              {"sharedTmpBuffer", scratch, true, Strided(1, scratchBytes, 0), size}});
    WarnIfTakenForPacked(core, name, extent, src, site);
    if (!read.empty()) {
        const auto run = ForWideType(src.type, RunAll<double>, RunAll<int64_t>, RunAll<uint64_t>);
        run(reduction, core, lanes, dst, src, scratch, scratchBytes, withIndex);
        if (isSum) {
            std::memcpy(&RunningCore()->registers.sum, core.ub + dst.address, size);
        }
    }
}

const void* LastSum(Site site)
{
    RequireCall("GetReduceRepeatSumSpr", site);
    return &Issue("GetReduceRepeatSumSpr", PIPE_S, site, {}).registers.sum;
}

void ReduceParts(const char* name, Part part, AscendC::ReduceType type, AscendC::ReduceOrder order, const Operand& dst,
                 const Operand& src, const Extent& extent, Site site)
{
    using namespace types;
    using AscendC::ReduceOrder;
    const bool isSum = type == AscendC::ReduceType::SUM;
    const Reduction reduction =
        isSum ? Reduction::SUM : type == AscendC::ReduceType::MAX ? Reduction::MAX : Reduction::MIN;
    Routine call(name, site);
    call.Allow(src.type, REALS, REALS | (part == Part::REPEAT ? B16 | B32 : 0));
    call.Require(dst.type == src.type || (isSum && IsInteger(src.type) && (Of(dst.type) & B32) != 0),
                 "dst and src have different types");
    call.Require(isSum || part != Part::PAIR, "pairs can only be added");
    Check(name, limits::REPEATS, extent.repeats, site);
    for (const uint32_t stride : {dst.repeatStride, src.blockStride, src.repeatStride}) {
        Check(name, limits::REDUCE_STRIDE, static_cast<int32_t>(stride), site);
    }
    if (part == Part::REPEAT && extent.repeats == 0) {
        Check(name, limits::NO_REPEATS_STRIDE, dst.repeatStride, site);
    }
    const bool lacksOrder = call.Arch() == 2002   ? order >= ReduceOrder::ORDER_ONLY_VALUE
                            : call.Arch() == 3002 ? order == ReduceOrder::ORDER_INDEX_VALUE ||
                                                        order == ReduceOrder::ORDER_ONLY_INDEX
                                                  : false;
    call.Require(isSum || part != Part::REPEAT || !lacksOrder, "this arch does not have that ReduceOrder");
    const Lanes lanes(name, extent, SizeOf(src.type), site);
    const Routine::Bytes bytes = call.ReadBytes("src", src.place, lanes.Footprint(src));

    // The active lanes of each part that has any.
    struct Members {
        std::vector<double> values;
        std::vector<int64_t> lanes;
    };
    const int64_t width = part == Part::PAIR ? 2 : lanes.PerRepeat() / (part == Part::BLOCK ? 8 : 1);
    const int64_t perRepeat = lanes.PerRepeat() / width;
    std::vector<Members> parts(lanes.Repeats() * perRepeat);
    const uint8_t* next = bytes.data();
    lanes.Each([&](int64_t repeat, int64_t lane) {
        Members& members = parts[repeat * perRepeat + lane / width];
        Load(src.type, std::exchange(next, next + SizeOf(src.type)), 1, &members.values.emplace_back());
        members.lanes.push_back(lane);
    });

    order = isSum ? ReduceOrder::ORDER_ONLY_VALUE : order;
    const int64_t size = SizeOf(dst.type);
    const int64_t resultBytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? size
                                : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                         : 2 * size;
    // dav-3002 and dav-3510 also write a result for a block or pair that the mask leaves out.
    const bool fillsGaps = (call.Arch() == 3002 || call.Arch() == 3510) && part != Part::REPEAT && !bytes.empty();
    const double far = call.Arch() == 3002 && src.type == Type::F16 ? 65504 : INFINITY;
    const double neutral = isSum ? 0 : reduction == Reduction::MAX ? -far : far;
    Ranges ranges;
    Routine::Bytes results;
    for (size_t index = 0; index < parts.size(); ++index) {
        std::vector<double>& values = parts[index].values;
        if (values.empty() && !fillsGaps) {
            continue;
        }
        const uint32_t lane =
            values.empty() ? 0 : parts[index].lanes[FindExtreme(reduction, values.data(), values.size())];
        const Number value = values.empty()                 ? neutral
                             : isSum && IsInteger(src.type) ? std::accumulate(values.begin(), values.end(), 0.0)
                                                            : Fold(reduction, src.type, values.data(), values.size());
        uint8_t result[16] = {};
        if (order != ReduceOrder::ORDER_ONLY_INDEX) {
            Store(dst.type, &value, 1, result + (order == ReduceOrder::ORDER_INDEX_VALUE ? size : 0));
        }
        if (order != ReduceOrder::ORDER_ONLY_VALUE) {
            std::memcpy(result + (order == ReduceOrder::ORDER_VALUE_INDEX ? size : 0), &lane, size);
        }
        Append(ranges, (index / perRepeat * dst.repeatStride * perRepeat + index % perRepeat) * resultBytes,
               resultBytes);
        results.insert(results.end(), result, result + resultBytes);
    }
    call.WriteBytes("dst", dst.place, ranges, results, std::min<int64_t>(perRepeat * resultBytes, BLOCK_BYTES));
    call.Finish();
}

void ReduceAxis(const AxisReduction& how, const Local& dst, const Operand& src, const Local* scratch, Site site)
{
    const char* name = NameOf(how.reduction);
    RequireAxisType(how.reduction, src.type, site);
    if (how.rows == 0 || how.columns == 0 || how.rows > CurrentChip().ubBytes) {
        Fault(site, "%s: a shape of %u x %u is empty or larger than the UB", name, how.rows, how.columns);
    }
    // dav-2201 needs each row padded to whole blocks. dav-3510 ignores the flag, and takes the rows as packed.
    const bool is2201 = CurrentChip().arch == 2201;
    const int64_t rowBytes = int64_t{how.columns} * SizeOf(src.type);
    const int64_t rowStride = is2201 ? RoundUpToBlock(rowBytes) : rowBytes;
    if (rowStride != rowBytes && !how.rowsArePadded) {
        Fault(site, "%s: rows of %ld bytes are misaligned; dav-2201 needs them padded, and srcInnerPad = true", name,
              rowBytes);
    }
    const int64_t srcBytes = (how.rows - 1) * rowStride + rowBytes;
    const int64_t dstBytes = int64_t{how.reducesLastAxis ? how.rows : how.columns} * SizeOf(src.type);
    const int64_t scratchBytes = how.reusesSource || !is2201 ? 0 : AxisScratchBytes(how.reducesLastAxis, rowBytes);
    const Local given = scratch != nullptr ? *scratch : Local();
    const int64_t givenBytes = scratch != nullptr ? scratchBytes : 0;
    const Core& core = Issue(name, PIPE_V, site,
                             {{"dst", dst, true, Strided(1, dstBytes, 0)},
                              {"src", src.place, how.reusesSource, Strided(how.rows, rowBytes, rowStride)},
                              {"sharedTmpBuffer", given, true, Strided(1, givenBytes, 0)}});
    if (scratch == nullptr && core.pipe != nullptr) {
        PlaceInUb("the scratch space of a reduction", core.pipe->Resources().UsedBytes(), scratchBytes, site);
    }
    RequireApart(name, "dst and src", dst, dstBytes, src.place, srcBytes, site);
    RequireApart(name, "sharedTmpBuffer and src", given, givenBytes, src.place, srcBytes, site);
    RequireApart(name, "sharedTmpBuffer and dst", given, givenBytes, dst, dstBytes, site);

    const auto run = ForWideType(src.type, RunAxis<double>, RunAxis<int64_t>, RunAxis<uint64_t>);
    run(how, core, dst, src, rowStride);
    Spoil(core, given, givenBytes);
    Spoil(core, src.place, how.reusesSource ? srcBytes : 0);
}

uint32_t ReduceScratchBytes(const ge::Shape& shape, ge::DataType type, AscendC::ReducePattern pattern,
                            bool reusesSource, Site site)
{
    const int size = ge::GetSizeByDataType(type);
    if (shape.GetDimNum() != 2 || shape.GetShapeSize() <= 0 || size <= 0) {
        Fault(site, "the temporary size of a reduction needs a data type, and a shape of two positive dimensions");
    }
    return reusesSource ? 0 : AxisScratchBytes(pattern == AscendC::ReducePattern::AR, shape.GetDim(1) * size);
}

} // namespace ascrun
