// A list of tensors in global memory. Its first word is the offset of their addresses. Between the two, each tensor has
// a word with its number of dimensions and its index, and a word for each dimension.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* list, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) { Init(list); }

    void Init(void* list, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX)
    {
        words_.SetGlobalBuffer(static_cast<uint64_t*>(list));
    }

    uint32_t GetSize(ASCRUN_SITE) const
    {
        // A scalar has a word for a shape too.
        const uint64_t dims = std::max<uint32_t>(static_cast<uint32_t>(words_.GetValue(1, site)), 1);
        return static_cast<uint32_t>((FirstAddress(site) - 1) / (1 + dims));
    }

    template <typename T>
    T* GetDataPtr(uint32_t index, ASCRUN_SITE) const
    {
        return reinterpret_cast<T*>(words_.GetValue(FirstAddress(site) + index, site));
    }

private:
    uint64_t FirstAddress(ascrun::Site site) const { return words_.GetValue(0, site) / sizeof(uint64_t); }

    GlobalTensor<uint64_t> words_;
};

} // namespace AscendC
