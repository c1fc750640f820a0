// ReduceMax, ReduceMin, ReduceSum and ReduceMean of a matrix along one axis.
#pragma once

#include "ascrun/high_level.h"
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

template <typename T>
void CheckedReduceAxis(const char* name, const AxisReduction& how, const AscendC::LocalTensor<T>& dst,
                       const AscendC::LocalTensor<T>& src, const Temporary& scratch, Site site)
{
    // dav-3510 takes the rows as packed.
#if __NPU_ARCH__ == 3510
    const int64_t unit = 1;
#else
    const int64_t unit = BLOCK_BYTES / sizeof(T);
#endif
    Workload work(how.rows, (how.columns + unit - 1) / unit * unit, sizeof(T));
    work.Using(how.columns).With(work.LAST_AXIS, how.reducesLastAxis).With(work.REUSES_SOURCE, how.reusesSource);
    CheckRules(name, work.With(work.PADDED_ROWS, how.rowsArePadded),
               {Out("dst", dst, how.reducesLastAxis ? how.rows : how.columns), In("src", src, work.Count())}, scratch,
               site);
    ReduceAxis(how, dst.Place(), Tensor(src), scratch.isGiven ? &scratch.place : nullptr, site);
}

} // namespace ascrun

namespace AscendC {

#define ASCRUN_REDUCE_AXIS(name, reduction, SCRATCH, GIVEN)                                                            \
    template <typename T, typename Pattern, bool isReuseSource = false>                                                \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const uint32_t shape[],                  \
              bool srcInnerPad, ASCRUN_SITE)                                                                           \
    {                                                                                                                  \
        const ascrun::AxisReduction how{ascrun::Reduction::reduction, Pattern::REDUCES_LAST_AXIS, isReuseSource,       \
                                        srcInnerPad, shape[0], shape[1]};                                              \
        ascrun::CheckedReduceAxis(#name, how, dst, src, GIVEN(), site);                                                \
    }
#define ASCRUN_REDUCTIONS(unused, SCRATCH, GIVEN)                                                                      \
    ASCRUN_REDUCE_AXIS(ReduceMax, MAX, SCRATCH, GIVEN)                                                                 \
    ASCRUN_REDUCE_AXIS(ReduceMin, MIN, SCRATCH, GIVEN)                                                                 \
    ASCRUN_REDUCE_AXIS(ReduceSum, SUM, SCRATCH, GIVEN)                                                                 \
    ASCRUN_REDUCE_AXIS(ReduceMean, MEAN, SCRATCH, GIVEN)

ASCRUN_BOTH_FORMS(ASCRUN_REDUCTIONS, )
#undef ASCRUN_REDUCTIONS
#undef ASCRUN_REDUCE_AXIS

} // namespace AscendC
