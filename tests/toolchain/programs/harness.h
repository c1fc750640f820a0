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

// Device memory is host memory here, so a file can be read straight into it.
inline uint8_t* LoadImage(const char* path, size_t bytes)
{
    uint8_t* image = DeviceArray<uint8_t>(bytes);
    std::FILE* file = std::fopen(path, "rb");
    ascendc_assert(file != nullptr && std::fread(image, 1, bytes, file) == bytes);
    std::fclose(file);
    return image;
}

inline int SaveImage(const char* path, const uint8_t* image, size_t bytes)
{
    std::FILE* file = std::fopen(path, "wb");
    return std::fwrite(image, 1, bytes, file) != bytes || std::fclose(file) != 0;
}
