// The fields of a class made by BEGIN_TILING_DATA_DEF. Like all headers of an operator's host code, this is C++11 and
// holds no std::string: projects choose their own standard and string ABI.
#pragma once

#include <cstddef>
#include <type_traits>

namespace ascrun {
namespace op {

struct TilingLayout;
using LayoutFunction = const TilingLayout& (*)();

struct TilingField {
    const char* name;
    const char* spelledType;
    char number;  // 'b', 'f', 'i' or 'u' for a number or an enum, and 0 otherwise.
    size_t elementBytes;
    size_t count;  // 0 unless it is an array.
    size_t offset;
    LayoutFunction nested;
};

struct TilingLayout {
    const char* name;
    const char* file;
    size_t bytes;
    const TilingField* fields;
    size_t fieldCount;
};

template <int Index>
struct FieldIndex {};

template <typename T>
void ListFields(FieldIndex<-1>, TilingField*) {}

template <typename T, int Index>
void ListFields(FieldIndex<Index> index, TilingField* fields)
{
    T::AscrunField(index, fields + Index);
    ListFields<T>(FieldIndex<Index - 1>(), fields);
}

// Hidden, because two libraries in one process may each have their own class of the same name.
template <typename T>
__attribute__((visibility("hidden"))) const TilingLayout& LayoutOf()
{
    static TilingField fields[T::ASCRUN_FIELDS + 1];
    static const TilingLayout layout = {T::AscrunName(), T::AscrunFile(), sizeof(T), fields, T::ASCRUN_FIELDS};
    ListFields<T>(FieldIndex<T::ASCRUN_FIELDS - 1>(), fields);
    return layout;
}

template <typename T>
LayoutFunction NestedLayout(decltype(T::AscrunName())) { return LayoutOf<T>; }

template <typename T>
LayoutFunction NestedLayout(...) { return nullptr; }

template <typename T>
TilingField DescribeField(const char* name, const char* spelledType, size_t count, size_t offset)
{
    using Number = typename std::conditional<std::is_enum<T>::value, std::underlying_type<T>,
                                             std::remove_cv<T>>::type::type;
    const char number = std::is_same<Number, bool>::value       ? 'b'
                        : std::is_floating_point<Number>::value ? 'f'
                        : std::is_signed<Number>::value         ? 'i'
                        : std::is_unsigned<Number>::value       ? 'u'
                                                                : '\0';
    return {name, spelledType, number, sizeof(T), count, offset, NestedLayout<T>(nullptr)};
}

// Weak, since a program that launches its kernels itself uses the macros without the AclNN library.
extern "C" __attribute__((weak)) void AscrunRegisterTiling(const char* operatorType, LayoutFunction layout);

inline bool RegisterTiling(const char* operatorType, LayoutFunction layout)
{
    if (AscrunRegisterTiling != nullptr) {
        AscrunRegisterTiling(operatorType, layout);
    }
    return true;
}

} // namespace op
} // namespace ascrun
