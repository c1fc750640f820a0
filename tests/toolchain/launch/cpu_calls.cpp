// The calls of tikicpulib.h. The first argument names a case.
#include "kernel_operator.h"
#include "tikicpulib.h"

using namespace AscendC;

// Each core adds its digit: 100 for a cube core, 1 for a vector core.
__global__ __aicore__ void count(GM_ADDR total)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    *reinterpret_cast<int32_t*>(total) += (ASCEND_IS_AIC ? 100 : 1) * (TILING_KEY_IS(7) ? 2 : 1);
}

__global__ __aicore__ void store(GM_ADDR address, uint32_t index)
{
    GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<int32_t*>(GetUserWorkspace(address)));
    tensor.SetValue(index, 5);
}

int main(int, char** words)
{
    const std::string name = words[1];
    auto* memory = static_cast<uint8_t*>(GmAlloc(32));
    const std::map<std::string, KernelMode> modes = {
        {"mix", KernelMode::MIX_MODE}, {"aic", KernelMode::AIC_MODE}, {"aiv", KernelMode::AIV_MODE}};
    if (modes.count(name) != 0) {
        SetKernelMode(modes.at(name));
    } else if (name == "key") {
        ICPU_SET_TILING_KEY(7);
    }
    if (name == "store") {
        ICPU_RUN_KF(store, 1, memory, std::stoi(words[2]));
    } else if (name == "host") {
        ICPU_RUN_KF(store, 1, reinterpret_cast<uint8_t*>(words), 0);
    } else {
        ICPU_RUN_KF(count, std::stoi(words[2]), memory);
    }
    std::printf("%d\n", *reinterpret_cast<int32_t*>(memory));
    GmFree(memory);
    if (name == "twice") {
        GmFree(memory);
    }
}
