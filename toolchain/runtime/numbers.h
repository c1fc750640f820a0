// Element types at run time. Instructions compute in double or a 64-bit integer, and round when they store.
#pragma once

#include "core.h"

namespace ascrun {

// Sets of element types, for the tables of what each arch supports.
namespace types {

using Set = uint32_t;

constexpr Set Of(Type type) { return Set{1} << static_cast<int>(type); }

constexpr Set I8 = Of(Type::I8), U8 = Of(Type::U8), I16 = Of(Type::I16), U16 = Of(Type::U16);
constexpr Set I32 = Of(Type::I32), U32 = Of(Type::U32), I64 = Of(Type::I64), U64 = Of(Type::U64);
constexpr Set F16 = Of(Type::F16), BF16 = Of(Type::BF16), F32 = Of(Type::F32), F64 = Of(Type::F64);
constexpr Set I4 = Of(Type::I4);
constexpr Set B8 = I8 | U8, B16 = I16 | U16, B32 = I32 | U32, B64 = I64 | U64;
constexpr Set INTEGERS = B8 | B16 | B32 | B64;
constexpr Set REALS = F16 | F32;
// What an instruction that only moves elements takes.
constexpr Set MOVABLE_ON_2201 = REALS | BF16 | B16 | B32, MOVABLE_ON_3510 = REALS | BF16 | INTEGERS;

} // namespace types

constexpr bool IsInteger(Type type) { return (types::Of(type) & types::INTEGERS) != 0; }
constexpr bool IsUnsigned(Type type) { return IsInteger(type) && static_cast<int>(type) % 2 != 0; }

template <typename Function>
Function ForWideType(Type type, Function onDouble, Function onSigned, Function onUnsigned)
{
    return !IsInteger(type) ? onDouble : IsUnsigned(type) ? onUnsigned : onSigned;
}

uint32_t SizeOf(Type type);
const char* NameOf(Type type);
void RequireType(const char* name, Type type, types::Set on2201, types::Set on3510, Site site);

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
