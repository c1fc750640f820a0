// The 16-bit floating-point types. They use plain arithmetic only, so they are constexpr and need no _Float16.
#pragma once

#include <cstdint>
#include <type_traits>

// A namespace of their own keeps the runtime's names out of the lookup of calls that pass a half.
namespace ascrun::floats {

template <int ExponentBits>
class SmallFloat {
public:
    static constexpr int MANTISSA_BITS = 15 - ExponentBits;
    static constexpr int MAX_EXPONENT = (1 << (ExponentBits - 1)) - 1;
    static constexpr int MIN_EXPONENT = 1 - MAX_EXPONENT;

    SmallFloat() = default;
    constexpr SmallFloat(double value) : bits_(Encode(value)) {}

    constexpr operator float() const
    {
        const int field = (bits_ & INFINITE) >> MANTISSA_BITS;
        const int mantissa = bits_ & (ONE - 1);
        double magnitude = 0;
        if ((bits_ & INFINITE) == INFINITE) {
            magnitude = mantissa != 0 ? __builtin_nan("") : __builtin_inf();
        } else if (field == 0) {
            magnitude = mantissa * PowerOfTwo(MIN_EXPONENT - MANTISSA_BITS);
        } else {
            magnitude = (ONE + mantissa) * PowerOfTwo(field - MAX_EXPONENT - MANTISSA_BITS);
        }
        return static_cast<float>((bits_ & SIGN) != 0 ? -magnitude : magnitude);
    }

    constexpr SmallFloat operator-() const
    {
        SmallFloat negated = *this;
        negated.bits_ ^= SIGN;
        return negated;
    }

    constexpr SmallFloat& operator+=(double other) { return *this = static_cast<float>(*this) + other; }
    constexpr SmallFloat& operator-=(double other) { return *this = static_cast<float>(*this) - other; }
    constexpr SmallFloat& operator*=(double other) { return *this = static_cast<float>(*this) * other; }
    constexpr SmallFloat& operator/=(double other) { return *this = static_cast<float>(*this) / other; }

private:
    static constexpr int SIGN = 0x8000;
    static constexpr int ONE = 1 << MANTISSA_BITS;
    static constexpr int INFINITE = SIGN - ONE;

    static constexpr double PowerOfTwo(int exponent)
    {
        double power = 1;
        int left = exponent < 0 ? -exponent : exponent;
        for (; left > 62; left -= 62) {
            power *= 0x1p62;
        }
        power *= static_cast<double>(int64_t{1} << left);
        return exponent < 0 ? 1 / power : power;
    }

    // Rounds to nearest, ties to even.
    static constexpr uint16_t Encode(double value)
    {
        if (value != value) {
            return INFINITE | ONE >> 1;
        }
        const int sign = __builtin_copysign(1.0, value) < 0 ? SIGN : 0;
        const double magnitude = sign != 0 ? -value : value;
        if (magnitude >= PowerOfTwo(MAX_EXPONENT + 1)) {
            return static_cast<uint16_t>(sign | INFINITE);
        }
        double scaled = magnitude * PowerOfTwo(MANTISSA_BITS - MIN_EXPONENT);
        int field = 0;
        for (; scaled >= 16.0 * ONE; field += 4) {
            scaled *= 0.0625;
        }
        for (; scaled >= 2.0 * ONE; ++field) {
            scaled *= 0.5;
        }
        int mantissa = static_cast<int>(scaled);
        const double rest = scaled - mantissa;
        mantissa += rest > 0.5 || (rest == 0.5 && mantissa % 2 != 0) ? 1 : 0;
        // The leading one, and a carry out of the mantissa, add themselves to the exponent field.
        return static_cast<uint16_t>(sign | ((field << MANTISSA_BITS) + mantissa));
    }

    uint16_t bits_;
};

template <int E>
constexpr SmallFloat<E> operator+(SmallFloat<E> left, SmallFloat<E> right) { return left += right; }
template <int E>
constexpr SmallFloat<E> operator-(SmallFloat<E> left, SmallFloat<E> right) { return left -= right; }
template <int E>
constexpr SmallFloat<E> operator*(SmallFloat<E> left, SmallFloat<E> right) { return left *= right; }
template <int E>
constexpr SmallFloat<E> operator/(SmallFloat<E> left, SmallFloat<E> right) { return left /= right; }

// The built-in operators would give the same values, but bisheng could not tell them from those on a cast to float.
#define ASCRUN_MIXED_OPERATOR(op)                                                                                      \
    template <int E, typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>                                 \
    constexpr auto operator op(SmallFloat<E> left, T right) { return static_cast<float>(left) op right; }              \
    template <int E, typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>                                 \
    constexpr auto operator op(T left, SmallFloat<E> right) { return left op static_cast<float>(right); }
#define ASCRUN_COMPARISON(op)                                                                                          \
    ASCRUN_MIXED_OPERATOR(op)                                                                                          \
    template <int E>                                                                                                   \
    constexpr bool operator op(SmallFloat<E> left, SmallFloat<E> right) { return static_cast<float>(left) op right; }

ASCRUN_MIXED_OPERATOR(+) ASCRUN_MIXED_OPERATOR(-) ASCRUN_MIXED_OPERATOR(*) ASCRUN_MIXED_OPERATOR(/)
ASCRUN_COMPARISON(<) ASCRUN_COMPARISON(<=) ASCRUN_COMPARISON(>) ASCRUN_COMPARISON(>=)
ASCRUN_COMPARISON(==) ASCRUN_COMPARISON(!=)

#undef ASCRUN_COMPARISON
#undef ASCRUN_MIXED_OPERATOR

} // namespace ascrun::floats

namespace ascrun {

using floats::SmallFloat;

template <typename T>
constexpr bool IS_SMALL_FLOAT = std::is_same_v<T, SmallFloat<5>> || std::is_same_v<T, SmallFloat<8>>;

} // namespace ascrun
