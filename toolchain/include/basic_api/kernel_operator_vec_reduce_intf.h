// ReduceMax, ReduceMin and ReduceSum of a whole tensor to one value.
#pragma once

#include "ascrun/vector.h"

namespace ascrun {

enum class Reduction { MAX, MIN, SUM, MEAN };

void ReduceAll(Reduction reduction, const Local& dst, const Operand& src, const Local& scratch, const Extent& extent,
               bool withIndex, Site site);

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
              ascrun::Mask mask, int32_t repeats, int32_t repeatStride, bool withIndex = false, ASCRUN_SITE)     \
    {                                                                                                            \
        ascrun::ReduceAll(reduction, dst.Place(), ascrun::Tensor(src, 1, repeatStride), scratch.Place(),         \
                          {mask, repeats}, withIndex, site);                                                     \
    }

ASCRUN_REDUCE_WITH_INDEX(ReduceMax, ascrun::Reduction::MAX)
ASCRUN_REDUCE_WITH_INDEX(ReduceMin, ascrun::Reduction::MIN)
#undef ASCRUN_REDUCE_WITH_INDEX

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count,
               ASCRUN_SITE)
{
    ASCRUN_REQUIRE_OWN_MASK(isSetMask);
    ascrun::ReduceAll(ascrun::Reduction::SUM, dst.Place(), ascrun::Tensor(src), scratch.Place(), ascrun::Extent(count),
                      false, site);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, ascrun::Mask mask,
               int32_t repeats, int32_t repeatStride, ASCRUN_SITE)
{
    ascrun::ReduceAll(ascrun::Reduction::SUM, dst.Place(), ascrun::Tensor(src, 1, repeatStride), scratch.Place(),
                      {mask, repeats}, false, site);
}

} // namespace AscendC
