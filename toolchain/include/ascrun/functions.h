// The table of high-level functions of each element, which both the API and the runtime library expand. A row holds the
// form, the name, the source's types on dav-2201 and on dav-3510, and the result for the sources `a`, `b` and `c`.
// Deployed kernels know a function by its position. Its other rules are in runtime/high_level_rules.cpp.
#pragma once

#include "ascrun/high_level.h"

#define ASCRUN_FUNCTIONS(ROW)                                                            \
    ROW(ONE, Acos, REALS, REALS, std::acos(a))                                           \
    ROW(ONE, Acosh, REALS, REALS, std::acosh(a))                                         \
    ROW(ONE, Asin, REALS, REALS, std::asin(a))                                           \
    ROW(ONE, Asinh, REALS, REALS, std::asinh(a))                                         \
    ROW(ONE, Atan, REALS, REALS, std::atan(a))                                           \
    ROW(ONE, Atanh, REALS, REALS, std::atanh(a))                                         \
    ROW(ONE, Cos, REALS, REALS, std::cos(a))                                             \
    ROW(ONE, Cosh, REALS, REALS, std::cosh(a))                                           \
    ROW(ONE, Sin, REALS, REALS, std::sin(a))                                             \
    ROW(ONE, Sinh, REALS, REALS, std::sinh(a))                                           \
    ROW(ONE, Tan, REALS, REALS, std::tan(a))                                             \
    ROW(ONE, Tanh, REALS, REALS, std::tanh(a))                                           \
    ROW(ONE, Erf, REALS, REALS, std::erf(a))                                             \
    ROW(ONE, Erfc, REALS, REALS, std::erfc(a))                                           \
    ROW(COUNTED, Lgamma, REALS, REALS, std::lgamma(a))                                   \
    ROW(BARE, Log, REALS, REALS, std::log(a))                                            \
    ROW(ONE, Log2, REALS, REALS, std::log2(a))                                           \
    ROW(BARE, Log10, REALS, REALS, std::log10(a))                                        \
    ROW(COUNTED, Ceil, REALS, REALS, std::ceil(a))                                       \
    ROW(COUNTED, Floor, REALS, REALS, std::floor(a))                                     \
    ROW(COUNTED, Round, REALS, REALS, std::rint(a))                                      \
    ROW(ONE, Trunc, REALS, REALS, std::trunc(a))                                         \
    ROW(ONE, Frac, REALS, REALS, a - std::trunc(a))                                      \
    ROW(ONE, Sign, REALS, REALS | I64, (a > 0) - (a < 0))                                \
    ROW(ONE, Sigmoid, REALS, REALS, Logistic(a))                                         \
    ROW(OWN, Silu, REALS, REALS, a * Logistic(a))                                        \
    ROW(GELU, Gelu, REALS, REALS, TanhGelu(a))                                           \
    ROW(GELU, FasterGelu, REALS, REALS, a * Logistic(1.702L * a))                        \
    ROW(TWO, Fmod, REALS, REALS, std::fmod(a, b))                                        \
    ROW(TWO, Power, REALS | I32, REALS | BF16 | B8 | B16 | B32, Raise(a, b, isInteger))  \
    ROW(TWO, Xor, B16, B16, WrapToWord(a) ^ WrapToWord(b))                               \
    ROW(TWO, GeGLU, REALS, REALS, a * TanhGelu(b))                                       \
    ROW(TWO, Hypot, 0, REALS | BF16, std::hypot(a, b))                                   \
    ROW(BOUND, ClampMax, REALS, REALS, a > b ? b : a)                                    \
    ROW(BOUND, ClampMin, REALS, REALS, a < b ? b : a)                                    \
    ROW(OWN, Rint, 0, REALS, std::rint(a))                                               \
    ROW(TEST, IsNan, 0, REALS, std::isnan(a))                                            \
    ROW(TEST, IsInf, 0, REALS, std::isinf(a))                                            \
    ROW(OWN, LogicalNot, 0, REALS | BF16 | INTEGERS, a == 0)                             \
    ROW(OWN, BitwiseNot, 0, INTEGERS, ~WrapToWord(a))                                    \
    ROW(LOGIC, LogicalAnd, 0, REALS | BF16 | INTEGERS, a != 0 && b != 0)                 \
    ROW(LOGIC, LogicalOr, 0, REALS | BF16 | INTEGERS, a != 0 || b != 0)                  \
    ROW(LOGIC, LogicalXor, 0, REALS | BF16 | INTEGERS, (a != 0) != (b != 0))             \
    ROW(BITS, BitwiseAnd, 0, INTEGERS, WrapToWord(a) & WrapToWord(b))                    \
    ROW(BITS, BitwiseOr, 0, INTEGERS, WrapToWord(a) | WrapToWord(b))                     \
    ROW(BITS, BitwiseXor, 0, INTEGERS, WrapToWord(a) ^ WrapToWord(b))                    \
    ROW(OWN, IsFinite, 0, REALS | BF16, std::isfinite(a))                                \
    ROW(OWN, Exp, REALS, REALS, std::exp(a))                                             \
    ROW(OWN, Swish, REALS, REALS, a * Logistic(a * b))                                   \
    ROW(OWN, SwiGLU, REALS, REALS, a * b * Logistic(b * c))                              \
    ROW(OWN, Fma, REALS, REALS, a * b + c)                                               \
    ROW(OWN, Axpy, REALS, REALS, a * b + c)                                              \
    ROW(OWN, Clamp, 0, REALS | BF16 | INTEGERS, a > c || b > c ? c : a < b ? b : a)      \
    ROW(OWN, Where, 0, REALS | BF16 | INTEGERS, c != 0 ? a : b)

namespace ascrun {

#define ASCRUN_NAME_OF_ROW(form, name, ...) name,
enum class Function { ASCRUN_FUNCTIONS(ASCRUN_NAME_OF_ROW) };
#undef ASCRUN_NAME_OF_ROW

void MapElements(Function function, const Operand& dst, std::initializer_list<Operand> sources, int64_t count,
                 const Scratch& scratch, Site site);

} // namespace ascrun
