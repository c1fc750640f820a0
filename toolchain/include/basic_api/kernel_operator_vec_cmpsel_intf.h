// Compare and Select. A comparison gives one bit for each element, the first in the lowest bit.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
} // namespace AscendC

namespace ascrun {

// The element type of a tensor of bits says nothing to the chip, but CANN's cpu mode allows only some.
enum class Bits { COMPARED, COMPARED_WITH_SCALAR, CHOOSING };
void CheckBits(const char* name, Bits use, Type type, Site site);

// A source of Select that is a number has the element type. dav-3510 converts it.
template <typename Named, typename Element, typename First, typename Second>
void CheckChoices([[maybe_unused]] const Second& second)
{
#if __NPU_ARCH__ != 3510
    static_assert(IS_TENSOR<First>, "before dav-3510 the first source of Select is a tensor");
    if constexpr (!IS_TENSOR<Second>) {
        ScalarOf<Named, Element>(second);
    }
#endif
}

// Without `dst`, the bits go to the core's register.
void CompareLanes(const Local* dst, const Operand& a, const Operand& b, AscendC::CMPMODE mode, const Extent& extent,
                  Site site);
void StoreCompareBits(const Local& dst, Site site);
void SelectLanes(const Operand& dst, const Local& bits, const Operand& a, const Operand& b, AscendC::SELMODE mode,
                 const Extent& extent, Site site);

} // namespace ascrun

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, ASCRUN_SITE)
{
    ascrun::CheckBits("Compare", ascrun::Bits::COMPARED, ascrun::TypeOf<U>(), site);
    ascrun::CompareLanes(&dst.Place(), ascrun::Tensor(src0), ascrun::Tensor(src1), mode, ascrun::Extent(count), site);
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             ascrun::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, ASCRUN_SITE)
{
    ascrun::CheckBits("Compare", ascrun::Bits::COMPARED, ascrun::TypeOf<U>(), site);
    ascrun::CompareLanes(&dst.Place(), ascrun::Tensor(src0, strides.src0BlkStride, strides.src0RepStride),
                         ascrun::Tensor(src1, strides.src1BlkStride, strides.src1RepStride), mode,
                         {mask, repeats, isSetMask}, site);
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, ascrun::Mask mask,
             const BinaryRepeatParams& strides, ASCRUN_SITE)
{
    ascrun::CompareLanes(nullptr, ascrun::Tensor(src0, strides.src0BlkStride),
                         ascrun::Tensor(src1, strides.src1BlkStride), mode, {mask, 1, isSetMask}, site);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, ASCRUN_SITE) { ascrun::StoreCompareBits(dst.Place(), site); }

#define ASCRUN_COMPARE_WITH_SCALAR(extent)                                                                         \
    using Element = typename std::conditional_t<ascrun::IS_TENSOR<A>, A, B>::PrimType;                             \
    const int side = ascrun::ScalarSide<T, A, B, config>(src1);                                                    \
    ascrun::CheckBits("Compares", ascrun::Bits::COMPARED_WITH_SCALAR, ascrun::TypeOf<D>(), site);                  \
    ascrun::CompareLanes(                                                                                          \
        &dst.Place(), ascrun::Source<Element>(src0, side == 0, strides.srcBlkStride, strides.srcRepStride, site),  \
        ascrun::Source<Element>(src1, side == 1, strides.srcBlkStride, strides.srcRepStride, site), mode, extent, site)

#define ASCRUN_COMPARES(name)                                                                                      \
    template <typename T = BinaryDefaultType, typename U = BinaryDefaultType, bool isSetMask = true,               \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>              \
    void name(const LocalTensor<D>& dst, const A& src0, const B& src1, CMPMODE mode, uint32_t count, ASCRUN_SITE)  \
    {                                                                                                              \
        const UnaryRepeatParams strides;                                                                           \
        ASCRUN_COMPARE_WITH_SCALAR(ascrun::Extent(count));                                                         \
    }                                                                                                              \
    template <typename T = BinaryDefaultType, typename U = BinaryDefaultType, bool isSetMask = true,               \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>              \
    void name(const LocalTensor<D>& dst, const A& src0, const B& src1, CMPMODE mode, ascrun::Mask mask,            \
              uint8_t repeats, const UnaryRepeatParams& strides, ASCRUN_SITE)                                      \
    {                                                                                                              \
        ASCRUN_COMPARE_WITH_SCALAR(ascrun::Extent(mask, repeats, isSetMask));                                      \
    }

ASCRUN_COMPARES(Compares)
ASCRUN_COMPARES(CompareScalar)
#undef ASCRUN_COMPARES
#undef ASCRUN_COMPARE_WITH_SCALAR

template <typename T = BinaryDefaultType, typename U = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename Bits, typename A, typename B>
void Select(const LocalTensor<D>& dst, const LocalTensor<Bits>& bits, const A& src0, const B& src1, SELMODE mode,
            ascrun::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides, ASCRUN_SITE)
{
    ascrun::CheckChoices<T, D, A>(src1);
    ascrun::CheckBits("Select", ascrun::Bits::CHOOSING, ascrun::TypeOf<Bits>(), site);
    const bool hasScalar = mode == SELMODE::VSEL_TENSOR_SCALAR_MODE && ascrun::IS_TENSOR<A> && ascrun::IS_TENSOR<B>;
    const int side = hasScalar ? config.scalarTensorIndex : -1;
    ascrun::SelectLanes(ascrun::Tensor(dst, strides.dstBlkStride, strides.dstRepStride), bits.Place(),
                        ascrun::Source<D>(src0, side == 0, strides.src0BlkStride, strides.src0RepStride, site),
                        ascrun::Source<D>(src1, side == 1, strides.src1BlkStride, strides.src1RepStride, site), mode,
                        {mask, repeats, isSetMask}, site);
}

template <typename T = BinaryDefaultType, typename U = BinaryDefaultType,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename Bits, typename A, typename B>
void Select(const LocalTensor<D>& dst, const LocalTensor<Bits>& bits, const A& src0, const B& src1, SELMODE mode,
            uint32_t count, ASCRUN_SITE)
{
    ascrun::CheckChoices<T, D, A>(src1);
    ascrun::CheckBits("Select", ascrun::Bits::CHOOSING, ascrun::TypeOf<Bits>(), site);
    const bool hasScalar = mode == SELMODE::VSEL_TENSOR_SCALAR_MODE && ascrun::IS_TENSOR<A> && ascrun::IS_TENSOR<B>;
    const int side = hasScalar ? config.scalarTensorIndex : -1;
    ascrun::SelectLanes(ascrun::Tensor(dst), bits.Place(), ascrun::Source<D>(src0, side == 0, 1, 8, site),
                        ascrun::Source<D>(src1, side == 1, 1, 8, site), mode, ascrun::Extent(count), site);
}

} // namespace AscendC
