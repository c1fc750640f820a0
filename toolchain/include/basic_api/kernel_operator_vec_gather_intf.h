// Instructions that move elements within the UB by a pattern or by offsets, which are in bytes.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {

struct BrcbRepeatParams {
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};
using GatherRepeatParams = BrcbRepeatParams;

struct GatherMaskParams {
    GatherMaskParams() {}
    GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t repeat, uint8_t patternRepeat)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat), src1RepeatStride(patternRepeat) {}

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

} // namespace AscendC

namespace ascrun {

void FillBlocks(const Operand& dst, const Local& src, int64_t repeats, Site site);
void GatherBlocks(const Operand& dst, const Local& src, const Local& offsets, int64_t repeats, Site site);

// `inOrder` is the destination of a gather and the source of a scatter.
void MoveByOffsets(bool gather, const Operand& inOrder, const Local& addressed, const Local& offsets, uint32_t base,
                   const Extent& extent, Site site);

// Keeps the elements that `bits` picks, or without it one of seven fixed patterns. Returns how many.
uint64_t Compact(const Operand& dst, const Local& src, const Local* bits, int pattern, bool isCount, uint32_t count,
                 const AscendC::GatherMaskParams& params, Site site);

// The sources are the two halves of one sequence, and so are the destinations.
void Weave(bool together, const Operand& dst0, const Local& dst1, const Local& src0, const Local& src1, int64_t count,
           Site site);

} // namespace ascrun

namespace AscendC {

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& strides,
          ASCRUN_SITE)
{
    ascrun::FillBlocks(ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride), src.Place(), repeats, site);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             uint8_t repeats, const GatherRepeatParams& strides, ASCRUN_SITE)
{
    ascrun::GatherBlocks(ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride), src.Place(), offsets.Place(),
                         repeats, site);
}

#define ASCRUN_MOVE_BY_OFFSETS(name, gather, inOrder, addressed)                                                    \
    template <typename T>                                                                                           \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,           \
              uint32_t base, uint32_t count, ASCRUN_SITE)                                                           \
    {                                                                                                               \
        ascrun::MoveByOffsets(gather, ascrun::Tensor(inOrder), addressed.Place(), offsets.Place(), base,            \
                              ascrun::Extent(count), site);                                                         \
    }                                                                                                               \
    template <typename T>                                                                                           \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,           \
              uint32_t base, ascrun::Mask mask, uint8_t repeats, uint16_t repeatStride, ASCRUN_SITE)                \
    {                                                                                                               \
        ascrun::MoveByOffsets(gather, ascrun::Tensor(inOrder, 1, repeatStride), addressed.Place(), offsets.Place(), \
                              base, {mask, repeats, true}, site);                                                   \
    }

ASCRUN_MOVE_BY_OFFSETS(Gather, true, dst, src)
ASCRUN_MOVE_BY_OFFSETS(Scatter, false, src, dst)
#undef ASCRUN_MOVE_BY_OFFSETS

template <typename T, typename U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool isCount,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, ASCRUN_SITE)
{
    static_assert(std::is_unsigned_v<U> && (sizeof(U) > 1 || sizeof(T) == 1), "the pattern is uint16_t or uint32_t");
    if (sizeof(U) != std::min<size_t>(sizeof(T), 4)) {
        ascrun::BreakCpuModeRule("GatherMask: the elements of the pattern must be as wide as those of the data", site);
    }
    kept = ascrun::Compact(ascrun::Tensor(dst), src.Place(), &bits.Place(), 0, isCount, count, params, site);
}

template <typename T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool isCount, uint32_t count,
                const GatherMaskParams& params, uint64_t& kept, ASCRUN_SITE)
{
    kept = ascrun::Compact(ascrun::Tensor(dst), src.Place(), nullptr, pattern, isCount, count, params, site);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count, ASCRUN_SITE)
{
    ascrun::Weave(true, ascrun::Tensor(dst0), dst1.Place(), src0.Place(), src1.Place(), count, site);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count, ASCRUN_SITE)
{
    ascrun::Weave(false, ascrun::Tensor(dst0), dst1.Place(), src0.Place(), src1.Place(), count, site);
}

} // namespace AscendC
