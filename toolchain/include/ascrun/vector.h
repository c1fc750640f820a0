// How a vector instruction is described to the runtime library.
#pragma once

#include <cstdint>

#include "basic_api/kernel_tensor.h"

namespace AscendC {

constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

// Says which source is the scalar when both are tensors.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {};
struct BinaryDefaultType {};

struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock), src0BlkStride(src0Block), src1BlkStride(src1Block), dstRepStride(dstRepeat),
          src0RepStride(src0Repeat), src1RepStride(src1Repeat) {}

    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
};

} // namespace AscendC

namespace ascrun {

// The lanes of one repeat that take part: the first so many, or those whose bits are set in two words.
struct Mask {
    // As in CANN, a literal 0 is ambiguous.
    Mask(uint64_t count) : count(static_cast<int64_t>(count)) {}
    Mask(const uint64_t* bits) : bits(bits) {}

    int64_t count = 0;
    const uint64_t* bits = nullptr;
};

// The reductions take the number as an int.
struct IntMask : Mask {
    IntMask(int32_t count) : Mask(static_cast<uint64_t>(count)) {}
    IntMask(const uint64_t* bits) : Mask(bits) {}
};

// The elements that an instruction works on: the first `count`, or `repeats` times the lanes of a mask. Without
// `setsMask`, the mask is the one that SetVectorMask left.
struct Extent {
    explicit Extent(int64_t count, bool setsMask = true) : mask(static_cast<uint64_t>(count)), setsMask(setsMask) {}
    Extent(Mask mask, int64_t repeats, bool setsMask)
        : mask(mask), repeats(repeats), isCount(false), setsMask(setsMask) {}

    Mask mask;
    int64_t repeats = 1;
    bool isCount = true;
    bool setsMask;
};

// A tensor with its strides, in blocks, or a scalar that every lane sees. A null one stands for an operand left out.
struct Operand {
    Operand() = default;
    Operand(Type type, const Local& place, uint32_t blockStride, uint32_t repeatStride, const void* scalar)
        : isNull(false), type(type), place(place), blockStride(blockStride), repeatStride(repeatStride),
          scalar(scalar) {}

    bool isNull = true;
    Type type = Type::U8;
    Local place;
    uint32_t blockStride = 0;
    uint32_t repeatStride = 0;
    const void* scalar = nullptr;
};

template <typename T>
Operand Tensor(const AscendC::LocalTensor<T>& tensor, uint32_t blockStride = 1, uint32_t repeatStride = 8)
{
    return {TypeOf<T>(), tensor.Place(), blockStride, repeatStride, nullptr};
}

template <typename T>
Operand Scalar(const T& value) { return {TypeOf<T>(), {}, 0, 0, &value}; }

// The sharedTmpBuffer of a high-level call, or none.
struct Scratch {
    Scratch() = default;
    template <typename T>
    Scratch(const AscendC::LocalTensor<T>& tensor) : place(tensor.Place()), bytes(tensor.GetLength()) {}

    Local place;
    int64_t bytes = 0;
};

template <typename T>
inline constexpr bool IS_TENSOR = false;
template <typename T>
inline constexpr bool IS_TENSOR<AscendC::LocalTensor<T>> = true;

// A source of element type T that was given as a tensor, as a number, or as a tensor to take one number from.
template <typename T>
class Source {
public:
    template <typename Given>
    Source(const Given& given, bool isScalar, uint32_t blockStride, uint32_t repeatStride, Site site)
    {
        if constexpr (!IS_TENSOR<Given>) {
            value_ = static_cast<T>(given);
        } else if (isScalar) {
            value_ = *static_cast<const T*>(FirstElement(Tensor<T>(given).place, sizeof(T), site));
        } else {
            operand_ = Tensor<T>(given, blockStride, repeatStride);
        }
    }
    template <typename Given>
    Source(const Given& given, Site site) : Source(given, false, 1, 8, site) {}
    Source(const Source&) = delete;

    operator const Operand&() const { return operand_; }

private:
    T value_ = {};
    Operand operand_ = Scalar(value_);
};

// CANN deduces one type from the tensor and the scalar, unless the call names it.
template <typename Named, typename Element, typename Given>
Element ScalarOf(const Given& given)
{
    constexpr bool isNamed = !std::is_same_v<Named, AscendC::BinaryDefaultType>;
    static_assert(isNamed || std::is_same_v<Given, Element>,
                  "the scalar must have the tensor's element type; write it as one, such as 2.0f or half(2)");
    static_assert(!isNamed || std::is_same_v<Named, Element>, "the call names another type than the tensor has");
    return static_cast<Element>(given);
}

// Which of two sources is the scalar. Only dav-3510 has it anywhere but in a second source that is a number.
template <typename Named, typename First, typename Second, const AscendC::BinaryConfig& config>
int ScalarSide([[maybe_unused]] const Second& second)
{
    static_assert(IS_TENSOR<First> || IS_TENSOR<Second>, "one of the sources must be a tensor");
#if __NPU_ARCH__ != 3510
    static_assert(!IS_TENSOR<Second>, "before dav-3510 the second source of this call is a number");
    if constexpr (!IS_TENSOR<Second>) {
        ScalarOf<Named, typename First::PrimType>(second);
    }
#endif
    return !IS_TENSOR<First> ? 0 : !IS_TENSOR<Second> ? 1 : config.scalarTensorIndex;
}

} // namespace ascrun
