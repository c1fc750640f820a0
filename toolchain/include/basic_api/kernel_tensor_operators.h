// `dst = a * b` and its kin, which work on whole tensors.
#pragma once

#include "basic_api/kernel_operator_vec_cmpsel_intf.h"
#include "basic_api/kernel_operator_vec_elementwise_intf.h"

namespace ascrun {

// An operator has no default arguments, so the conversion of its right side notes the line.
template <typename T>
struct RightSide {
    RightSide(const AscendC::LocalTensor<T>& tensor, ASCRUN_SITE) : tensor(tensor), site(site) {}

    const AscendC::LocalTensor<T>& tensor;
    Site site;
};

} // namespace ascrun

#define ASCRUN_TENSOR_OPERATOR(symbol, call, ...)                                                 \
    template <typename T>                                                                         \
    auto operator symbol(const LocalTensor<T>& left, ascrun::Exactly<ascrun::RightSide<T>> right) \
    {                                                                                             \
        return ascrun::Pending([left, second = right.tensor, site = right.site](auto& dst) {      \
            call(dst, left, second, __VA_ARGS__, site);                                           \
        });                                                                                       \
    }

// The instruction counts the 16-bit halves of wider integers.
#if __NPU_ARCH__ == 2201
#define ASCRUN_BITWISE_COUNT dst.GetLength() / 2
#else
#define ASCRUN_BITWISE_COUNT dst.GetSize()
#endif

namespace AscendC {

ASCRUN_TENSOR_OPERATOR(+, Add, dst.GetSize())
ASCRUN_TENSOR_OPERATOR(-, Sub, dst.GetSize())
ASCRUN_TENSOR_OPERATOR(*, Mul, dst.GetSize())
ASCRUN_TENSOR_OPERATOR(/, Div, dst.GetSize())
ASCRUN_TENSOR_OPERATOR(&, And, ASCRUN_BITWISE_COUNT)
ASCRUN_TENSOR_OPERATOR(|, Or, ASCRUN_BITWISE_COUNT)
ASCRUN_TENSOR_OPERATOR(<, Compare, CMPMODE::LT, left.GetSize())
ASCRUN_TENSOR_OPERATOR(>, Compare, CMPMODE::GT, left.GetSize())
ASCRUN_TENSOR_OPERATOR(<=, Compare, CMPMODE::LE, left.GetSize())
ASCRUN_TENSOR_OPERATOR(>=, Compare, CMPMODE::GE, left.GetSize())
ASCRUN_TENSOR_OPERATOR(==, Compare, CMPMODE::EQ, left.GetSize())
ASCRUN_TENSOR_OPERATOR(!=, Compare, CMPMODE::NE, left.GetSize())

} // namespace AscendC

#undef ASCRUN_BITWISE_COUNT
#undef ASCRUN_TENSOR_OPERATOR
