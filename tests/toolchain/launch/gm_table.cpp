// A kernel reads one element of a table: the arguments are `gm` or `host`, and the index.
#include "kernel_operator.h"
#include "tikicpulib.h"

extern __gm__ const int32_t IN_GM[3];
__gm__ const int32_t IN_GM[3] = {10, 20, 30};
const int32_t ON_HOST[3] = {10, 20, 30};

// As older kernels have it.
#define __aicore__ [aicore]

__global__ __aicore__ void look_up(__gm__ const int32_t table[], uint32_t index, GM_ADDR result)
{
    AscendC::GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer(const_cast<__gm__ int32_t*>(table));
    *reinterpret_cast<__gm__ int32_t*>(result) = tensor.GetValue(index);
}

int main(int, char** words)
{
    auto* result = static_cast<uint8_t*>(AscendC::GmAlloc(32));
    ICPU_RUN_KF(look_up, 1, words[1][0] == 'g' ? IN_GM : ON_HOST, std::stoi(words[2]), result);
    std::printf("%d\n", *reinterpret_cast<int32_t*>(result));
}
