// The calls of tikicpulib.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascrun/launch.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace ascrun {

extern uint64_t cpuTilingKey;

void RunKernelOnCpu(const char* kernel, int64_t blocks, void (*runBlock)(void* context), void* context, Site site);

template <typename Block>
void RunOnCpu(const char* kernel, int64_t blocks, Block block, ASCRUN_SITE)
{
    RunKernelOnCpu(kernel, blocks, [](void* context) { (*static_cast<Block*>(context))(); }, &block, site);
}

} // namespace ascrun

namespace AscendC {

void* GmAlloc(size_t bytes, ASCRUN_SITE);
void GmFree(void* pointer, ASCRUN_SITE);
void SetKernelMode(KernelMode mode);

} // namespace AscendC
