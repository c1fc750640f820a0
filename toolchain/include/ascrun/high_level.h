// What the headers of the high-level API share.
#pragma once

#include "basic_api/kernel_operator_vec_vconv_intf.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ascrun {

// The default count: all of the source.
constexpr uint32_t WHOLE = UINT32_MAX;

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

} // namespace ascrun

// Most calls come with and without a sharedTmpBuffer. FORM gets a macro for the parameter, and one for its value.
#define ASCRUN_SCRATCH_PARAMETER() const LocalTensor<uint8_t>& scratch,
#define ASCRUN_SCRATCH_GIVEN() ascrun::Scratch(scratch)
#define ASCRUN_NO_PARAMETER()
#define ASCRUN_SCRATCH_NONE() ascrun::Scratch()
#define ASCRUN_BOTH_FORMS(FORM, name) \
    FORM(name, ASCRUN_SCRATCH_PARAMETER, ASCRUN_SCRATCH_GIVEN) FORM(name, ASCRUN_NO_PARAMETER, ASCRUN_SCRATCH_NONE)
