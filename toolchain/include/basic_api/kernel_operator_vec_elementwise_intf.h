// The element-wise vector API. Each row of ascrun/elementwise.h gets a count form and a mask and repeat form.
#pragma once

#include "ascrun/elementwise.h"

#define ASCRUN_RUN(name, dst, a, b, ...) \
    ascrun::Elementwise(ascrun::Operation::name, dst, a, b, ascrun::Extent(__VA_ARGS__, isSetMask), site)

#define ASCRUN_TWO_TENSORS(name, First, Second, ...)                                                               \
    template <__VA_ARGS__, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<First>& src0, const LocalTensor<Second>& src1,          \
              int32_t count, ASCRUN_SITE)                                                                          \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst), ascrun::Tensor(src0), ascrun::Tensor(src1), count);                  \
    }                                                                                                              \
    template <__VA_ARGS__, bool isSetMask = true>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<First>& src0, const LocalTensor<Second>& src1,          \
              ascrun::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, ASCRUN_SITE)                  \
    {                                                                                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),                          \
                   ascrun::Tensor(src0, strides.src0BlkStride, strides.src0RepStride),                             \
                   ascrun::Tensor(src1, strides.src1BlkStride, strides.src1RepStride), mask, repeats);             \
    }

#define ASCRUN_TENSOR_AND_NUMBER(name, Source, Named, ...)                                                         \
    template <__VA_ARGS__, typename Number>                                                                        \
    void name(const LocalTensor<D>& dst, const LocalTensor<Source>& src, const Number& scalar, int32_t count,      \
              ASCRUN_SITE)                                                                                         \
    {                                                                                                              \
        const Source value = ascrun::ScalarOf<Named, Source>(scalar);                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst), ascrun::Tensor(src), ascrun::Scalar(value), count);                  \
    }                                                                                                              \
    template <__VA_ARGS__, typename Number>                                                                        \
    void name(const LocalTensor<D>& dst, const LocalTensor<Source>& src, const Number& scalar, ascrun::Mask mask,  \
              uint8_t repeats, const UnaryRepeatParams& strides, ASCRUN_SITE)                                      \
    {                                                                                                              \
        const Source value = ascrun::ScalarOf<Named, Source>(scalar);                                              \
        ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),                          \
                   ascrun::Tensor(src, strides.srcBlkStride, strides.srcRepStride), ascrun::Scalar(value), mask,   \
                   repeats);                                                                                       \
    }

#define ASCRUN_FORM_BINARY(name) ASCRUN_TWO_TENSORS(name, T, T, typename T)
#define ASCRUN_FORM_WIDENING(name) ASCRUN_TWO_TENSORS(name, U, U, typename T, typename U)
#define ASCRUN_FORM_SCALED(name)                                                                                   \
    ASCRUN_TENSOR_AND_NUMBER(name, S, U, typename T = BinaryDefaultType, typename U = BinaryDefaultType,           \
                             bool isSetMask = true, typename D, typename S)
#define ASCRUN_FORM_NUMBER(name)                                                                                   \
    ASCRUN_TENSOR_AND_NUMBER(name, D, T, typename T = BinaryDefaultType, bool isSetMask = true, typename D)
#define ASCRUN_FORM_SHIFT(name) ASCRUN_FORM_NUMBER(name) ASCRUN_TWO_TENSORS(name, T, U, typename T, typename U)

#define ASCRUN_RUN_WITH_SCALAR(name, ...)                                                                          \
    const int side = ascrun::ScalarSide<T, A, B, config>(src1);                                                    \
    ASCRUN_RUN(name, ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride),                              \
               ascrun::Source<D>(src0, side == 0, strides.srcBlkStride, strides.srcRepStride, site),               \
               ascrun::Source<D>(src1, side == 1, strides.srcBlkStride, strides.srcRepStride, site), __VA_ARGS__)

#define ASCRUN_FORM_SCALAR(name)                                                                                   \
    template <typename T = BinaryDefaultType, bool isSetMask = true,                                               \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>              \
    void name(const LocalTensor<D>& dst, const A& src0, const B& src1, int32_t count, ASCRUN_SITE)                 \
    {                                                                                                              \
        const UnaryRepeatParams strides;                                                                           \
        ASCRUN_RUN_WITH_SCALAR(name, count);                                                                       \
    }                                                                                                              \
    template <typename T = BinaryDefaultType, bool isSetMask = true,                                               \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>              \
    void name(const LocalTensor<D>& dst, const A& src0, const B& src1, ascrun::Mask mask, uint8_t repeats,         \
              const UnaryRepeatParams& strides, ASCRUN_SITE)                                                       \
    {                                                                                                              \
        ASCRUN_RUN_WITH_SCALAR(name, mask, repeats);                                                               \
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
    template <typename T = BinaryDefaultType, bool isSetMask = true, typename D, typename Number>                  \
    void name(const LocalTensor<D>& dst, const Number& scalar, int32_t count, ASCRUN_SITE)                         \
    {                                                                                                              \
        const D value = ascrun::ScalarOf<T, D>(scalar);                                                            \
        ASCRUN_RUN(name, ascrun::Tensor(dst), ascrun::Scalar(value), ascrun::Scalar(value), count);                \
    }                                                                                                              \
    template <typename T = BinaryDefaultType, bool isSetMask = true, typename D, typename Number>                  \
    void name(const LocalTensor<D>& dst, const Number& scalar, ascrun::Mask mask, uint8_t repeats,                 \
              uint16_t blockStride, uint8_t repeatStride, ASCRUN_SITE)                                             \
    {                                                                                                              \
        const D value = ascrun::ScalarOf<T, D>(scalar);                                                            \
        ASCRUN_RUN(name, ascrun::Tensor(dst, blockStride, repeatStride), ascrun::Scalar(value),                    \
                   ascrun::Scalar(value), mask, repeats);                                                          \
    }

#define ASCRUN_API_OF_ROW(form, name, ...) ASCRUN_FORM_##form(name)

namespace AscendC {

ASCRUN_ELEMENTWISE_OPERATIONS(ASCRUN_API_OF_ROW)

#if __NPU_ARCH__ == 3510
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, ASCRUN_SITE)
{
    Duplicate(dst, *static_cast<const T*>(ascrun::FirstElement(src.Place(), sizeof(T), site)), count, site);
}
#endif

template <typename T = BinaryDefaultType, typename D, typename Number>
void CreateVecIndex(const LocalTensor<D>& dst, const Number& first, uint32_t count, ASCRUN_SITE)
{
    ascrun::CountUp(ascrun::Tensor(dst), ascrun::Scalar(ascrun::ScalarOf<T, D>(first)), ascrun::Extent(count), site);
}

template <typename T = BinaryDefaultType, typename D, typename Number>
void CreateVecIndex(const LocalTensor<D>& dst, const Number& first, ascrun::Mask mask, uint8_t repeats,
                    uint16_t blockStride, uint8_t repeatStride, ASCRUN_SITE)
{
    ascrun::CountUp(ascrun::Tensor(dst, blockStride, repeatStride), ascrun::Scalar(ascrun::ScalarOf<T, D>(first)),
                    {mask, repeats, true}, site);
}

} // namespace AscendC

#undef ASCRUN_API_OF_ROW
#undef ASCRUN_FORM_FILL
#undef ASCRUN_FORM_UNARY
#undef ASCRUN_FORM_SCALAR
#undef ASCRUN_RUN_WITH_SCALAR
#undef ASCRUN_FORM_SHIFT
#undef ASCRUN_FORM_NUMBER
#undef ASCRUN_FORM_SCALED
#undef ASCRUN_FORM_WIDENING
#undef ASCRUN_FORM_BINARY
#undef ASCRUN_TENSOR_AND_NUMBER
#undef ASCRUN_TWO_TENSORS
#undef ASCRUN_RUN
