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

// As in CANN, it cannot be written as a braced list.
struct DropOutShapeInfo {
    DropOutShapeInfo() {}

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

// The sums fill whole blocks of dst.
template <typename T>
void CheckSums(const char* name, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
               const AscendC::SumParams& shape, size_t sumBytes, const Temporary& scratch, Site site)
{
    const int64_t perBlock = BLOCK_BYTES / sizeof(T);
    const Workload work = Workload(shape.outter, shape.inner, sizeof(T)).Using(shape.n).Beside(0, sumBytes);
    CheckRules(name, work,
               {Out("dst", dst, (work.rows + perBlock - 1) / perBlock * perBlock), In("src", src, work.Count())},
               scratch, site);
}

template <typename T>
void CheckRanking(const Ranking& how, const AscendC::LocalTensor<T>& values,
                  const AscendC::LocalTensor<int32_t>& indices, const AscendC::LocalTensor<T>& src,
                  const AscendC::LocalTensor<int32_t>& givenIndices, const AscendC::LocalTensor<bool>& finished,
                  const TopkTiling& tiling, const AscendC::TopKInfo& shape, const Temporary& scratch, Site site)
{
    Workload work(shape.outter, shape.inner, sizeof(T));
    work.Using(shape.n).With(work.SHORT_ROWS, !how.padsRows).With(work.SMALLEST, !how.isLargest);
    work.With(work.GIVEN_INDICES, !how.givenIndices.isNull).Beside(tiling.allDataSize, 0);
    const auto ranked = [&](int64_t perBlock) {
        return work.rows * (how.padsRows ? (how.k + perBlock - 1) / perBlock * perBlock : how.k);
    };
    CheckRules("TopK", work,
               {Out("dstValue", values, ranked(BLOCK_BYTES / sizeof(T))), In("src", src, work.Count()),
                In("finish", finished, how.finished.isNull ? 0 : work.rows),
                In("srcIndex", givenIndices, how.givenIndices.isNull ? 0 : how.padsRows ? work.columns : work.Count()),
                Out("dstIndex", indices, ranked(BLOCK_BYTES / sizeof(int32_t)))},
               scratch, site);
}

template <bool isReuseMask, typename T, typename U, typename A, typename B>
void CheckedChoice(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, const A& src0, const B& src1,
                   const AscendC::LocalTensor<U>& mask, const Temporary& scratch,
                   const AscendC::SelectWithBytesMaskShapeInfo& shape, Site site)
{
    static_assert(std::is_integral_v<U> && sizeof(U) <= 4, "Select: the mask is of integers of at most 32 bits");
    Workload work(shape.firstAxis, shape.srcLastAxis, sizeof(T));
    work.Beside(shape.maskLastAxis, sizeof(U)).With(work.KEEPS_MASK, !isReuseMask);
    CheckRules("Select", work,
               {Out("dst", dst, work.Count()), In("src", src, work.Count()),
                In("mask", mask, work.rows * shape.maskLastAxis)},
               scratch, site);
    ChooseByBytes(Tensor(dst), TensorOrScalar(src0), TensorOrScalar(src1), Tensor(mask), shape, scratch, site);
}

} // namespace ascrun

#define ASCRUN_ROW_CALLS(unused, SCRATCH, GIVEN)                                                                       \
    template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>               \
    void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const SumParams& shape, ASCRUN_SITE)      \
    {                                                                                                                  \
        ascrun::CheckSums("Sum", dst, src, shape, sizeof(T), GIVEN(), site);                                           \
        ascrun::SumRows(false, ascrun::Tensor(dst), ascrun::Tensor(src), {shape.outter, shape.n, shape.inner},         \
                        GIVEN(), site);                                                                                \
    }                                                                                                                  \
    template <typename T, typename Sum = T, bool isReuseSource = false, bool isBasicBlock = false,                     \
              int32_t reduceDim = -1>                                                                                  \
    void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const MeanParams& shape, ASCRUN_SITE)    \
    {                                                                                                                  \
        static_assert(std::is_same_v<Sum, T> || std::is_same_v<Sum, float>, "Mean: the sums are of T or float");       \
        ascrun::CheckSums("Mean", dst, src, shape, sizeof(Sum), GIVEN(), site);                                        \
        ascrun::SumRows(true, ascrun::Tensor(dst), ascrun::Tensor(src), {shape.outter, shape.n, shape.inner},          \
                        GIVEN(), site);                                                                                \
    }                                                                                                                  \
    template <typename T, const CumSumConfig& config = defaultCumSumConfig>                                            \
    void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,                   \
                SCRATCH() const CumSumInfo& shape, ASCRUN_SITE)                                                        \
    {                                                                                                                  \
        ascrun::Workload work(shape.outter, shape.inner, sizeof(T));                                                   \
        ascrun::CheckRules("CumSum", work.With(work.LAST_AXIS, config.isLastAxis),                                     \
                           {ascrun::Out("dst", dst, work.Count()), ascrun::In("src", src, work.Count()),               \
                            ascrun::Out("lastRow", lastRow, config.outputLastRow ? shape.inner : 0)},                  \
                           GIVEN(), site);                                                                             \
        ascrun::ScanRows(config, ascrun::Tensor(dst), ascrun::Tensor(lastRow), ascrun::Tensor(src),                    \
                         {shape.outter, shape.inner, shape.inner}, GIVEN(), site);                                     \
    }                                                                                                                  \
    template <typename T, bool hasIndices = false, bool hasFinished = false, bool isReuseSource = false,               \
              TopKMode mode = TopKMode::TOPK_NORMAL>                                                                   \
    void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices, const LocalTensor<T>& src,            \
              const LocalTensor<int32_t>& givenIndices, const LocalTensor<bool>& finished, SCRATCH() int32_t k,        \
              const TopkTiling& tiling, const TopKInfo& shape, bool isLargest = true, ASCRUN_SITE)                     \
    {                                                                                                                  \
        const ascrun::Ranking how{ascrun::Tensor(values), ascrun::Tensor(indices), ascrun::Tensor(src),                \
                                  hasIndices ? ascrun::Tensor(givenIndices) : ascrun::Operand(),                       \
                                  hasFinished ? ascrun::Tensor(finished) : ascrun::Operand(), k, isLargest,            \
                                  mode == TopKMode::TOPK_NORMAL};                                                      \
        ascrun::CheckRanking(how, values, indices, src, givenIndices, finished, tiling, shape, GIVEN(), site);         \
        ascrun::RankRows(how, {shape.outter, shape.n, shape.inner}, GIVEN(), site);                                    \
    }                                                                                                                  \
    template <typename T, bool isInitBitMode = false, uint32_t mode = 0>                                               \
    void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,               \
                 SCRATCH() float kept, const DropOutShapeInfo& shape, ASCRUN_SITE)                                     \
    {                                                                                                                  \
        static_assert(mode <= 4, "DropOut: the mode is in the range 0 to 4");                                          \
        ascrun::Workload work(shape.firstAxis, shape.srcLastAxis, sizeof(T));                                          \
        work.Beside(shape.maskLastAxis, 1).WithScalar(kept).With(work.PADDED_MASK, mode == 1 || mode == 4);            \
        ascrun::CheckRules("DropOut", work,                                                                            \
                           {ascrun::Out("dst", dst, work.Count()), ascrun::In("src", src, work.Count()),               \
                            ascrun::In("mask", mask, work.Count() / 8)},                                               \
                           GIVEN(), site);                                                                             \
        ascrun::DropElements(mode, ascrun::Tensor(dst), ascrun::Tensor(src), mask.Place(), kept, shape, GIVEN(),       \
                             site);                                                                                    \
    }

#define ASCRUN_BROADCAST(name)                                                                                         \
    template <typename T, int32_t dims, int32_t axis, bool isReuseSource = false>                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                          \
              const uint32_t* srcShape, const ascrun::Temporary& scratch = {}, ASCRUN_SITE)                            \
    {                                                                                                                  \
        static_assert(dims >= 1 && dims <= 2 && axis >= 0 && axis < dims, #name " takes one or two dimensions");       \
        ascrun::Workload work(dims == 1 ? 1 : dstShape[0], dstShape[dims - 1], sizeof(T));                             \
        work.Beside(int64_t{dims == 1 ? 1 : srcShape[0]} * srcShape[dims - 1], sizeof(T)).Using(srcShape[dims - 1]);   \
        work.With(work.LAST_AXIS, axis == 1).With(work.PADDED_ROWS, dims == 2 && axis == 0);                           \
        ascrun::CheckRules("Broadcast", work,                                                                          \
                           {ascrun::Out("dst", dst, work.Count()), ascrun::In("src", src, work.otherLength)}, scratch, \
                           site);                                                                                      \
        ascrun::RepeatAlongAxis(ascrun::Tensor(dst), ascrun::Tensor(src), dims, axis, dstShape, srcShape, scratch,     \
                                site);                                                                                 \
    }

#define ASCRUN_PROGRESSION(name)                                                                                       \
    template <typename T>                                                                                              \
    void name(const LocalTensor<T>& dst, T first, T step, int32_t count, ASCRUN_SITE)                                  \
    {                                                                                                                  \
        ascrun::CheckRules("Arange", ascrun::Workload(1, count, sizeof(T)).WithScalar(step),                           \
                           {ascrun::Out("dst", dst, count)}, {}, site);                                                \
        ascrun::Progression(ascrun::Tensor(dst), first, step, count, site);                                            \
    }

namespace AscendC {

ASCRUN_BOTH_FORMS(ASCRUN_ROW_CALLS, )
ASCRUN_BROADCAST(Broadcast)
ASCRUN_BROADCAST(BroadCast)
ASCRUN_PROGRESSION(Arange)
ASCRUN_PROGRESSION(ArithProgression)

#define ASCRUN_SELECT(name, First, Second, tensor)                                                                     \
    template <typename T, typename U, bool isReuseMask = true>                                                         \
    void name(const LocalTensor<T>& dst, First src0, Second src1, const LocalTensor<U>& mask,                          \
              const LocalTensor<uint8_t>& scratch, const SelectWithBytesMaskShapeInfo& shape, ASCRUN_SITE)             \
    {                                                                                                                  \
        ascrun::CheckedChoice<isReuseMask>(dst, tensor, src0, src1, mask, scratch, shape, site);                       \
    }

// They take src0 where the mask's element is zero.
ASCRUN_SELECT(Select, const LocalTensor<T>&, T, src0)
ASCRUN_SELECT(Select, T, const LocalTensor<T>&, src1)
ASCRUN_SELECT(SelectWithBytesMask, const LocalTensor<T>&, T, src0)
ASCRUN_SELECT(SelectWithBytesMask, T, const LocalTensor<T>&, src1)

} // namespace AscendC

#undef ASCRUN_SELECT
#undef ASCRUN_PROGRESSION
#undef ASCRUN_BROADCAST
#undef ASCRUN_ROW_CALLS
