// The table of element-wise instructions, which both the API and the runtime library expand. A row holds the form, the
// name, the element types on dav-2201 and on dav-3510, and the result for floating-point and for integer elements.
// `a` and `b` are the sources, and `d` is the old value of the destination.
#pragma once

#include "ascrun/vector.h"

#define ASCRUN_ELEMENTWISE_OPERATIONS(ROW)                                                                   \
    ROW(BINARY, Add, REALS | I16 | I32, REALS | BF16 | INTEGERS, a + b, Wrap(a) + Wrap(b))                   \
    ROW(BINARY, Sub, REALS | I16 | I32, REALS | BF16 | INTEGERS, a - b, Wrap(a) - Wrap(b))                   \
    ROW(BINARY, Mul, REALS | I16 | I32, REALS | BF16 | B16 | B32 | B64, a * b, Wrap(a) * Wrap(b))            \
    ROW(BINARY, Div, REALS, REALS | B16 | B32 | B64, a / b, Quotient(a, b))                                  \
    ROW(BINARY, Max, REALS | I16 | I32, REALS | BF16 | INTEGERS, Larger(a, b), a > b ? a : b)                \
    ROW(BINARY, Min, REALS | I16 | I32, REALS | BF16 | INTEGERS, Smaller(a, b), a < b ? a : b)               \
    ROW(BINARY, And, B16, INTEGERS, 0, a & b)                                                                \
    ROW(BINARY, Or, B16, INTEGERS, 0, a | b)                                                                 \
    ROW(BINARY, AddRelu, REALS | I16, REALS | I16 | B64, Larger(a + b, 0), AtLeastZero(a + b))               \
    ROW(BINARY, SubRelu, REALS | I16, REALS | I16 | B64, Larger(a - b, 0), AtLeastZero(a - b))               \
    ROW(BINARY, AbsSub, 0, REALS, std::fabs(a - b), 0)                                                       \
    ROW(BINARY, Prelu, 0, REALS, a < 0 ? a * b : a, 0)                                                       \
    ROW(BINARY, MulAddRelu, REALS, REALS, Larger(a * d + b, 0), 0)                                           \
    ROW(BINARY, FusedMulAddRelu, REALS, REALS, Larger(a * d + b, 0), 0)                                      \
    ROW(BINARY, FusedMulAdd, REALS, REALS | BF16 | B64, a * d + b, Wrap(a) * Wrap(d) + Wrap(b))              \
    ROW(WIDENING, MulAddDst, REALS, REALS | B64, a * b + d, Wrap(a) * Wrap(b) + Wrap(d))                     \
    ROW(SCALAR, Adds, REALS | I16 | I32, REALS | BF16 | B8 | I16 | I32 | B64, a + b, Wrap(a) + Wrap(b))      \
    ROW(SCALAR, Muls, REALS | I16 | I32, REALS | BF16 | I16 | I32 | B64, a * b, Wrap(a) * Wrap(b))           \
    ROW(SCALAR, Maxs, REALS | I16 | I32, REALS | BF16 | B8 | I16 | I32 | B64, Larger(a, b), a > b ? a : b)   \
    ROW(SCALAR, Mins, REALS | I16 | I32, REALS | BF16 | B8 | I16 | I32 | B64, Smaller(a, b), a < b ? a : b)  \
    ROW(SCALAR, Subs, 0, REALS | BF16 | B8 | I16 | I32 | B64, a - b, Wrap(a) - Wrap(b))                      \
    ROW(SCALAR, Divs, 0, REALS | B64, a / b, Quotient(a, b))                                                 \
    ROW(SCALAR, Ands, 0, INTEGERS, 0, a & b)                                                                 \
    ROW(SCALAR, Ors, 0, INTEGERS, 0, a | b)                                                                  \
    ROW(SHIFT, ShiftLeft, B16 | B32, INTEGERS, 0, Wrap(b) < 64 ? Wrap(a) << b : 0)                           \
    ROW(SHIFT, ShiftRight, B16 | B32, INTEGERS, 0, Wrap(b) < 64 ? a >> b : a >> 63 >> 1)                     \
    ROW(SCALED, Axpy, REALS, REALS | BF16 | B64, a * b + d, Wrap(a) * Wrap(b) + Wrap(d))                     \
    ROW(NUMBER, LeakyRelu, REALS, REALS, a < 0 ? a * b : a, 0)                                               \
    ROW(UNARY, Abs, REALS, REALS | I8 | I16 | I32 | I64, std::fabs(a), a > 0 ? Wrap(a) : 0 - Wrap(a))        \
    ROW(UNARY, Neg, 0, REALS | I8 | I16 | I32 | I64, -a, 0 - Wrap(a))                                        \
    ROW(UNARY, Relu, REALS | I32, REALS | I32 | I64, Larger(a, 0), a > 0 ? a : 0)                            \
    ROW(UNARY, Not, B16, REALS | INTEGERS, 0, ~a)                                                            \
    ROW(UNARY, Exp, REALS, REALS, std::exp(a), 0)                                                            \
    ROW(UNARY, Ln, REALS, REALS, std::log(a), 0)                                                             \
    ROW(UNARY, Sqrt, REALS, REALS, std::sqrt(a), 0)                                                          \
    ROW(UNARY, Rsqrt, REALS, REALS, 1 / std::sqrt(a), 0)                                                     \
    ROW(UNARY, Reciprocal, REALS, REALS, 1 / a, 0)                                                           \
    ROW(FILL, Duplicate, REALS | BF16 | B16 | B32, REALS | BF16 | INTEGERS, a, a)

namespace ascrun {

#define ASCRUN_NAME_OF_ROW(form, name, ...) name,
enum class Operation { ASCRUN_ELEMENTWISE_OPERATIONS(ASCRUN_NAME_OF_ROW) };
#undef ASCRUN_NAME_OF_ROW

// An instruction with one source is given it twice.
void Elementwise(Operation operation, const Operand& dst, const Operand& a, const Operand& b, const Extent& extent,
                 Site site);

// Each element is `first` plus its own position.
void CountUp(const Operand& dst, const Operand& first, const Extent& extent, Site site);

} // namespace ascrun
