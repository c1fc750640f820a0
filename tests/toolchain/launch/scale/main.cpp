#include <fstream>
#include <vector>

#include "scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

constexpr size_t BYTES = COUNT * sizeof(float);

#ifdef __CCE_KT_TEST__
#include "tikicpulib.h"
extern "C" void scale(uint8_t*, uint8_t*, uint8_t*, ScaleTiling);

void Compute(char* data, ScaleTiling tiling)
{
    uint8_t* memory[3];
    for (uint8_t*& each : memory) {
        each = static_cast<uint8_t*>(AscendC::GmAlloc(BYTES));
    }
    memcpy_s(memory[0], BYTES, data, BYTES);
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(scale, BLOCKS, memory[0], memory[1], memory[2], tiling);
    memcpy_s(data, BYTES, memory[1], BYTES);
    for (uint8_t* each : memory) {
        AscendC::GmFree(each);
    }
}
#else
#include "acl/acl.h"
#if __has_include("aclrtlaunch_scale.h")
#include "aclrtlaunch_scale.h"
#endif
void scale_do(void* stream, void* x, void* y, void* workspace, ScaleTiling* tiling);

void Compute(char* data, ScaleTiling tiling)
{
    aclrtStream stream = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    const size_t reserved = platform_ascendc::PlatformAscendCManager::GetInstance()->GetLibApiWorkSpaceSize();
    void *x, *y, *workspace;
    aclrtMalloc(&x, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&y, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&workspace, reserved + BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, BYTES, data, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
#ifdef ACLRT_LAUNCH_KERNEL
    // Both ways to launch, each with a part of the factor. The result is read from the user's part of the workspace.
    ScaleTiling twice{tiling.perBlock, 2};
    tiling.factor /= 2;
    ACLRT_LAUNCH_KERNEL(scale)(BLOCKS, stream, x, y, workspace, &twice);
    scale_do(stream, y, x, workspace, &tiling);
    y = static_cast<char*>(workspace) + reserved;
#else
    scale_do(stream, x, y, workspace, &tiling);
#endif
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(data, BYTES, y, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
}
#endif

int main()
{
    std::vector<char> data(BYTES);
    std::ifstream("input/x.bin").read(data.data(), BYTES);
    Compute(data.data(), {COUNT / BLOCKS, 3});
    std::ofstream("output/output_z.bin").write(data.data(), BYTES);
}
