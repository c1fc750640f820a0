// The functions that fill the tiling structures of the vector calls. Host code may be C++11.
#pragma once

#include <cstring>

#include "ascrun/tilings.h"
#include "register/tilingdata_base.h"
#include "tiling/temporary_sizes.h"

namespace optiling {

#define ASCRUN_DEFINED_TILING(name, FIELDS) \
    BEGIN_TILING_DATA_DEF(name) FIELDS(TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF
ASCRUN_TILINGS(ASCRUN_DEFINED_TILING)
#undef ASCRUN_DEFINED_TILING

} // namespace optiling

namespace ascrun {

// `target` is either form of the structure.
template <typename Target, typename Plain>
bool StoreTiling(Target& target, const Plain& plain)
{
    static_assert(sizeof(Target) == sizeof(Plain), "this is the tiling structure of another call");
    std::memcpy(static_cast<void*>(&target), &plain, sizeof(plain));
    return true;
}

template <typename Target>
void DescribeSoftmax(Target& target, const ge::Shape& shape, uint32_t elementBytes)
{
    AscendC::tiling::SoftMaxTiling plain;
    plain.srcSize = shape.GetShapeSize();
    plain.srcK = shape.GetDim(shape.GetDimNum() - 1);
    plain.srcM = plain.outMaxM = plain.srcK == 0 ? 0 : plain.srcSize / plain.srcK;
    plain.outMaxK = elementBytes == 0 ? 0 : 32 / elementBytes;
    plain.outMaxSize = plain.outMaxM * plain.outMaxK;
    StoreTiling(target, plain);
}

template <typename Plain>
Plain DescribeNorm(const ge::Shape& shape, int64_t originalLength)
{
    Plain plain;
    plain.bLength = shape.GetDim(0);
    plain.sLength = shape.GetDim(1);
    plain.hLength = shape.GetDim(2);
    plain.originalHLength = originalLength;
    return plain;
}

// Whether a shape is the original one with its rows padded to whole blocks.
inline bool IsPadding(const ge::Shape& shape, const ge::Shape& original, uint32_t elementBytes)
{
    return shape.GetDim(0) == original.GetDim(0) && shape.GetDim(1) == original.GetDim(1) && original.GetDim(2) > 0 &&
           shape.GetDim(2) >= original.GetDim(2) && shape.GetDim(2) * elementBytes % 32 == 0;
}

} // namespace ascrun

namespace AscendC {

#define ASCRUN_SOFTMAX_TILING(name)                                                                       \
    template <typename Tiling>                                                                            \
    void name(const TensorShape& shape, uint32_t elementBytes, uint32_t, Tiling& target, bool = false)    \
    {                                                                                                     \
        ascrun::DescribeSoftmax(target, shape, elementBytes);                                             \
    }

ASCRUN_SOFTMAX_TILING(SoftMaxTilingFunc)
ASCRUN_SOFTMAX_TILING(LogSoftMaxTilingFunc)
ASCRUN_SOFTMAX_TILING(SoftMaxGradTilingFunc)
#undef ASCRUN_SOFTMAX_TILING

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t, uint32_t sumBytes, uint32_t, Tiling& target, bool,
                              bool = false, bool = false)
{
    ascrun::DescribeSoftmax(target, shape, sumBytes);
}

// The shape is B, S, the padded H and the original H.
#define ASCRUN_LAYER_NORM_TILING(name)                                                                    \
    template <typename Tiling>                                                                            \
    void name(const TensorShape& shape, uint32_t, uint32_t, bool, Tiling& target)                         \
    {                                                                                                     \
        const int64_t length = shape.GetDim(shape.GetDimNum() - 1);                                       \
        ascrun::StoreTiling(target, ascrun::DescribeNorm<tiling::LayerNormTiling>(shape, length));        \
    }

ASCRUN_LAYER_NORM_TILING(GetLayerNormNDTilingInfo)
ASCRUN_LAYER_NORM_TILING(GetLayerNormGradNDTilingInfo)
ASCRUN_LAYER_NORM_TILING(GetLayerNormGradBetaNDTilingInfo)
#undef ASCRUN_LAYER_NORM_TILING

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, bool, Tiling& target)
{
    tiling::LayerNormSeparateTiling plain;
    plain.aLength = shape.GetDim(0);
    plain.rLength = shape.GetDim(1);
    ascrun::StoreTiling(target, plain);
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& original, uint32_t scratchBytes, uint32_t size,
                           bool reusesSource, bool isBasicBlock, Tiling& target)
{
    uint32_t most = 0, least = 0;
    return GetDeepNormMaxMinTmpSize(shape, size, reusesSource, isBasicBlock, most, least) && scratchBytes >= least &&
           ascrun::IsPadding(shape, original, size) && shape.GetDim(2) <= 2040 &&
           ascrun::StoreTiling(target, ascrun::DescribeNorm<tiling::DeepNormTiling>(shape, original.GetDim(2)));
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& original, uint32_t scratchBytes, uint32_t size,
                          Tiling& target, bool isBasicBlock = false)
{
    uint32_t most = 0, least = 0;
    if (!GetRmsNormMaxMinTmpSize(shape, size, most, least, isBasicBlock) || scratchBytes < least ||
        !ascrun::IsPadding(shape, original, size)) {
        return false;
    }
    tiling::RmsNormTiling plain = ascrun::DescribeNorm<tiling::RmsNormTiling>(shape, original.GetDim(2));
    plain.reciprocalOfHLength = 1.0F / plain.originalHLength;
    plain.mainBsLength = plain.bLength * plain.sLength;
    plain.mainBsLengthAlign = (plain.mainBsLength + 7) / 8 * 8;
    plain.mainBshLength = plain.inputTailPos = plain.mainBsLength * plain.hLength;
    plain.loopRound = 1;
    return ascrun::StoreTiling(target, plain);
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& chip, int32_t inner, int32_t outter, int32_t k,
                    uint32_t elementBytes, bool hasIndices, TopKMode mode, bool isLargest, Tiling& target)
{
    uint32_t most = 0, least = 0;
    GetTopKMaxMinTmpSize(chip, inner, outter, false, hasIndices, mode, isLargest, elementBytes, most, least);
    tiling::TopkTiling plain;
    plain.tmpLocalSize = elementBytes == 0 ? 0 : least / elementBytes;
    plain.allDataSize = inner * outter;
    return inner % 32 == 0 && k >= 1 && k <= inner && ascrun::StoreTiling(target, plain);
}

} // namespace AscendC
