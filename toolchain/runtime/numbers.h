// Element types at run time. Instructions compute in double or a 64-bit integer, and round when they store.
#pragma once

#include "element_types.h"

namespace ascrun {

constexpr bool IsInteger(Type type) { return (types::Of(type) & types::INTEGERS) != 0; }
constexpr bool IsUnsigned(Type type) { return IsInteger(type) && static_cast<int>(type) % 2 != 0; }

template <typename Function>
Function ForWideType(Type type, Function onDouble, Function onSigned, Function onUnsigned)
{
    return !IsInteger(type) ? onDouble : IsUnsigned(type) ? onUnsigned : onSigned;
}

uint32_t SizeOf(Type type);
const char* NameOf(Type type);

// Defined for double, long double, int64_t and uint64_t. Store rounds to nearest even, and integers wrap.
template <typename Wide>
void Load(Type type, const void* elements, int64_t count, Wide* values);
template <typename Wide>
void Store(Type type, const Wide* values, int64_t count, void* elements);

// The low 64 bits of the whole part.
uint64_t WrapToWord(long double value);

// Copies elements, or combines them with those that are there.
void StoreToGlobal(Atomic operation, Type type, uint8_t* dst, const uint8_t* src, int64_t bytes);

// A NaN on either side is the result.
inline double Larger(double a, double b) { return a != a || a > b ? a : b; }
inline double Smaller(double a, double b) { return a != a || a < b ? a : b; }

} // namespace ascrun
