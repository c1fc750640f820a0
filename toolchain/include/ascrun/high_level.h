// What the headers of the high-level API share.
#pragma once

#include "ascrun/workload.h"
#include "basic_api/kernel_operator_vec_vconv_intf.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ascrun {

// The default count: all of the source. It is not -1, which a slip in a count gives.
constexpr uint32_t WHOLE = 1U << 31;

// Stands for a configuration that only chooses how closely the chip approximates. Here the result is exact.
inline constexpr int ANY_ALGORITHM = 0;

// Rows of elements, and the distance between them in elements.
struct Rows {
    Rows(int64_t count) : Rows(1, count, count) {}
    Rows(int64_t rows, int64_t columns, int64_t stride) : rows(rows), columns(columns), stride(stride) {}

    int64_t Count() const { return rows * columns; }

    int64_t rows;
    int64_t columns;
    int64_t stride;
};

template <typename Given>
Operand TensorOrScalar(const Given& given)
{
    if constexpr (IS_TENSOR<Given>) {
        return Tensor(given);
    } else {
        return Scalar(given);
    }
}

// The sharedTmpBuffer of a call. If none is given, CANN takes what TPipe has left of the UB.
struct Temporary : Scratch {
    Temporary() = default;
    Temporary(const AscendC::LocalTensor<uint8_t>& tensor) : Scratch(tensor), isGiven(true) {}

    bool isGiven = false;
};

// An operand as the rules see it. A scalar, or a tensor that the call leaves out, has no place.
struct Use {
    const char* role;
    bool isResult;
    Type type;
    Local place;
    // In elements: those of the tensor, and those from its start that the call spans.
    int64_t size;
    int64_t needed;
};

template <typename T>
Use Out(const char* role, const AscendC::LocalTensor<T>& tensor, int64_t needed)
{
    return {role, true, TypeOf<T>(), tensor.Place(), tensor.GetSize(), needed};
}

template <typename Given>
Use In(const char* role, const Given& given, int64_t needed)
{
    if constexpr (IS_TENSOR<Given>) {
        return {role, false, Tensor(given).type, given.Place(), given.GetSize(), needed};
    } else {
        return {role, false, TypeOf<Given>(), {}, 0, 0};
    }
}

// Faults if a call breaks its row of runtime/high_level_rules.cpp. The main result comes first, then the main source.
// It is apart from the computation, so that kernels deployed before a rule was known keep running.
void CheckRules(const char* call, const Workload& work, std::initializer_list<Use> uses, const Temporary& scratch,
                Site site);

} // namespace ascrun

// Most calls come with and without a sharedTmpBuffer. FORM gets a macro for the parameter, and one for its value.
#define ASCRUN_SCRATCH_PARAMETER() const LocalTensor<uint8_t>& scratch,
#define ASCRUN_SCRATCH_GIVEN() ascrun::Temporary(scratch)
#define ASCRUN_NO_PARAMETER()
#define ASCRUN_SCRATCH_NONE() ascrun::Temporary()
#define ASCRUN_WITHOUT_SCRATCH(FORM, name) FORM(name, ASCRUN_NO_PARAMETER, ASCRUN_SCRATCH_NONE)
#define ASCRUN_BOTH_FORMS(FORM, name) \
    FORM(name, ASCRUN_SCRATCH_PARAMETER, ASCRUN_SCRATCH_GIVEN) ASCRUN_WITHOUT_SCRATCH(FORM, name)
