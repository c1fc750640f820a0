#include "kernel_operator.h"

extern "C" __global__ __aicore__ void fmax(GM_ADDR x, GM_ADDR floor, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    ASSERT(plan.bytes != 0) AscendC::GlobalTensor<DTYPE_X> values;
    values.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x));
    for (uint32_t index = FIRST; index < plan.bytes / sizeof(DTYPE_X); ++index) {
        if (values.GetValue(index) < plan.floor) {
            values.SetValue(index, plan.floor); // store
        }
    }
}

#ifndef __CCE_KT_TEST__
void fmax_do(void* stream, uint8_t* x)
{
    fmax<<<1, nullptr, stream>>>(x, undeclared, nullptr, nullptr);
    aclrtSynchronizeStream(stream);
}
#endif
