// The tiling structures of the high-level API. Each exists as a plain struct for kernels and as a tiling definition for
// the host, with the same layout. They have the fields that describe the problem, and few of those that steer CANN's
// own loops. Host code may be C++11.
#pragma once

#include <cstdint>

#define ASCRUN_SOFTMAX_FIELDS(FIELD) \
    FIELD(uint32_t, srcM) FIELD(uint32_t, srcK) FIELD(uint32_t, srcSize) FIELD(uint32_t, outMaxM) \
    FIELD(uint32_t, outMaxK) FIELD(uint32_t, outMaxSize)

#define ASCRUN_NORM_FIELDS(FIELD) \
    FIELD(uint32_t, bLength) FIELD(uint32_t, sLength) FIELD(uint32_t, hLength) FIELD(uint32_t, originalHLength)

// Kernels fill this one themselves.
#define ASCRUN_RMS_NORM_FIELDS(FIELD) \
    ASCRUN_NORM_FIELDS(FIELD) FIELD(float, reciprocalOfHLength) FIELD(uint32_t, mainBshLength) \
    FIELD(uint32_t, mainBsLength) FIELD(uint32_t, mainBsLengthAlign) FIELD(uint32_t, loopRound) \
    FIELD(uint32_t, inputTailPos) FIELD(uint32_t, tailBshLength) FIELD(uint32_t, tailBsLength)

#define ASCRUN_ROWS_FIELDS(FIELD) FIELD(uint32_t, aLength) FIELD(uint32_t, rLength)

#define ASCRUN_TOP_K_FIELDS(FIELD) FIELD(int32_t, tmpLocalSize) FIELD(int32_t, allDataSize)

#define ASCRUN_CUBE_FIELDS(FIELD) \
    FIELD(int32_t, usedCoreNum) FIELD(int32_t, M) FIELD(int32_t, N) FIELD(int32_t, Ka) FIELD(int32_t, Kb) \
    FIELD(int32_t, singleCoreM) FIELD(int32_t, singleCoreN) FIELD(int32_t, singleCoreK) FIELD(int32_t, baseM) \
    FIELD(int32_t, baseN) FIELD(int32_t, baseK) FIELD(int32_t, depthA1) FIELD(int32_t, depthB1) \
    FIELD(int32_t, stepM) FIELD(int32_t, stepN) FIELD(int32_t, isBias) FIELD(int32_t, transLength) \
    FIELD(int32_t, iterateOrder) FIELD(int32_t, shareMode) FIELD(int32_t, shareL1Size) FIELD(int32_t, shareL0CSize) \
    FIELD(int32_t, shareUbSize) FIELD(int32_t, stepKa) FIELD(int32_t, stepKb) FIELD(int32_t, dbL0A) \
    FIELD(int32_t, dbL0B) FIELD(int32_t, dbL0C)

#define ASCRUN_TILINGS(TILING) \
    TILING(SoftMaxTiling, ASCRUN_SOFTMAX_FIELDS) \
    TILING(LogSoftMaxTiling, ASCRUN_SOFTMAX_FIELDS) \
    TILING(LayerNormTiling, ASCRUN_NORM_FIELDS) \
    TILING(LayerNormGradTiling, ASCRUN_NORM_FIELDS) \
    TILING(LayerNormGradBetaTiling, ASCRUN_NORM_FIELDS) \
    TILING(DeepNormTiling, ASCRUN_NORM_FIELDS) \
    TILING(RmsNormTiling, ASCRUN_RMS_NORM_FIELDS) \
    TILING(LayerNormSeparateTiling, ASCRUN_ROWS_FIELDS) \
    TILING(TopkTiling, ASCRUN_TOP_K_FIELDS) \
    TILING(TCubeTiling, ASCRUN_CUBE_FIELDS)

namespace AscendC {
namespace tiling {

#define ASCRUN_PLAIN_FIELD(type, name) type name = 0;
#define ASCRUN_PLAIN_TILING(name, FIELDS) struct alignas(8) name { FIELDS(ASCRUN_PLAIN_FIELD) };
ASCRUN_TILINGS(ASCRUN_PLAIN_TILING)
#undef ASCRUN_PLAIN_TILING
#undef ASCRUN_PLAIN_FIELD

} // namespace tiling
} // namespace AscendC
