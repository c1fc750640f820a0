// High-level calls that sum, scan, rank, filter or repeat the rows of a matrix.
#pragma once

#include "adv_api/common_types.h"
#include "ascrun/high_level.h"

namespace AscendC {

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};
using MeanParams = SumParams;

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

struct TopKInfo {
    int32_t outter = 1;
    int32_t inner;
    int32_t n;
};

struct DropOutShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};
using SelectWithBytesMaskShapeInfo = DropOutShapeInfo;

} // namespace AscendC

namespace ascrun {

struct Ranking {
    Operand values;
    Operand indices;
    Operand src;
    // Either can be null.
    Operand givenIndices;
    Operand finished;
    int32_t k;
    bool isLargest;
    bool padsRows;
};

void SumRows(bool averages, const Operand& dst, const Operand& src, const Rows& rows, const Scratch& scratch,
             Site site);
void ScanRows(const AscendC::CumSumConfig& config, const Operand& dst, const Operand& lastRow, const Operand& src,
              const Rows& rows, const Scratch& scratch, Site site);
void RankRows(const Ranking& how, const Rows& rows, const Scratch& scratch, Site site);
void DropElements(uint32_t mode, const Operand& dst, const Operand& src, const Local& mask, float kept,
                  const AscendC::DropOutShapeInfo& shape, const Scratch& scratch, Site site);
void ChooseByBytes(const Operand& dst, const Operand& a, const Operand& b, const Operand& mask,
                   const AscendC::DropOutShapeInfo& shape, const Scratch& scratch, Site site);
void RepeatAlongAxis(const Operand& dst, const Operand& src, int32_t dims, int32_t axis, const uint32_t* dstShape,
                     const uint32_t* srcShape, const Scratch& scratch, Site site);
void Progression(const Operand& dst, double first, double step, int64_t count, Site site);

} // namespace ascrun

#define ASCRUN_ROW_CALLS(unused, SCRATCH, GIVEN)                                                                       \
    template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>               \
    void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const SumParams& shape, ASCRUN_SITE)      \
    {                                                                                                                  \
        ascrun::SumRows(false, ascrun::Tensor(dst), ascrun::Tensor(src), {shape.outter, shape.n, shape.inner},         \
                        GIVEN(), site);                                                                                \
    }                                                                                                                  \
    template <typename T, typename Sum = T, bool isReuseSource = false, bool isBasicBlock = false,                     \
              int32_t reduceDim = -1>                                                                                  \
    void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const MeanParams& shape, ASCRUN_SITE)    \
    {                                                                                                                  \
        ascrun::SumRows(true, ascrun::Tensor(dst), ascrun::Tensor(src), {shape.outter, shape.n, shape.inner},          \
                        GIVEN(), site);                                                                                \
    }                                                                                                                  \
    template <typename T, const CumSumConfig& config = defaultCumSumConfig>                                            \
    void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,                   \
                SCRATCH() const CumSumInfo& shape, ASCRUN_SITE)                                                        \
    {                                                                                                                  \
        ascrun::ScanRows(config, ascrun::Tensor(dst), ascrun::Tensor(lastRow), ascrun::Tensor(src),                    \
                         {shape.outter, shape.inner, shape.inner}, GIVEN(), site);                                     \
    }                                                                                                                  \
    template <typename T, bool hasIndices = false, bool hasFinished = false, bool isReuseSource = false,               \
              TopKMode mode = TopKMode::TOPK_NORMAL>                                                                   \
    void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,            \
              const LocalTensor<int32_t>& givenIndices, const LocalTensor<bool>& finished, SCRATCH() int32_t k,        \
              const TopkTiling&, const TopKInfo& shape, bool isLargest = true, ASCRUN_SITE)                            \
    {                                                                                                                  \
        ascrun::RankRows({ascrun::Tensor(values), ascrun::Tensor(indices), ascrun::Tensor(src),                        \
                          hasIndices ? ascrun::Tensor(givenIndices) : ascrun::Operand(),                               \
                          hasFinished ? ascrun::Tensor(finished) : ascrun::Operand(), k, isLargest,                    \
                          mode == TopKMode::TOPK_NORMAL},                                                              \
                         {shape.outter, shape.n, shape.inner}, GIVEN(), site);                                         \
    }                                                                                                                  \
    template <typename T, bool isInitBitMode = false, uint32_t mode = 0>                                               \
    void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,               \
                 SCRATCH() float kept, const DropOutShapeInfo& shape, ASCRUN_SITE)                                     \
    {                                                                                                                  \
        ascrun::DropElements(mode, ascrun::Tensor(dst), ascrun::Tensor(src), mask.Place(), kept, shape, GIVEN(),       \
                             site);                                                                                    \
    }

#define ASCRUN_BROADCAST(name)                                                                                         \
    template <typename T, int32_t dims, int32_t axis, bool isReuseSource = false>                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                          \
              const uint32_t* srcShape, const ascrun::Scratch& scratch = {}, ASCRUN_SITE)                              \
    {                                                                                                                  \
        static_assert(dims >= 1 && dims <= 2 && axis >= 0 && axis < dims, #name " takes one or two dimensions");       \
        ascrun::RepeatAlongAxis(ascrun::Tensor(dst), ascrun::Tensor(src), dims, axis, dstShape, srcShape, scratch,     \
                                site);                                                                                 \
    }

#define ASCRUN_PROGRESSION(name)                                                                                       \
    template <typename T>                                                                                              \
    void name(const LocalTensor<T>& dst, ascrun::Exactly<T> first, ascrun::Exactly<T> step, int32_t count,             \
              ASCRUN_SITE)                                                                                             \
    {                                                                                                                  \
        ascrun::Progression(ascrun::Tensor(dst), first, step, count, site);                                            \
    }

namespace AscendC {

ASCRUN_BOTH_FORMS(ASCRUN_ROW_CALLS, )
ASCRUN_BROADCAST(Broadcast)
ASCRUN_BROADCAST(BroadCast)
ASCRUN_PROGRESSION(Arange)
ASCRUN_PROGRESSION(ArithProgression)

// Takes src0 where the mask's element is zero.
template <typename T, typename U, bool isReuseMask = true, typename A, typename B>
void Select(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<U>& mask,
            const LocalTensor<uint8_t>& scratch, const SelectWithBytesMaskShapeInfo& shape, ASCRUN_SITE)
{
    ascrun::ChooseByBytes(ascrun::Tensor(dst), ascrun::Source<T>(src0, site), ascrun::Source<T>(src1, site),
                          ascrun::Tensor(mask), shape, scratch, site);
}

} // namespace AscendC

#undef ASCRUN_PROGRESSION
#undef ASCRUN_BROADCAST
#undef ASCRUN_ROW_CALLS
