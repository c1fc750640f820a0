// Reductions of a whole tensor, and of each repeat, block or pair of it.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {
enum class ReduceType { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
} // namespace AscendC

namespace ascrun {

enum class Reduction { MAX, MIN, SUM, MEAN };

void ReduceAll(Reduction reduction, const Local& dst, const Operand& src, const Local& scratch, const Extent& extent,
               bool withIndex, Site site);
const void* LastSum(Site site);

enum class Part { PAIR, BLOCK, REPEAT };

// The repeat stride of `dst` counts the results of whole repeats.
void ReduceParts(const char* name, Part part, AscendC::ReduceType type, AscendC::ReduceOrder order, const Operand& dst,
                 const Operand& src, const Extent& extent, Site site);

} // namespace ascrun

namespace AscendC {

#define ASCRUN_REDUCE_WITH_INDEX(name, reduction)                                                                \
    template <typename T>                                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count, \
              bool withIndex = false, ASCRUN_SITE)                                                               \
    {                                                                                                            \
        ascrun::ReduceAll(reduction, dst.Place(), ascrun::Tensor(src), scratch.Place(), ascrun::Extent(count),   \
                          withIndex, site);                                                                      \
    }                                                                                                            \
    template <typename T>                                                                                        \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,               \
              ascrun::IntMask mask, int32_t repeats, int32_t repeatStride, bool withIndex = false, ASCRUN_SITE)  \
    {                                                                                                            \
        ascrun::ReduceAll(reduction, dst.Place(), ascrun::Tensor(src, 1, repeatStride), scratch.Place(),         \
                          {mask, repeats, true}, withIndex, site);                                               \
    }

ASCRUN_REDUCE_WITH_INDEX(ReduceMax, ascrun::Reduction::MAX)
ASCRUN_REDUCE_WITH_INDEX(ReduceMin, ascrun::Reduction::MIN)
#undef ASCRUN_REDUCE_WITH_INDEX

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count,
               ASCRUN_SITE)
{
    ascrun::ReduceAll(ascrun::Reduction::SUM, dst.Place(), ascrun::Tensor(src), scratch.Place(),
                      ascrun::Extent(count, isSetMask), false, site);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
               ascrun::IntMask mask, int32_t repeats, int32_t repeatStride, ASCRUN_SITE)
{
    ascrun::ReduceAll(ascrun::Reduction::SUM, dst.Place(), ascrun::Tensor(src, 1, repeatStride), scratch.Place(),
                      {mask, repeats, true}, false, site);
}

template <typename T>
T GetReduceRepeatSumSpr(ASCRUN_SITE)
{
    if (std::is_integral_v<T>) {
        ascrun::Fault(site, "GetReduceRepeatSumSpr gives a half or a float");
    }
    return *static_cast<const T*>(ascrun::LastSum(site));
}

template <typename T>
T GetAccVal(ASCRUN_SITE) { return GetReduceRepeatSumSpr<T>(site); }

#define ASCRUN_REDUCE_PARTS(name, part, type, order)                                                              \
    ascrun::ReduceParts(#name, ascrun::Part::part, type, order, ascrun::Tensor(dst, 1, dstRepStride),             \
                        ascrun::Tensor(src, srcBlkStride, srcRepStride), {mask, repeats, isSetMask}, site)
#define ASCRUN_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride

#define ASCRUN_REDUCE_BY_TYPE(name, part)                                                                         \
    template <ReduceType type, typename T, typename U, bool isSetMask = true>                                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascrun::IntMask mask, int32_t repeats,        \
              ASCRUN_STRIDES, ASCRUN_SITE)                                                                        \
    {                                                                                                             \
        ASCRUN_REDUCE_PARTS(name, part, type, ReduceOrder::ORDER_ONLY_VALUE);                                     \
    }

ASCRUN_REDUCE_BY_TYPE(ReduceDataBlock, BLOCK)
ASCRUN_REDUCE_BY_TYPE(ReducePairElem, PAIR)

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascrun::IntMask mask, int32_t repeats,
                  ASCRUN_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCRUN_SITE)
{
    ASCRUN_REDUCE_PARTS(ReduceRepeat, REPEAT, type, order);
}

// The names of CANN 8. Those of blocks and pairs take the repeats before the mask.
#define ASCRUN_WHOLE_REDUCE(name, type)                                                                           \
    template <typename T, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascrun::IntMask mask, int32_t repeats,        \
              ASCRUN_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCRUN_SITE)                    \
    {                                                                                                             \
        ASCRUN_REDUCE_PARTS(name, REPEAT, ReduceType::type, order);                                               \
    }
#define ASCRUN_PARTIAL_REDUCE(name, part, type)                                                                   \
    template <typename T, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, ascrun::IntMask mask,        \
              ASCRUN_STRIDES, ASCRUN_SITE)                                                                        \
    {                                                                                                             \
        ASCRUN_REDUCE_PARTS(name, part, ReduceType::type, ReduceOrder::ORDER_ONLY_VALUE);                         \
    }

ASCRUN_WHOLE_REDUCE(WholeReduceSum, SUM)
ASCRUN_WHOLE_REDUCE(WholeReduceMax, MAX)
ASCRUN_WHOLE_REDUCE(WholeReduceMin, MIN)
ASCRUN_PARTIAL_REDUCE(BlockReduceSum, BLOCK, SUM)
ASCRUN_PARTIAL_REDUCE(BlockReduceMax, BLOCK, MAX)
ASCRUN_PARTIAL_REDUCE(BlockReduceMin, BLOCK, MIN)
ASCRUN_PARTIAL_REDUCE(PairReduceSum, PAIR, SUM)

#undef ASCRUN_PARTIAL_REDUCE
#undef ASCRUN_WHOLE_REDUCE
#undef ASCRUN_REDUCE_BY_TYPE
#undef ASCRUN_STRIDES
#undef ASCRUN_REDUCE_PARTS

} // namespace AscendC
