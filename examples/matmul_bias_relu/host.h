// The host's chores: the device, its memory, and the files that the scripts write and read.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

#include "acl/acl.h"

inline void Require(bool condition, const char* what)
{
    if (!condition) {
        std::printf("%s did not succeed\ntest failed!\n", what);
        std::exit(1);
    }
}

#define CHECK_ACL(call) Require((call) == ACL_SUCCESS, #call)

class Device {
public:
    Device()
    {
        CHECK_ACL(aclInit(nullptr));
        CHECK_ACL(aclrtSetDevice(0));
        CHECK_ACL(aclrtCreateStream(&stream));
    }

    ~Device()
    {
        for (void* memory : allocations_) {
            CHECK_ACL(aclrtFree(memory));
        }
        CHECK_ACL(aclrtDestroyStream(stream));
        CHECK_ACL(aclrtResetDevice(0));
        CHECK_ACL(aclFinalize());
    }

    uint8_t* Allocate(size_t bytes)
    {
        void* memory = nullptr;
        CHECK_ACL(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        allocations_.push_back(memory);
        return static_cast<uint8_t*>(memory);
    }

    uint8_t* Load(const char* path, size_t bytes)
    {
        std::ifstream file(path, std::ios::binary);
        const std::vector<char> content((std::istreambuf_iterator<char>(file)), std::istreambuf_iterator<char>());
        Require(content.size() == bytes, "reading the input that scripts/gen_data.py writes");
        uint8_t* memory = Allocate(bytes);
        CHECK_ACL(aclrtMemcpy(memory, bytes, content.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return memory;
    }

    // Waits for the kernels first.
    void Save(const char* path, const uint8_t* memory, size_t bytes)
    {
        CHECK_ACL(aclrtSynchronizeStream(stream));
        std::vector<char> content(bytes);
        CHECK_ACL(aclrtMemcpy(content.data(), bytes, memory, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        std::ofstream file(path, std::ios::binary);
        Require(file.write(content.data(), bytes).flush().good(), "writing the output");
    }

    aclrtStream stream = nullptr;

private:
    std::vector<void*> allocations_;
};
