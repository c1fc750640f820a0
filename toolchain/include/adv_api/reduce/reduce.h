// ReduceMax, ReduceMin, ReduceSum and ReduceMean of a matrix along one axis.
#pragma once

#include "basic_api/kernel_operator_vec_reduce_intf.h"

namespace AscendC::Pattern::Reduce {

struct AR {
    static constexpr bool REDUCES_LAST_AXIS = true;
};

struct RA {
    static constexpr bool REDUCES_LAST_AXIS = false;
};

} // namespace AscendC::Pattern::Reduce

namespace ascrun {

struct AxisReduction {
    Reduction reduction;
    bool reducesLastAxis;
    bool reusesSource;
    bool rowsArePadded;
    uint32_t rows;
    uint32_t columns;
};

// Without `scratch`, the space is taken from what TPipe has left of the UB.
void ReduceAxis(const AxisReduction& how, const Local& dst, const Operand& src, const Local* scratch, Site site);

} // namespace ascrun

namespace AscendC {

#define ASCRUN_REDUCE_AXIS(name, reduction)                                                                        \
    template <typename T, typename Pattern, bool isReuseSource = false>                                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,           \
              const uint32_t shape[], bool srcInnerPad, ASCRUN_SITE)                                               \
    {                                                                                                              \
        ascrun::ReduceAxis({reduction, Pattern::REDUCES_LAST_AXIS, isReuseSource, srcInnerPad, shape[0], shape[1]}, \
                           dst.Place(), ascrun::Tensor(src), &scratch.Place(), site);                              \
    }                                                                                                              \
    template <typename T, typename Pattern, bool isReuseSource = false>                                            \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool srcInnerPad,      \
              ASCRUN_SITE)                                                                                         \
    {                                                                                                              \
        ascrun::ReduceAxis({reduction, Pattern::REDUCES_LAST_AXIS, isReuseSource, srcInnerPad, shape[0], shape[1]}, \
                           dst.Place(), ascrun::Tensor(src), nullptr, site);                                       \
    }

ASCRUN_REDUCE_AXIS(ReduceMax, ascrun::Reduction::MAX)
ASCRUN_REDUCE_AXIS(ReduceMin, ascrun::Reduction::MIN)
ASCRUN_REDUCE_AXIS(ReduceSum, ascrun::Reduction::SUM)
ASCRUN_REDUCE_AXIS(ReduceMean, ascrun::Reduction::MEAN)
#undef ASCRUN_REDUCE_AXIS

} // namespace AscendC
