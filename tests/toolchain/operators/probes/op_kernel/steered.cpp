#include "kernel_operator.h"

// Adds its tiling data and the second of its orders to `total`, by way of the workspace.
extern "C" __global__ __aicore__ void steered(GM_ADDR orders, GM_ADDR total, GM_ADDR total_ref, GM_ADDR workspace,
                                              GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(int64_t, amount, tiling);
    AscendC::GlobalTensor<float> scratch;
    scratch.SetGlobalBuffer(reinterpret_cast<float*>(AscendC::GetUserWorkspace(workspace)));
    scratch.SetValue(0, amount + reinterpret_cast<int64_t*>(orders)[1]);
    *reinterpret_cast<DTYPE_TOTAL*>(total_ref) = *reinterpret_cast<float*>(total) + scratch.GetValue(0);

    REGISTER_TILING_DEFAULT(int64_t);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 1", int64_t[2]);
    GET_TILING_DATA(again, tiling);
}
