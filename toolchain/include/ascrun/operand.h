// Tensors as the runtime library sees them: without their C++ element type, so that it is compiled once.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascrun/half.h"
#include "ascrun/site.h"

namespace ascrun {

constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t REPEAT_BYTES = 256;

enum class Type : uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, I4 };

// What a copy to global memory does with the value that is there.
enum class Atomic : uint8_t { NONE, ADD, MAX, MIN };

template <typename T>
constexpr Type TypeOf()
{
    static_assert(std::is_arithmetic_v<T> || IS_SMALL_FLOAT<T>, "vector instructions need a numeric element type");
    if constexpr (IS_SMALL_FLOAT<T>) {
        return std::is_same_v<T, SmallFloat<5>> ? Type::F16 : Type::BF16;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? Type::F32 : Type::F64;
    } else {
        const int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
        return static_cast<Type>(2 * width + (std::is_signed_v<T> ? 0 : 1));
    }
}

// Keeps a parameter out of template argument deduction.
template <typename T>
using Exactly = typename std::enable_if<true, T>::type;

// A place in the Unified Buffer, with the bounds of the buffer that it was taken from.
struct Local {
    int64_t address = 0;
    int64_t begin = 0;
    int64_t end = -1;

    bool IsSet() const { return end >= 0; }
};

// A place in global memory, with the pointer given to SetGlobalBuffer and the end that it declared, or 0.
struct Global {
    uintptr_t address = 0;
    uintptr_t base = 0;
    uintptr_t declaredEnd = 0;
};

// A buffer of the UB, rounded up to whole blocks, after a check that the chip has room for it.
Local PlaceInUb(const char* name, uint64_t address, uint64_t bytes, Site site);

// A tensor may be smaller than its buffer. The chip does not know its size, and CANN's cpu mode checks it.
void CheckTensorBytes(const char* name, uint64_t address, uint64_t bytes, Site site);
int64_t EndOfTensor(int64_t address, uint64_t bytes, int64_t endOfBuffer);
void OffsetPastEnd(uint64_t offset, uint64_t size, Site site);

// Two would hand out the same bytes.
void NoteAllocator(bool exists, Site site);

// A fault, but in an operator's kernel a warning.
void BreakCpuModeRule(const char* message, Site site);

uint8_t* UbPointer(const Local& local, Site site);

// The checked address of one element, for the scalar unit.
void* Element(const char* name, const Local& tensor, uint64_t index, uint32_t bytes, bool write, Site site);
void* Element(const char* name, const Global& tensor, uint64_t index, uint32_t bytes, bool write, Site site);

// Checks an element of global memory that the scalar unit is about to reach without a tensor.
void TouchThroughPointer(const char* name, const void* element, uint32_t bytes, bool write, bool atomic, Site site);

// A tensor's first element, which a vector instruction takes as its scalar.
const void* FirstElement(const Local& tensor, uint32_t bytes, Site site);

} // namespace ascrun
