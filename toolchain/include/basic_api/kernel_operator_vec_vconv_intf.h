// Cast.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
}

namespace ascrun {
void Convert(const Operand& dst, const Operand& src, AscendC::RoundMode mode, const Extent& extent, Site site);
}

namespace AscendC {

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count, ASCRUN_SITE)
{
    ascrun::Convert(ascrun::Tensor(dst), ascrun::Tensor(src), mode, ascrun::Extent(count), site);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascrun::Mask mask, uint8_t repeats,
          const UnaryRepeatParams& strides, ASCRUN_SITE)
{
    ASCRUN_REQUIRE_OWN_MASK(isSetMask);
    ascrun::Convert(ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),
                    ascrun::Tensor(src, strides.srcBlkStride, strides.srcRepStride), mode, {mask, repeats}, site);
}

} // namespace AscendC
