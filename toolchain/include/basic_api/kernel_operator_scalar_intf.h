// Arithmetic on scalars, and the kernel side's part of the standard library.
#pragma once

#include "ascrun/builtins.h"

// bisheng has these built in. With a pack they yield to std::min and to a program's own.
namespace ascrun::builtin {

template <typename... T>
using OfTwoNumbers = std::enable_if_t<sizeof...(T) == 2 && (std::is_arithmetic_v<T> && ...), std::common_type_t<T...>>;

template <typename... T>
constexpr OfTwoNumbers<T...>(min)(T... values) { return (std::min<OfTwoNumbers<T...>>)(values...); }
template <typename... T>
constexpr OfTwoNumbers<T...>(max)(T... values) { return (std::max<OfTwoNumbers<T...>>)(values...); }

} // namespace ascrun::builtin

using namespace ascrun::builtin;

namespace AscendC {

template <int bit>
int64_t GetBitCount(uint64_t value)
{
    static_assert(bit == 0 || bit == 1);
    return __builtin_popcountll(bit != 0 ? value : ~value);
}

// The position of the lowest such bit, or -1.
template <int bit>
int64_t GetSFFValue(uint64_t value)
{
    static_assert(bit == 0 || bit == 1);
    return __builtin_ffsll(bit != 0 ? value : ~value) - 1;
}

inline int64_t CountLeadingZero(uint64_t value) { return clz(value); }

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) { return GetBitCount<bit>(value); }
template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) { return GetSFFValue<bit>(value); }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return clz(value); }

constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) { return (value + divisor - 1) / divisor; }
constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) { return DivCeil(value, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t divisor)
{
    return divisor == 0 ? 0 : (value + divisor - 1) / divisor;
}

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;
template <bool condition, typename A, typename B>
using Conditional = std::conditional<condition, A, B>;
template <typename T>
using PrimT = T;

template <typename T, typename... Types>
constexpr bool SupportType() { return (std::is_same_v<T, Types> || ...); }

namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if, std::enable_if_t;
using std::declval, std::forward, std::max, std::min, std::move, std::swap;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::index_sequence, std::make_index_sequence, std::tuple_size_v;
using std::is_array, std::is_array_v, std::is_const, std::is_const_v, std::is_integral, std::is_integral_v;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same, std::is_same_v;
using std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_void, std::is_void_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t;

template <typename T>
inline constexpr bool is_floating_point_v = std::is_floating_point_v<T> || std::is_same_v<std::remove_cv_t<T>, half>;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

} // namespace Std
} // namespace AscendC
