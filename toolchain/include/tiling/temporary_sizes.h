// The sizes of the high-level calls' sharedTmpBuffer, from the table that a kernel's calls are checked against.
// Host code may be C++11.
#pragma once

#include <algorithm>

#include "adv_api/reduce/reduce_tiling.h"
#include "ascrun/workload.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascrun {

// The last axis is a row, and the others count the rows.
inline Workload WorkOf(const ge::Shape& shape, int64_t elementBytes, bool reusesSource = false)
{
    const int64_t columns = shape.GetDim(shape.GetDimNum() - 1);
    return Workload(columns == 0 ? 0 : shape.GetShapeSize() / columns, columns, elementBytes)
        .With(Workload::REUSES_SOURCE, reusesSource);
}

// The shape is B, S and the padded H, and may go on with the original H.
inline Workload NormOf(const ge::Shape& shape, int64_t elementBytes, bool reusesSource = false)
{
    return Workload(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), elementBytes)
        .With(Workload::REUSES_SOURCE, reusesSource);
}

inline bool IsBasicBlock(const Workload& work)
{
    return work.rows % 8 == 0 && work.columns % 64 == 0 && work.columns < 2048;
}

inline int ArchOf(const platform_ascendc::PlatformAscendC& chip) { return static_cast<int>(chip.GetCurNpuArch()); }

inline bool GiveSizes(const ScratchSizes& sizes, uint32_t& maxBytes, uint32_t& minBytes)
{
    maxBytes = static_cast<uint32_t>(sizes.most);
    minBytes = static_cast<uint32_t>(sizes.least);
    return true;
}

inline Workload PowerOf(const ge::Shape& base, const ge::Shape& exponent, bool ofIntegers, int64_t elementBytes)
{
    const auto isScalar = [](const ge::Shape& shape) { return shape.GetDimNum() == 1 && shape.GetDim(0) == 1; };
    return WorkOf(isScalar(base) ? exponent : base, elementBytes)
        .With(Workload::SCALAR_SOURCE, isScalar(base) || isScalar(exponent))
        .With(Workload::OF_INTEGERS, ofIntegers);
}

inline Workload SelectOf(const ge::Shape& first, const ge::Shape& second, int64_t elementBytes, const ge::Shape& mask,
                         int64_t maskBytes, bool reusesMask)
{
    return WorkOf(first.GetShapeSize() <= 1 ? second : first, elementBytes)
        .Beside(WorkOf(mask, 0).columns, maskBytes)
        .With(Workload::KEEPS_MASK, !reusesMask);
}

inline Workload TopKOf(int64_t inner, int64_t outter, bool hasIndices, AscendC::TopKMode mode, bool isLargest,
                       int64_t elementBytes)
{
    return Workload(outter, inner, elementBytes)
        .With(Workload::GIVEN_INDICES, hasIndices)
        .With(Workload::SHORT_ROWS, mode == AscendC::TopKMode::TOPK_NSMALL)
        .With(Workload::SMALLEST, !isLargest);
}

} // namespace ascrun

namespace AscendC {

// `sizes` is the answer. The rest are the parameters that come before the two results.
#define ASCRUN_SIZES(function, sizes, ...)                                    \
    inline bool function(__VA_ARGS__, uint32_t& maxBytes, uint32_t& minBytes) \
    {                                                                         \
        return ascrun::GiveSizes(sizes, maxBytes, minBytes);                  \
    }
#define ASCRUN_MIN_AND_MAX(name, sizes, ...)                                                       \
    inline uint32_t Get##name##MinTmpSize(__VA_ARGS__) { return static_cast<uint32_t>(sizes.least); } \
    inline uint32_t Get##name##MaxTmpSize(__VA_ARGS__) { return static_cast<uint32_t>(sizes.most); }
#define ASCRUN_SHAPE const TensorShape& shape
#define ASCRUN_PLATFORM const platform_ascendc::PlatformAscendC& chip
#define ASCRUN_OF(call, work) ascrun::ScratchOf(call, ascrun::work)
#define ASCRUN_ON_CHIP(call, work) ascrun::ScratchOf(call, ascrun::work, ascrun::ArchOf(chip))
#define ASCRUN_WITH(option, isSet) With(ascrun::Workload::option, isSet)

#define ASCRUN_NAMED(function, call) \
    ASCRUN_SIZES(function, ASCRUN_OF(call, WorkOf(shape, size, reuses)), ASCRUN_SHAPE, uint32_t size, bool reuses)
#define ASCRUN_USUAL(name) ASCRUN_NAMED(Get##name##MaxMinTmpSize, #name)
#define ASCRUN_SHORT(name) \
    ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_OF(#name, WorkOf(shape, size)), ASCRUN_SHAPE, uint32_t size)
#define ASCRUN_OF_CHIP(name)                                                                                      \
    ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_ON_CHIP(#name, WorkOf(shape, size)), ASCRUN_PLATFORM, ASCRUN_SHAPE, \
                 uint32_t size, bool)
#define ASCRUN_OF_NORM(name)                                                                                          \
    ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_OF(#name, NormOf(shape, size, reuses)), ASCRUN_SHAPE, uint32_t size, \
                 bool reuses)

ASCRUN_USUAL(Acos) ASCRUN_USUAL(Acosh) ASCRUN_USUAL(Asin) ASCRUN_USUAL(Asinh) ASCRUN_USUAL(Atan) ASCRUN_USUAL(Atanh)
ASCRUN_USUAL(Cos) ASCRUN_USUAL(Cosh) ASCRUN_USUAL(Sin) ASCRUN_USUAL(Sinh) ASCRUN_USUAL(Tan) ASCRUN_USUAL(Tanh)
ASCRUN_USUAL(Erf) ASCRUN_USUAL(Erfc) ASCRUN_USUAL(Lgamma) ASCRUN_USUAL(Exp) ASCRUN_USUAL(Log) ASCRUN_USUAL(Log2)
ASCRUN_USUAL(Log10) ASCRUN_USUAL(Ceil) ASCRUN_USUAL(Floor) ASCRUN_USUAL(Trunc) ASCRUN_USUAL(Frac) ASCRUN_USUAL(Sign)
ASCRUN_USUAL(Sigmoid) ASCRUN_USUAL(GeGLU) ASCRUN_USUAL(Fmod) ASCRUN_USUAL(Xor) ASCRUN_USUAL(Hypot) ASCRUN_USUAL(Axpy)
ASCRUN_USUAL(DropOut)
ASCRUN_NAMED(GetClampMaxMinTmpSize, "ClampMax") ASCRUN_NAMED(GetSiluTmpSize, "Silu")
ASCRUN_NAMED(GetSwishTmpSize, "Swish")
ASCRUN_OF_NORM(LayerNorm) ASCRUN_OF_NORM(LayerNormGrad) ASCRUN_OF_NORM(LayerNormGradBeta)
ASCRUN_SHORT(Gelu) ASCRUN_SHORT(Quantize) ASCRUN_SHORT(Dequantize) ASCRUN_SHORT(AscendQuant) ASCRUN_SHORT(AscendDequant)
ASCRUN_OF_CHIP(Round) ASCRUN_OF_CHIP(Rint) ASCRUN_OF_CHIP(Fma) ASCRUN_OF_CHIP(IsNan) ASCRUN_OF_CHIP(IsInf)
ASCRUN_OF_CHIP(Where) ASCRUN_OF_CHIP(BitwiseAnd) ASCRUN_OF_CHIP(BitwiseOr) ASCRUN_OF_CHIP(BitwiseXor)
ASCRUN_OF_CHIP(BitwiseNot) ASCRUN_OF_CHIP(LogicalAnd) ASCRUN_OF_CHIP(LogicalOr) ASCRUN_OF_CHIP(LogicalXor)
ASCRUN_OF_CHIP(LogicalNot)

ASCRUN_SIZES(GetPowerMaxMinTmpSize, ASCRUN_OF("Power", PowerOf(shape, exponent, ofIntegers, size)), ASCRUN_SHAPE,
             const TensorShape& exponent, bool ofIntegers, uint32_t size, bool)
ASCRUN_SIZES(GetCumSumMaxMinTmpSize, ASCRUN_OF("CumSum", WorkOf(shape, size).ASCRUN_WITH(LAST_AXIS, isLastAxis)),
             ASCRUN_SHAPE, uint32_t size, bool isLastAxis, bool)
ASCRUN_SIZES(GetSumMaxMinTmpSize, ASCRUN_OF("Sum", Workload(1, n, size)), uint32_t n, uint32_t size, bool)
ASCRUN_SIZES(GetMeanMaxMinTmpSize, ASCRUN_OF("Mean", Workload(1, n, size).Beside(0, sumSize)), uint32_t n,
             uint32_t size, uint32_t sumSize, bool)
ASCRUN_SIZES(GetLayerNormMaxMinTmpSize,
             ASCRUN_OF("LayerNorm with rstd", WorkOf(shape, size).ASCRUN_WITH(GIVES_VARIANCE, !givesRstd)),
             ASCRUN_SHAPE, uint32_t size, bool, bool givesRstd, bool)
ASCRUN_SIZES(GetNormalizeMaxMinTmpSize, ASCRUN_OF("Normalize", WorkOf(shape, size).Beside(0, gammaSize)), ASCRUN_SHAPE,
             uint32_t gammaSize, uint32_t size, bool, bool, bool)
ASCRUN_SIZES(GetAscendAntiQuantMaxMinTmpSize,
             ASCRUN_OF("AscendAntiQuant", WorkOf(shape, 2).Beside(scales.GetShapeSize(), 1)
                 .ASCRUN_WITH(TRANSPOSED, isTransposed).ASCRUN_WITH(HIGH_PRECISION, result != ge::DT_FLOAT16)),
             ASCRUN_SHAPE, const TensorShape& scales, bool isTransposed, TensorDataType, TensorDataType result)
ASCRUN_SIZES(GetAntiQuantizeMaxMinTmpSize, ASCRUN_OF("AntiQuantize", WorkOf(shape, 1)), ASCRUN_SHAPE,
             const TensorShape&, bool, TensorDataType, TensorDataType)
ASCRUN_SIZES(GetBroadCastMaxMinTmpSize,
             ASCRUN_ON_CHIP("Broadcast", WorkOf(result, size).Beside(shape.GetShapeSize(), size)
                 .ASCRUN_WITH(LAST_AXIS, shape.GetDim(1) == 1)),
             ASCRUN_PLATFORM, ASCRUN_SHAPE, const TensorShape& result, uint32_t size, bool)
ASCRUN_SIZES(GetTopKMaxMinTmpSize, ASCRUN_ON_CHIP("TopK", TopKOf(inner, outter, hasIndices, mode, isLargest, size)),
             ASCRUN_PLATFORM, int32_t inner, int32_t outter, bool, bool hasIndices, TopKMode mode, bool isLargest,
             uint32_t size)

#define ASCRUN_SELECT(name)                                                                                           \
    ASCRUN_SIZES(Get##name##MaxMinTmpSize, ASCRUN_OF("Select", SelectOf(shape, second, size, mask, maskSize, reuses)), \
                 ASCRUN_SHAPE, const TensorShape& second, uint32_t size, const TensorShape& mask, uint32_t maskSize,  \
                 bool reuses)
ASCRUN_SELECT(Select) ASCRUN_SELECT(SelectWithBytesMask)

ASCRUN_MIN_AND_MAX(Gelu, ASCRUN_OF("Gelu", WorkOf(shape, size)), ASCRUN_SHAPE, uint32_t size)
ASCRUN_MIN_AND_MAX(DropOut, ASCRUN_OF("DropOut", WorkOf(shape, size)), ASCRUN_SHAPE, uint32_t size, bool)
ASCRUN_MIN_AND_MAX(SoftMax, ASCRUN_OF("SoftMax", WorkOf(shape, size)), ASCRUN_SHAPE, uint32_t size, bool)
ASCRUN_MIN_AND_MAX(LogSoftMax, ASCRUN_OF("LogSoftMax", WorkOf(shape, size)), ASCRUN_SHAPE, uint32_t size, bool)
ASCRUN_MIN_AND_MAX(SoftMaxGrad, ASCRUN_OF("SoftmaxGrad", WorkOf(shape, size).ASCRUN_WITH(FRONT, isFront)), ASCRUN_SHAPE,
                   uint32_t size, bool isFront, bool)
ASCRUN_MIN_AND_MAX(SoftMaxFlashV2,
                   ASCRUN_OF("SoftmaxFlashV2", WorkOf(shape, size).Beside(0, sumSize).ASCRUN_WITH(UPDATES, isUpdate)
                       .ASCRUN_WITH(BASIC_BLOCK, isBasicBlock)),
                   ASCRUN_SHAPE, uint32_t size, uint32_t sumSize, bool isUpdate, bool isBasicBlock = false, bool = false)

inline bool GetSwiGLUMaxMinTmpSize(ASCRUN_SHAPE, uint32_t size, uint32_t& maxBytes, uint32_t& minBytes, bool = false)
{
    return ascrun::GiveSizes(ASCRUN_OF("SwiGLU", WorkOf(shape, size)), maxBytes, minBytes);
}

inline bool GetRmsNormMaxMinTmpSize(ASCRUN_SHAPE, uint32_t size, uint32_t& maxBytes, uint32_t& minBytes,
                                    bool isBasicBlock = false)
{
    return (!isBasicBlock || ascrun::IsBasicBlock(ascrun::NormOf(shape, size))) &&
           ascrun::GiveSizes(ASCRUN_OF("RmsNorm", NormOf(shape, size)), maxBytes, minBytes);
}

inline bool GetDeepNormMaxMinTmpSize(ASCRUN_SHAPE, uint32_t size, bool reuses, bool isBasicBlock, uint32_t& maxBytes,
                                     uint32_t& minBytes)
{
    return (!isBasicBlock || ascrun::IsBasicBlock(ascrun::NormOf(shape, size))) &&
           ascrun::GiveSizes(ASCRUN_OF("DeepNorm", NormOf(shape, size, reuses)), maxBytes, minBytes);
}

inline void GetArangeMaxMinTmpSize(uint32_t& maxBytes, uint32_t& minBytes) { maxBytes = minBytes = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& maxBytes, uint32_t& minBytes) { maxBytes = minBytes = 0; }

// An entry of a sort has 8 bytes, and on the older chips 8 elements, into which Concat spreads the scores.
inline uint32_t GetConcatTmpSize(ASCRUN_PLATFORM, uint32_t entries, uint32_t size)
{
    return ascrun::ArchOf(chip) == 2201 || ascrun::ArchOf(chip) == 3510 ? 0 : 8 * entries * size;
}

inline uint32_t GetSortTmpSize(ASCRUN_PLATFORM, uint32_t entries, uint32_t size)
{
    return std::max(8 * entries, GetConcatTmpSize(chip, entries, size));
}

// A radix sort takes 7 bytes an entry and its buckets, and copies of the wider values and their indices.
inline void GetSortMaxMinTmpSize(ASCRUN_SHAPE, TensorDataType values, TensorDataType indices, bool reuses,
                                 const SortConfig& config, uint32_t& maxBytes, uint32_t& minBytes)
{
    const int size = ge::GetSizeByDataType(values);
    const bool makesIndices = config.hasDstIndex && !config.hasSrcIndex;
    const int copied = reuses ? 0 : size + (config.hasSrcIndex ? ge::GetSizeByDataType(indices) : 0);
    const int64_t entry = size == 1 ? (makesIndices ? 5 : 7) : 7 + copied + (makesIndices ? 4 : 0);
    const int64_t count = shape.GetShapeSize();
    maxBytes = minBytes = config.type == SortType::MERGE_SORT ? 8 * count : (count + 31) / 32 * 32 * entry + 512;
}

#undef ASCRUN_SELECT
#undef ASCRUN_OF_NORM
#undef ASCRUN_OF_CHIP
#undef ASCRUN_SHORT
#undef ASCRUN_USUAL
#undef ASCRUN_NAMED
#undef ASCRUN_WITH
#undef ASCRUN_ON_CHIP
#undef ASCRUN_OF
#undef ASCRUN_PLATFORM
#undef ASCRUN_SHAPE
#undef ASCRUN_MIN_AND_MAX
#undef ASCRUN_SIZES

} // namespace AscendC
