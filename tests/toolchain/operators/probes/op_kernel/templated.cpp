#include "kernel_operator.h"
#include "templated_keys.h"

template <typename T, int SIZE, int IS_LARGE>
__global__ __aicore__ void templated(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    T* out = reinterpret_cast<T*>(y);
    out[0] = sizeof(T);
    out[1] = SIZE;
    out[2] = IS_LARGE;
}
