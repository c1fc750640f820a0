// SoftMax and its kin, along the rows of an ND matrix. A row's maximum or sum fills a block of its own.
#pragma once

#include "ascrun/high_level.h"

namespace AscendC {

struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

// The form for a kernel. The calls here take the shape from their SoftMaxShapeInfo.
constexpr tiling::SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t, uint32_t,
                                                         bool = false, bool = false, bool = false, bool = false)
{
    tiling::SoftMaxTiling made;
    made.srcM = shape.srcM;
    made.srcK = shape.srcK;
    made.srcSize = shape.srcM * shape.srcK;
    return made;
}

} // namespace AscendC

namespace ascrun {

enum class SoftmaxKind { PLAIN, LOG, FLASH };

// What the earlier parts of the rows gave, and where the factor that corrects their results goes.
struct EarlierParts {
    Operand sum;
    Operand max;
    Operand correction;
};

// `sumAndMax` is null, or two operands.
void Softmax(SoftmaxKind kind, const Operand& dst, const Operand* sumAndMax, const Operand& src,
             const EarlierParts* earlier, const Rows& rows, const Scratch& scratch, Site site);
void SoftmaxGradient(bool sumsOnly, const Operand& dst, const Operand& gradient, const Operand& src, const Rows& rows,
                     const Scratch& scratch, Site site);
bool ReplaceRows(const Operand& result, const Operand& max, uint32_t maxBits, const Operand& value, const Rows& rows,
                 Site site);

// The shape that the call was given, or else the tensor's own.
Rows SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own, Site site);

// The rows of a call with their padding, which CANN computes too.
inline Workload PaddedRows(const Rows& rows, const AscendC::SoftMaxShapeInfo& given, size_t elementBytes,
                           bool isBasicBlock = false)
{
    return Workload(given.srcK != 0 && given.srcM != 0 ? given.srcM : rows.rows, rows.stride, elementBytes)
        .With(Workload::BASIC_BLOCK, isBasicBlock);
}

template <typename T>
Use BlockOut(const char* role, const AscendC::LocalTensor<T>& tensor, const Workload& work)
{
    return Out(role, tensor, work.rows * (BLOCK_BYTES / sizeof(T)));
}

template <typename T>
void CheckedSoftmaxGradient(const char* name, bool sumsOnly, bool isBasicBlock, const AscendC::LocalTensor<T>& dst,
                            const AscendC::LocalTensor<T>& gradient, const AscendC::LocalTensor<T>& src,
                            const AscendC::SoftMaxShapeInfo& shape, const Temporary& scratch, Site site)
{
    const Rows rows = SoftmaxRows(shape, src.GetShapeInfo(), site);
    const Workload work = PaddedRows(rows, shape, sizeof(T), isBasicBlock).With(Workload::FRONT, sumsOnly);
    CheckRules(name, work,
               {sumsOnly ? BlockOut("dst", dst, work) : Out("dst", dst, work.Count()), In("src", src, work.Count()),
                In("grad", gradient, work.Count())},
               scratch, site);
    SoftmaxGradient(sumsOnly, Tensor(dst), Tensor(gradient), Tensor(src), rows, scratch, site);
}

} // namespace ascrun

#define ASCRUN_SOFTMAX_ROWS(tensor) ascrun::SoftmaxRows(shape, tensor.GetShapeInfo(), site)
#define ASCRUN_ONLY_ND static_assert(!isNZ, ASCRUN_NEEDS_REAL_CANN("SoftMax in NZ format"))
#define ASCRUN_SUMS_FIT static_assert(std::is_same_v<U, T> || std::is_same_v<U, float>, "the sums are of T or float")
#define ASCRUN_DST_AND_SRC ascrun::Out("dst", dst, work.Count()), ascrun::In("src", src, work.Count())
#define ASCRUN_SUM_AND_MAX ascrun::BlockOut("sum", sum, work), ascrun::BlockOut("max", max, work)

#define ASCRUN_SOFTMAX(unused, SCRATCH, GIVEN)                                                                         \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isNZ = false, typename U>        \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,                      \
                 const LocalTensor<T>& src, SCRATCH() const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {},        \
                 ASCRUN_SITE)                                                                                          \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ASCRUN_SUMS_FIT;                                                                                               \
        const ascrun::Rows rows = ASCRUN_SOFTMAX_ROWS(src);                                                            \
        const ascrun::Workload work = ascrun::PaddedRows(rows, shape, sizeof(T), isBasicBlock);                        \
        ascrun::CheckRules("SoftMax", work, {ASCRUN_DST_AND_SRC, ASCRUN_SUM_AND_MAX}, GIVEN(), site);                  \
        const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};                                \
        ascrun::Softmax(ascrun::SoftmaxKind::PLAIN, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src), nullptr,      \
                        rows, GIVEN(), site);                                                                          \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                                       \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const SoftMaxTiling&,                 \
                 const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)                                                      \
    {                                                                                                                  \
        const ascrun::Rows rows = ASCRUN_SOFTMAX_ROWS(src);                                                            \
        const ascrun::Workload work = ascrun::PaddedRows(rows, shape, sizeof(T), isBasicBlock);                        \
        ascrun::CheckRules("SoftMax", work, {ASCRUN_DST_AND_SRC}, GIVEN(), site);                                      \
        ascrun::Softmax(ascrun::SoftmaxKind::PLAIN, ascrun::Tensor(dst), nullptr, ascrun::Tensor(src), nullptr, rows,  \
                        GIVEN(), site);                                                                                \
    }                                                                                                                  \
    template <typename T, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,                \
              bool isNZ = false, typename U>                                                                           \
    void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,               \
                        const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inSum,          \
                        const LocalTensor<U>& inMax, SCRATCH() const SoftMaxTiling&,                                   \
                        const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)                                               \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ASCRUN_SUMS_FIT;                                                                                               \
        const ascrun::Rows rows = ASCRUN_SOFTMAX_ROWS(src);                                                            \
        ascrun::Workload work = ascrun::PaddedRows(rows, shape, sizeof(T), isBasicBlock);                              \
        work.With(ascrun::Workload::UPDATES, isUpdate).Beside(0, sizeof(U));                                           \
        const int64_t updated = isUpdate ? work.rows * ascrun::BLOCK_BYTES : 0;                                        \
        ascrun::CheckRules("SoftmaxFlashV2", work,                                                                     \
                           {ASCRUN_DST_AND_SRC, ASCRUN_SUM_AND_MAX,                                                    \
                            ascrun::Out("expMax", expMax, updated / sizeof(T)),                                        \
                            ascrun::In("inExpSum", inSum, updated / sizeof(U)),                                        \
                            ascrun::In("inMax", inMax, updated / sizeof(U))},                                          \
                           GIVEN(), site);                                                                             \
        const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};                                \
        const ascrun::EarlierParts earlier{ascrun::Tensor(inSum), ascrun::Tensor(inMax), ascrun::Tensor(expMax)};      \
        ascrun::Softmax(ascrun::SoftmaxKind::FLASH, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src),               \
                        isUpdate ? &earlier : nullptr, rows, GIVEN(), site);                                           \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isNZ = false>                                               \
    void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& src,             \
                     SCRATCH() const SoftMaxTiling&, bool isFront = false, const SoftMaxShapeInfo& shape = {},         \
                     ASCRUN_SITE)                                                                                      \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ascrun::CheckedSoftmaxGradient("SoftmaxGrad", isFront, false, dst, gradient, src, shape, GIVEN(), site);       \
    }                                                                                                                  \
    template <typename T, bool isBasicBlock = false, bool isNZ = false>                                                \
    void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& src,        \
                          SCRATCH() const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)             \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ascrun::CheckedSoftmaxGradient("SoftmaxGradFront", true, isBasicBlock, dst, gradient, src, shape, GIVEN(),     \
                                       site);                                                                          \
    }

namespace AscendC {

ASCRUN_BOTH_FORMS(ASCRUN_SOFTMAX, )

template <typename T, bool isReuseSource = false, bool isNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, const LogSoftMaxTiling&,
                const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)
{
    ASCRUN_ONLY_ND;
    const ascrun::Rows rows = ASCRUN_SOFTMAX_ROWS(src);
    const ascrun::Workload work = ascrun::PaddedRows(rows, shape, sizeof(T));
    ascrun::CheckRules("LogSoftMax", work, {ASCRUN_DST_AND_SRC, ASCRUN_SUM_AND_MAX}, scratch, site);
    const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};
    ascrun::Softmax(ascrun::SoftmaxKind::LOG, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src), nullptr, rows,
                    scratch, site);
}

// Fills each row whose maximum has the bits `from`, and says whether there was one.
template <typename T, typename U, bool isNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from, T to,
                      const SoftMaxShapeInfo& shape, ASCRUN_SITE)
{
    ASCRUN_ONLY_ND;
    static_assert(stepSizeMode == 0, ASCRUN_NEEDS_REAL_CANN("AdjustSoftMaxRes with a stepSizeMode"));
    const ascrun::Rows rows = ASCRUN_SOFTMAX_ROWS(result);
    const ascrun::Workload work = ascrun::PaddedRows(rows, shape, sizeof(T));
    ascrun::CheckRules("AdjustSoftMaxRes", work,
                       {ascrun::Out("softMaxRes", result, work.Count()),
                        ascrun::In("max", max, work.rows * (ascrun::BLOCK_BYTES / sizeof(U)))},
                       {}, site);
    return ascrun::ReplaceRows(ascrun::Tensor(result), ascrun::Tensor(max), from, ascrun::Scalar(to), rows, site);
}

} // namespace AscendC

#undef ASCRUN_SOFTMAX
#undef ASCRUN_SUM_AND_MAX
#undef ASCRUN_DST_AND_SRC
#undef ASCRUN_SUMS_FIT
#undef ASCRUN_ONLY_ND
#undef ASCRUN_SOFTMAX_ROWS
