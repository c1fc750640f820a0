// How a vector instruction is described to the runtime library.
#pragma once

#include <cstdint>

#include "basic_api/kernel_tensor.h"

namespace AscendC {

constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;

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
    template <typename Count, std::enable_if_t<std::is_integral_v<Count> || std::is_enum_v<Count>, int> = 0>
    Mask(Count count) : count(static_cast<int64_t>(count)) {}
    Mask(const uint64_t* bits) : bits(bits) {}

    int64_t count = 0;
    const uint64_t* bits = nullptr;
};

// The elements that an instruction works on: the first `count`, or `repeats` times the lanes of a mask.
struct Extent {
    explicit Extent(int64_t count) : mask(count) {}
    Extent(Mask mask, int64_t repeats) : mask(mask), repeats(repeats), isCount(false) {}

    Mask mask;
    int64_t repeats = 0;
    bool isCount = true;
};

// A tensor with its strides, in blocks, or a scalar that every lane sees.
struct Operand {
    Type type;
    Local place;
    uint32_t blockStride;
    uint32_t repeatStride;
    const void* scalar;
};

template <typename T>
Operand Tensor(const AscendC::LocalTensor<T>& tensor, uint32_t blockStride = 1, uint32_t repeatStride = 8)
{
    return {TypeOf<T>(), tensor.Place(), blockStride, repeatStride, nullptr};
}

template <typename T>
Operand Scalar(const T& value) { return {TypeOf<T>(), {}, 0, 0, &value}; }

} // namespace ascrun

#define ASCRUN_REQUIRE_OWN_MASK(isSetMask) \
    static_assert(isSetMask, "isSetMask = false needs real CANN: the bundled toolchain has no SetVectorMask")
