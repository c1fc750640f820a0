// Shared by the test programs.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
T* DeviceArray(size_t count)
{
    void* pointer = nullptr;
    aclrtMalloc(&pointer, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
    return static_cast<T*>(pointer);
}

template <typename T>
GlobalTensor<T> Gm(void* pointer)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(pointer));
    return tensor;
}
