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

} // namespace ascrun

#define ASCRUN_SOFTMAX_ROWS(tensor) ascrun::SoftmaxRows(shape, tensor.GetShapeInfo(), site)
#define ASCRUN_ONLY_ND static_assert(!isNZ, ASCRUN_NEEDS_REAL_CANN("SoftMax in NZ format"))

#define ASCRUN_SOFTMAX(unused, SCRATCH, GIVEN)                                                                         \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false, bool isNZ = false, typename U>        \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,                      \
                 const LocalTensor<T>& src, SCRATCH() const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {},        \
                 ASCRUN_SITE)                                                                                          \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};                                \
        ascrun::Softmax(ascrun::SoftmaxKind::PLAIN, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src), nullptr,      \
                        ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                                                      \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                                       \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const SoftMaxTiling&,                 \
                 const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)                                                      \
    {                                                                                                                  \
        ascrun::Softmax(ascrun::SoftmaxKind::PLAIN, ascrun::Tensor(dst), nullptr, ascrun::Tensor(src), nullptr,        \
                        ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                                                      \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isNZ = false>                                               \
    void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,                   \
                    const LocalTensor<T>& src, SCRATCH() const LogSoftMaxTiling&, const SoftMaxShapeInfo& shape = {},  \
                    ASCRUN_SITE)                                                                                       \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};                                \
        ascrun::Softmax(ascrun::SoftmaxKind::LOG, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src), nullptr,        \
                        ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                                                      \
    }                                                                                                                  \
    template <typename T, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,                \
              bool isNZ = false, typename U>                                                                           \
    void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,               \
                        const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inSum,          \
                        const LocalTensor<U>& inMax, SCRATCH() const SoftMaxTiling&,                                   \
                        const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)                                               \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        const ascrun::Operand sumAndMax[] = {ascrun::Tensor(sum), ascrun::Tensor(max)};                                \
        const ascrun::EarlierParts earlier{ascrun::Tensor(inSum), ascrun::Tensor(inMax), ascrun::Tensor(expMax)};      \
        ascrun::Softmax(ascrun::SoftmaxKind::FLASH, ascrun::Tensor(dst), sumAndMax, ascrun::Tensor(src),               \
                        isUpdate ? &earlier : nullptr, ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                       \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isNZ = false>                                               \
    void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& src,             \
                     SCRATCH() const SoftMaxTiling&, bool isFront = false, const SoftMaxShapeInfo& shape = {},         \
                     ASCRUN_SITE)                                                                                      \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ascrun::SoftmaxGradient(isFront, ascrun::Tensor(dst), ascrun::Tensor(gradient), ascrun::Tensor(src),           \
                                ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                                              \
    }                                                                                                                  \
    template <typename T, bool isBasicBlock = false, bool isNZ = false>                                                \
    void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& gradient, const LocalTensor<T>& src,        \
                          SCRATCH() const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {}, ASCRUN_SITE)             \
    {                                                                                                                  \
        ASCRUN_ONLY_ND;                                                                                                \
        ascrun::SoftmaxGradient(true, ascrun::Tensor(dst), ascrun::Tensor(gradient), ascrun::Tensor(src),              \
                                ASCRUN_SOFTMAX_ROWS(src), GIVEN(), site);                                              \
    }

namespace AscendC {

ASCRUN_BOTH_FORMS(ASCRUN_SOFTMAX, )

// Fills each row whose maximum has the bits `from`, and says whether there was one.
template <typename T, typename U, bool isNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from, ascrun::Exactly<T> to,
                      const SoftMaxShapeInfo& shape, ASCRUN_SITE)
{
    ASCRUN_ONLY_ND;
    static_assert(stepSizeMode == 0, ASCRUN_NEEDS_REAL_CANN("AdjustSoftMaxRes with a stepSizeMode"));
    return ascrun::ReplaceRows(ascrun::Tensor(result), ascrun::Tensor(max), from, ascrun::Scalar(to),
                               ASCRUN_SOFTMAX_ROWS(result), site);
}

} // namespace AscendC

#undef ASCRUN_SOFTMAX
#undef ASCRUN_ONLY_ND
#undef ASCRUN_SOFTMAX_ROWS
