// printf, DumpTensor, Trap and ascendc_assert.
#pragma once

#include "ascrun/builtins.h"
#include "basic_api/kernel_tensor.h"
#include "utils/debug/asc_printf.h"

namespace AscendC {

template <template <typename> class Tensor, typename T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, ASCRUN_SITE)
{
    std::printf("DumpTensor: desc=%u, block=%ld\n[", label, block_idx);
    for (uint32_t index = 0; index < count; ++index) {
        const T value = tensor.GetValue(index, site);
        std::printf("%s%s", index == 0 ? "" : ", ", std::to_string(+value).c_str());
    }
    std::printf("]\n");
}

[[noreturn]] inline void Trap(ASCRUN_SITE) { ascrun::Fault(site, "Trap was called"); }

} // namespace AscendC

namespace ascrun {

template <typename... Values>
[[noreturn]] void FailAssertion(Site site, const char* condition, const char* format = "", Values... values)
{
    ::printf(format, values...);
    Fault(site, "ascendc_assert(%s) failed", condition);
}

} // namespace ascrun

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ::ascrun::FailAssertion(::ascrun::Site(__FILE__, __LINE__), #condition, ##__VA_ARGS__))

// CANN checks these only in cpu mode.
#ifdef ASCENDC_CPU_DEBUG
#define ASSERT(condition) ascendc_assert(condition)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#else
#define ASSERT(condition)
#define ASCENDC_ASSERT(condition, ...)
#endif
