#include "numbers.h"

namespace ascrun {
namespace {

template <typename To, typename From>
To BitCast(From from)
{
    To to;
    std::memcpy(static_cast<void*>(&to), &from, sizeof(to));
    return to;
}

template <typename Visitor>
void WithElementType(Type type, Visitor visit)
{
    switch (type) {
        case Type::I8: return visit(int8_t{});
        case Type::U8: return visit(uint8_t{});
        case Type::I16: return visit(int16_t{});
        case Type::U16: return visit(uint16_t{});
        case Type::I32: return visit(int32_t{});
        case Type::U32: return visit(uint32_t{});
        case Type::I64: return visit(int64_t{});
        case Type::U64: return visit(uint64_t{});
        case Type::F16: return visit(half{});
        case Type::BF16: return visit(bfloat16_t{});
        case Type::F32: return visit(float{});
        case Type::F64: return visit(double{});
        case Type::I4: Unsupported("int4b_t");
    }
}

// The conversions of SmallFloat are constexpr, and too slow for whole tensors. These give the same values.
template <int ExponentBits>
const float* ValuesOfAll()
{
    static const std::vector<float>& values = *new std::vector<float>([] {
        std::vector<float> all(1 << 16);
        for (uint32_t index = 0; index < all.size(); ++index) {
            all[index] = BitCast<SmallFloat<ExponentBits>>(static_cast<uint16_t>(index));
        }
        return all;
    }());
    return values.data();
}

template <int ExponentBits, typename Wide>
void LoadSmall(const SmallFloat<ExponentBits>* elements, int64_t count, Wide* values)
{
    const float* all = ValuesOfAll<ExponentBits>();
    for (int64_t index = 0; index < count; ++index) {
        values[index] = all[BitCast<uint16_t>(elements[index])];
    }
}

template <typename Small>
Small Narrow(double value)
{
    constexpr int dropped = 52 - Small::MANTISSA_BITS;
    constexpr uint64_t smallestNormal = uint64_t{1023 + Small::MIN_EXPONENT} << 52;
    constexpr uint64_t firstInfinite = uint64_t{1023 + Small::MAX_EXPONENT + 1} << 52;
    const auto bits = BitCast<uint64_t>(value);
    const uint64_t magnitude = bits << 1 >> 1;
    const uint64_t sign = bits >> 63 << 15;
    if (magnitude < smallestNormal || magnitude >= firstInfinite) {
        return magnitude == 0 ? BitCast<Small>(static_cast<uint16_t>(sign)) : Small(value);
    }
    const uint64_t rounded = magnitude + (uint64_t{1} << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    const uint64_t rebiased = rounded - smallestNormal + (uint64_t{1} << 52);
    return BitCast<Small>(static_cast<uint16_t>(sign | rebiased >> dropped));
}

} // namespace

uint64_t WrapToWord(long double value)
{
    const long double magnitude = std::isfinite(value) ? std::fmod(std::fabs(value), 0x1p64L) : 0;
    return value < 0 ? 0 - static_cast<uint64_t>(magnitude) : static_cast<uint64_t>(magnitude);
}

void SetSaturating(bool saturates, Site site) { RequireCore("SetOverflow", site).registers.saturates = saturates; }

uint32_t SizeOf(Type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1};
    return sizes[static_cast<int>(type)];
}

const char* NameOf(Type type)
{
    static const char* const names[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",   "int32_t", "uint32_t",
                                        "int64_t", "uint64_t", "half",    "bfloat16_t", "float",   "double",
                                        "int4b_t"};
    return names[static_cast<int>(type)];
}

// Integers are computed on only as integers, so the conversions from floating point to them are never compiled.
template <typename Wide>
void Load(Type type, const void* elements, int64_t count, Wide* values)
{
    WithElementType(type, [=](auto sample) {
        using T = decltype(sample);
        if constexpr (IS_SMALL_FLOAT<T> && !std::is_integral_v<Wide>) {
            LoadSmall(static_cast<const T*>(elements), count, values);
        } else if constexpr (std::is_integral_v<T> || !std::is_integral_v<Wide>) {
            for (int64_t index = 0; index < count; ++index) {
                values[index] = static_cast<Wide>(static_cast<const T*>(elements)[index]);
            }
        }
    });
}

template <typename Wide>
void Store(Type type, const Wide* values, int64_t count, void* elements)
{
    WithElementType(type, [=](auto sample) {
        using T = decltype(sample);
        if constexpr (std::is_integral_v<T> && std::is_same_v<Wide, long double>) {
            for (int64_t index = 0; index < count; ++index) {
                static_cast<T*>(elements)[index] = static_cast<T>(WrapToWord(values[index]));
            }
        } else if constexpr (IS_SMALL_FLOAT<T> && !std::is_integral_v<Wide>) {
            T* stored = static_cast<T*>(elements);
            std::transform(values, values + count, stored, [](double value) { return Narrow<T>(value); });
            if (RunningCore()->registers.saturates &&
                !std::all_of(stored, stored + count, [](float value) { return std::isfinite(value); })) {
                Unsupported("an overflow or NaN after SetOverflow(1)");
            }
        } else if constexpr (std::is_integral_v<T> || !std::is_integral_v<Wide>) {
            for (int64_t index = 0; index < count; ++index) {
                static_cast<T*>(elements)[index] = static_cast<T>(values[index]);
            }
        }
    });
}

template void Load(Type, const void*, int64_t, double*);
template void Load(Type, const void*, int64_t, long double*);
template void Load(Type, const void*, int64_t, int64_t*);
template void Load(Type, const void*, int64_t, uint64_t*);
template void Store(Type, const double*, int64_t, void*);
template void Store(Type, const long double*, int64_t, void*);
template void Store(Type, const int64_t*, int64_t, void*);
template void Store(Type, const uint64_t*, int64_t, void*);

} // namespace ascrun
