#include "kernel_operator.h"
#include "scale_tiling.h"

using namespace AscendC;

// y = x * factor. The workspace gets a copy.
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, ScaleTiling tiling)
{
    if constexpr (g_coreType == AIC) {
        return;
    }
    const uint32_t count = tiling.perBlock;
    GlobalTensor<float> input, output, copy;
    input.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * count, count);
    output.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * count, count);
    copy.SetGlobalBuffer((__gm__ float*)workspace + GetBlockIdx() * count, count);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, count * sizeof(float));
    pipe.InitBuffer(out, 1, count * sizeof(float));

    LocalTensor<float> values = in.AllocTensor<float>();
    DataCopy(values, input, count);
    in.EnQue(values);
    values = in.DeQue<float>();
    LocalTensor<float> scaled = out.AllocTensor<float>();
    Muls(scaled, values, tiling.factor, count);
    in.FreeTensor(values);
    out.EnQue(scaled);
    scaled = out.DeQue<float>();
    DataCopy(output, scaled, count);
    DataCopy(copy, scaled, count);
    out.FreeTensor(scaled);
}

#ifndef __CCE_KT_TEST__
void scale_do(void* stream, void* x, void* y, void* workspace, ScaleTiling* tiling)
{
#ifdef HAVE_TILING
    scale<<<BLOCKS, nullptr, stream>>>(x, y, workspace, tiling);
#else
    scale<<<BLOCKS, nullptr, stream>>>((uint8_t*)x, (uint8_t*)y, (uint8_t*)workspace, *tiling);
#endif
}
#endif
