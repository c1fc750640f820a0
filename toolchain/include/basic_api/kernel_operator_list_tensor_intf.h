// A list of tensors in global memory. Its first word is the offset of their addresses. Between the two, each tensor has
// a word with its number of dimensions and its index, and a word for each dimension.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    // Where GetDesc puts the dimensions.
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dims_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t dim) const { return shape_[dim]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const
    {
        uint64_t count = 1;
        std::for_each(shape_, shape_ + dims_, [&](uint64_t size) { count *= size; });
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, count);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint64_t* shape_ = nullptr;
    uint32_t dims_ = 0;
    uint32_t index_ = 0;
    T* data_ = nullptr;
};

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
        return static_cast<uint32_t>((FirstAddress(site) - 1) / WordsPerTensor(site));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, ASCRUN_SITE) const
    {
        if (desc.shape_ == nullptr || index >= GetSize(site)) {
            ascrun::Fault(site, "GetDesc needs SetShapeAddr first, and an index below the list's size");
        }
        const uint64_t entry = 1 + index * WordsPerTensor(site);
        const uint64_t head = words_.GetValue(entry, site);
        desc.dims_ = static_cast<uint32_t>(head);
        desc.index_ = static_cast<uint32_t>(head >> 32);
        desc.data_ = GetDataPtr<T>(index, site);
        for (uint32_t dim = 0; dim < desc.dims_; ++dim) {
            desc.shape_[dim] = words_.GetValue(entry + 1 + dim, site);
        }
    }

    template <typename T>
    T* GetDataPtr(uint32_t index, ASCRUN_SITE) const
    {
        return reinterpret_cast<T*>(words_.GetValue(FirstAddress(site) + index, site));
    }

private:
    // As in CANN, the first tensor speaks for all. A scalar has a word for a shape too.
    uint64_t WordsPerTensor(ascrun::Site site) const
    {
        return 1 + std::max<uint32_t>(static_cast<uint32_t>(words_.GetValue(1, site)), 1);
    }

    uint64_t FirstAddress(ascrun::Site site) const { return words_.GetValue(0, site) / sizeof(uint64_t); }

    GlobalTensor<uint64_t> words_;
};

} // namespace AscendC
