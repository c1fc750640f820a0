#include "kernel_operator.h"

// Both type combinations have a function and a variable of these names, and each must get its own.
inline float TypeMark()
{
#if ORIG_DTYPE_X == DT_INT32
    static float mark = 32;
#else
    static float mark = 16;
#endif
    return mark;
}

extern "C" __global__ __aicore__ void echo(GM_ADDR x, GM_ADDR extra, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_MEMBER(EchoTiling, lists, lists, tiling);
    float second = 0;
    if (TILING_KEY_IS(1)) {
        second = extra == nullptr ? -1 : -2;
    } else if (TILING_KEY_IS(2)) {
        second = *reinterpret_cast<float*>(extra);
    }
    float* out = reinterpret_cast<float*>(y);
    for (const double value : std::initializer_list<double>{
             TypeMark(), double(*reinterpret_cast<DTYPE_X*>(x)), second, double(data.flag), double(data.number),
             data.scale, double(data.letter), double(int32_t(data.lists.count)), double(lists.ints[1]),
             double(int32_t(data.cores)), FROM_OPTIONS}) {
        *out++ = value;
    }
}
