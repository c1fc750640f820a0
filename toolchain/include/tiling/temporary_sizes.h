// The sizes of the high-level calls' sharedTmpBuffer. The calls need no such space here, and CANN does not document its
// figures, so each function gives one nominal size. Host code may be C++11.
#pragma once

#include "adv_api/reduce/reduce_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascrun {
constexpr uint32_t NOMINAL_SCRATCH_BYTES = 256;
}

namespace AscendC {

// The arguments are the parameters that come before the two results.
#define ASCRUN_SIZES(name, ...)                                                \
    inline bool name(__VA_ARGS__, uint32_t& maxBytes, uint32_t& minBytes, bool = false) \
    {                                                                          \
        maxBytes = minBytes = ascrun::NOMINAL_SCRATCH_BYTES;                   \
        return true;                                                           \
    }
#define ASCRUN_MIN_AND_MAX(name, ...)                                                          \
    inline uint32_t Get##name##MinTmpSize(__VA_ARGS__) { return ascrun::NOMINAL_SCRATCH_BYTES; } \
    inline uint32_t Get##name##MaxTmpSize(__VA_ARGS__) { return ascrun::NOMINAL_SCRATCH_BYTES; }
#define ASCRUN_SHAPE const TensorShape&
#define ASCRUN_PLATFORM const platform_ascendc::PlatformAscendC&
#define ASCRUN_USUAL(name) ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_SHAPE, uint32_t, bool)
#define ASCRUN_SHORT(name) ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_SHAPE, uint32_t)
#define ASCRUN_ON_PLATFORM(name) ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_PLATFORM, ASCRUN_SHAPE, uint32_t, bool)

ASCRUN_USUAL(Acos) ASCRUN_USUAL(Acosh) ASCRUN_USUAL(Asin) ASCRUN_USUAL(Asinh) ASCRUN_USUAL(Atan) ASCRUN_USUAL(Atanh)
ASCRUN_USUAL(Cos) ASCRUN_USUAL(Cosh) ASCRUN_USUAL(Sin) ASCRUN_USUAL(Sinh) ASCRUN_USUAL(Tan) ASCRUN_USUAL(Tanh)
ASCRUN_USUAL(Erf) ASCRUN_USUAL(Erfc) ASCRUN_USUAL(Lgamma) ASCRUN_USUAL(Exp) ASCRUN_USUAL(Log) ASCRUN_USUAL(Log2)
ASCRUN_USUAL(Log10) ASCRUN_USUAL(Ceil) ASCRUN_USUAL(Floor) ASCRUN_USUAL(Trunc) ASCRUN_USUAL(Frac) ASCRUN_USUAL(Sign)
ASCRUN_USUAL(Sigmoid) ASCRUN_USUAL(GeGLU) ASCRUN_USUAL(Fmod) ASCRUN_USUAL(Xor) ASCRUN_USUAL(Hypot) ASCRUN_USUAL(Clamp)
ASCRUN_USUAL(Axpy) ASCRUN_USUAL(DropOut) ASCRUN_USUAL(LayerNorm) ASCRUN_USUAL(LayerNormGrad)
ASCRUN_USUAL(LayerNormGradBeta)
ASCRUN_SHORT(Gelu) ASCRUN_SHORT(SwiGLU) ASCRUN_SHORT(RmsNorm) ASCRUN_SHORT(Quantize) ASCRUN_SHORT(Dequantize)
ASCRUN_SHORT(AscendQuant) ASCRUN_SHORT(AscendDequant)
ASCRUN_ON_PLATFORM(Round) ASCRUN_ON_PLATFORM(Rint) ASCRUN_ON_PLATFORM(Fma) ASCRUN_ON_PLATFORM(IsNan)
ASCRUN_ON_PLATFORM(IsInf) ASCRUN_ON_PLATFORM(Where) ASCRUN_ON_PLATFORM(BitwiseAnd) ASCRUN_ON_PLATFORM(BitwiseOr)
ASCRUN_ON_PLATFORM(BitwiseXor) ASCRUN_ON_PLATFORM(BitwiseNot) ASCRUN_ON_PLATFORM(LogicalAnd)
ASCRUN_ON_PLATFORM(LogicalOr) ASCRUN_ON_PLATFORM(LogicalXor) ASCRUN_ON_PLATFORM(LogicalNot)

ASCRUN_SIZES(GetSiluTmpSize, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_SIZES(GetSwishTmpSize, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_SIZES(GetPowerMaxMinTmpSize, ASCRUN_SHAPE, ASCRUN_SHAPE, bool, uint32_t, bool)
ASCRUN_SIZES(GetCumSumMaxMinTmpSize, ASCRUN_SHAPE, uint32_t, bool, bool)
ASCRUN_SIZES(GetSumMaxMinTmpSize, uint32_t, uint32_t, bool)
ASCRUN_SIZES(GetMeanMaxMinTmpSize, uint32_t, uint32_t, uint32_t, bool)
ASCRUN_SIZES(GetLayerNormMaxMinTmpSize, ASCRUN_SHAPE, uint32_t, bool, bool, bool)
ASCRUN_SIZES(GetNormalizeMaxMinTmpSize, ASCRUN_SHAPE, uint32_t, uint32_t, bool, bool, bool)
ASCRUN_SIZES(GetDeepNormMaxMinTmpSize, ASCRUN_SHAPE, uint32_t, bool, bool)
ASCRUN_SIZES(GetAscendAntiQuantMaxMinTmpSize, ASCRUN_SHAPE, ASCRUN_SHAPE, bool, TensorDataType, TensorDataType)
ASCRUN_SIZES(GetAntiQuantizeMaxMinTmpSize, ASCRUN_SHAPE, ASCRUN_SHAPE, bool, TensorDataType, TensorDataType)
ASCRUN_SIZES(GetSelectMaxMinTmpSize, ASCRUN_SHAPE, ASCRUN_SHAPE, uint32_t, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_SIZES(GetBroadCastMaxMinTmpSize, ASCRUN_PLATFORM, ASCRUN_SHAPE, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_SIZES(GetTopKMaxMinTmpSize, ASCRUN_PLATFORM, int32_t, int32_t, bool, bool, TopKMode, bool, uint32_t)

ASCRUN_MIN_AND_MAX(Gelu, ASCRUN_SHAPE, uint32_t)
ASCRUN_MIN_AND_MAX(SoftMax, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_MIN_AND_MAX(LogSoftMax, ASCRUN_SHAPE, uint32_t, bool)
ASCRUN_MIN_AND_MAX(SoftMaxGrad, ASCRUN_SHAPE, uint32_t, bool, bool)
ASCRUN_MIN_AND_MAX(SoftMaxFlashV2, ASCRUN_SHAPE, uint32_t, uint32_t, bool, bool = false, bool = false)

inline void GetArangeMaxMinTmpSize(uint32_t& maxBytes, uint32_t& minBytes) { maxBytes = minBytes = 0; }

// A full Sort does need its space: 8 bytes for each entry.
inline uint32_t GetSortTmpSize(ASCRUN_PLATFORM, uint32_t entries, uint32_t) { return 8 * entries; }
inline uint32_t GetConcatTmpSize(ASCRUN_PLATFORM, uint32_t, uint32_t) { return 0; }

inline void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType, TensorDataType, bool, const SortConfig&,
                                 uint32_t& maxBytes, uint32_t& minBytes)
{
    maxBytes = minBytes = 8 * shape.GetShapeSize();
}

#undef ASCRUN_ON_PLATFORM
#undef ASCRUN_SHORT
#undef ASCRUN_USUAL
#undef ASCRUN_PLATFORM
#undef ASCRUN_SHAPE
#undef ASCRUN_MIN_AND_MAX
#undef ASCRUN_SIZES

} // namespace AscendC
