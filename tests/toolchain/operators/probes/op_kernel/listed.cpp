#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

struct Facts {
    float values[6];
};

extern "C" __global__ __aicore__ void listed(GM_ADDR parts, GM_ADDR factor, GM_ADDR steps, GM_ADDR last, GM_ADDR y,
                                             GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Facts, facts, tiling);
    AscendC::ListTensorDesc list(parts);
    float* out = std::copy_n(facts.values, 6, reinterpret_cast<float*>(y));
    *out++ = static_cast<int32_t>(list.GetSize());
    *out++ = list.GetDataPtr<DTYPE_PARTS>(1)[2];
    *out++ = *reinterpret_cast<DTYPE_FACTOR*>(factor);
    *out++ = *reinterpret_cast<int64_t*>(steps);
}
