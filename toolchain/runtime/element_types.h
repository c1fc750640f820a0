// Which element types each arch takes.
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
constexpr Set ALL = ~Set{0};
// What an instruction that only moves elements takes.
constexpr Set MOVABLE_ON_2201 = REALS | BF16 | B16 | B32, MOVABLE_ON_3510 = REALS | BF16 | INTEGERS;

} // namespace types

void RequireType(const char* name, Type type, types::Set on2201, types::Set on3510, Site site);

// For a call that takes any type, or none, and that some archs lack.
void RequireCall(const char* name, Site site);

} // namespace ascrun
