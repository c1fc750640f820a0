// Cast.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
}

namespace ascrun {

void Convert(const Operand& dst, const Operand& src, AscendC::RoundMode mode, const Extent& extent, Site site);
void SetConversionScale(double scale, Site site);

inline Operand Tensor(const AscendC::LocalTensor<int4b_t>& tensor, uint32_t blockStride = 1, uint32_t repeatStride = 8)
{
    return {Type::I4, tensor.Place(), blockStride, repeatStride, nullptr};
}

} // namespace ascrun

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
    ascrun::Convert(ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),
                    ascrun::Tensor(src, strides.srcBlkStride, strides.srcRepStride), mode,
                    {mask, repeats, isSetMask}, site);
}

// The factor of a Cast from int32_t to half.
inline void SetDeqScale(half scale, ASCRUN_SITE) { ascrun::SetConversionScale(scale, site); }

inline float ToFloat(bfloat16_t value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }

} // namespace AscendC
