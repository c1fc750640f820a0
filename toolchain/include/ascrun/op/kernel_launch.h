// What the AclNN library hands to the kernel of one type combination, which is a shared object.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ascrun::op {

struct KernelLaunch {
    uint32_t blocks;
    void* stream;
    uint64_t tilingKey;
    uint8_t* const* tensors;
    uint8_t* systemWorkspace;
    uint8_t* userWorkspace;
    uint8_t* tiling;
    size_t tilingBytes;
};

} // namespace ascrun::op

extern "C" __attribute__((visibility("default"))) bool AscrunKernelHasKey(uint64_t tilingKey);
extern "C" __attribute__((visibility("default"))) void AscrunLaunchKernel(const ascrun::op::KernelLaunch& launch);
