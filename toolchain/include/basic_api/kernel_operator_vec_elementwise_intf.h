// The element-wise vector API. Each row of ascrun/elementwise.h gets a count form and a mask and repeat form.
#pragma once

#include "ascrun/elementwise.h"

#define ASCRUN_RUN(name, dst, a, b, ...) \
    ASCRUN_REQUIRE_OWN_MASK(isSetMask);  \
    ascrun::Elementwise(ascrun::Operation::name, dst, a, b, ascrun::Extent(__VA_ARGS__), site)

#define ASCRUN_FORM_BINARY(name)                                                                                   \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count,    \
              ASCRUN_SITE)                                                                                         \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst), ascrun::Tensor(src0), ascrun::Tensor(src1), count);                  \
    }                                                                                                              \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                   \
              ascrun::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, ASCRUN_SITE)                  \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),                          \
                   ascrun::Tensor(src0, strides.src0BlkStride, strides.src0RepStride),                             \
                   ascrun::Tensor(src1, strides.src1BlkStride, strides.src1RepStride), mask, repeats);             \
    }

#define ASCRUN_FORM_SCALAR(name)                                                                                   \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascrun::Exactly<T> scalar, int32_t count,      \
              ASCRUN_SITE)                                                                                         \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst), ascrun::Tensor(src), ascrun::Scalar(scalar), count);                 \
    }                                                                                                              \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascrun::Exactly<T> scalar, ascrun::Mask mask,  \
              uint8_t repeats, const UnaryRepeatParams& strides, ASCRUN_SITE)                                      \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),                          \
                   ascrun::Tensor(src, strides.srcBlkStride, strides.srcRepStride), ascrun::Scalar(scalar), mask,  \
                   repeats);                                                                                       \
    }

#define ASCRUN_FORM_UNARY(name)                                                                                    \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, ASCRUN_SITE)                    \
    {                                                                                                              \
        const ascrun::Operand source = ascrun::Tensor(src);                                                        \
        ASCRUN_RUN(name, ascrun::Tensor(dst), source, source, count);                                              \
    }                                                                                                              \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascrun::Mask mask, uint8_t repeats,            \
              const UnaryRepeatParams& strides, ASCRUN_SITE)                                                       \
    {                                                                                                              \
        const ascrun::Operand source = ascrun::Tensor(src, strides.srcBlkStride, strides.srcRepStride);            \
        ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride), source, source, mask,    \
                   repeats);                                                                                       \
    }

#define ASCRUN_FORM_FILL(name)                                                                                     \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, ascrun::Exactly<T> scalar, int32_t count, ASCRUN_SITE)                    \
    {                                                                                                              \
        const ascrun::Operand source = ascrun::Scalar(scalar);                                                     \
        ASCRUN_RUN(name, ascrun::Tensor(dst), source, source, count);                                              \
    }                                                                                                              \
    template <typename T, bool isSetMask = true>                                                                   \
    void name(const LocalTensor<T>& dst, ascrun::Exactly<T> scalar, ascrun::Mask mask, uint8_t repeats,            \
              uint16_t blockStride, uint8_t repeatStride, ASCRUN_SITE)                                             \
    {                                                                                                              \
        const ascrun::Operand source = ascrun::Scalar(scalar);                                                     \
        ASCRUN_RUN(name, ascrun::Tensor(dst, blockStride, repeatStride), source, source, mask, repeats);           \
    }

#define ASCRUN_API_OF_ROW(form, name, ...) ASCRUN_FORM_##form(name)

namespace AscendC {
ASCRUN_ELEMENTWISE_OPERATIONS(ASCRUN_API_OF_ROW)
} // namespace AscendC

#undef ASCRUN_API_OF_ROW
#undef ASCRUN_FORM_FILL
#undef ASCRUN_FORM_UNARY
#undef ASCRUN_FORM_SCALAR
#undef ASCRUN_FORM_BINARY
#undef ASCRUN_RUN
