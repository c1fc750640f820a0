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

// Bitwise operators work on 16-bit words, which every arch takes.
template <typename T>
auto AsWords(const AscendC::LocalTensor<T>& tensor)
{
    static_assert(std::is_integral_v<T>, "& and | take tensors of integers");
    return tensor.template ReinterpretCast<std::conditional_t<sizeof(T) == 1, T, uint16_t>>();
}

// It compares the whole of the first source, but CANN's cpu mode holds the sources to the size of `dst`.
template <typename Bits, typename T>
void CompareWhole(const AscendC::LocalTensor<Bits>& dst, const AscendC::LocalTensor<T>& a,
                  const AscendC::LocalTensor<T>& b, AscendC::CMPMODE mode, Site site)
{
    if (dst.GetSize() > std::min(a.GetSize(), b.GetSize())) {
        BreakCpuModeRule("a comparison of tensors has a destination of more elements than its sources", site);
    }
    AscendC::Compare(dst, a, b, mode, a.GetSize(), site);
}

} // namespace ascrun

#define ASCRUN_TENSOR_OPERATOR(symbol, ...)                                                                   \
    template <typename T>                                                                                     \
    auto operator symbol(const LocalTensor<T>& a, ascrun::Exactly<ascrun::RightSide<T>> right)                \
    {                                                                                                         \
        return ascrun::Pending([a, b = right.tensor, site = right.site](const auto& dst) { __VA_ARGS__; });   \
    }

namespace AscendC {

ASCRUN_TENSOR_OPERATOR(+, Add(dst, a, b, dst.GetSize(), site))
ASCRUN_TENSOR_OPERATOR(-, Sub(dst, a, b, dst.GetSize(), site))
ASCRUN_TENSOR_OPERATOR(*, Mul(dst, a, b, dst.GetSize(), site))
ASCRUN_TENSOR_OPERATOR(/, Div(dst, a, b, dst.GetSize(), site))
ASCRUN_TENSOR_OPERATOR(&, using ascrun::AsWords;
                       And(AsWords(dst), AsWords(a), AsWords(b), AsWords(dst).GetSize(), site))
ASCRUN_TENSOR_OPERATOR(|, using ascrun::AsWords;
                       Or(AsWords(dst), AsWords(a), AsWords(b), AsWords(dst).GetSize(), site))
ASCRUN_TENSOR_OPERATOR(<, ascrun::CompareWhole(dst, a, b, CMPMODE::LT, site))
ASCRUN_TENSOR_OPERATOR(>, ascrun::CompareWhole(dst, a, b, CMPMODE::GT, site))
ASCRUN_TENSOR_OPERATOR(<=, ascrun::CompareWhole(dst, a, b, CMPMODE::LE, site))
ASCRUN_TENSOR_OPERATOR(>=, ascrun::CompareWhole(dst, a, b, CMPMODE::GE, site))
ASCRUN_TENSOR_OPERATOR(==, ascrun::CompareWhole(dst, a, b, CMPMODE::EQ, site))
ASCRUN_TENSOR_OPERATOR(!=, ascrun::CompareWhole(dst, a, b, CMPMODE::NE, site))

} // namespace AscendC

#undef ASCRUN_TENSOR_OPERATOR
