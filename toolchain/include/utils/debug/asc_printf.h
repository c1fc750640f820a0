// printf in a kernel is the C library's, with half and bfloat16_t widened for %f.
#pragma once

#include <cstdio>
#include <type_traits>

#include "ascrun/half.h"

template <typename... Values, std::enable_if_t<(ascrun::IS_SMALL_FLOAT<Values> || ...), int> = 0>
int printf(const char* format, Values... values)
{
    return std::fprintf(stdout, format,
                        static_cast<std::conditional_t<ascrun::IS_SMALL_FLOAT<Values>, double, Values>>(values)...);
}

namespace AscendC {

using ::printf;

template <typename... Values>
void PRINTF(const char* format, Values... values) { ::printf(format, values...); }

} // namespace AscendC
