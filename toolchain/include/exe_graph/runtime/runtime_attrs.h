// The attributes of one call, by their position in the operator's definition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ascrun/site.h"

namespace gert {

class ContinuousVector {
public:
    ContinuousVector(const void* data, size_t size) : data_(data), size_(size) {}

    size_t GetSize() const { return size_; }
    const void* GetData() const { return data_; }

private:
    const void* data_;
    size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

class RuntimeAttrs {
public:
    explicit RuntimeAttrs(const std::vector<const void*>& values) : values_(values) {}

    size_t GetAttrNum() const { return values_.size(); }

    // An int is held as int64_t, a float as float, a string as its characters, and a list as a ContinuousVector.
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        if (index < values_.size()) {
            return static_cast<const T*>(values_[index]);
        }
        // No fault: code that serves several versions of an operator tests for null.
        ascrun::Warn(ascrun::Site(nullptr, 0), "GetAttrs: attribute %zu was asked for, of an operator that has %zu", index,
                     values_.size());
        return nullptr;
    }

    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }

    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }

    const TypedContinuousVector<float>* GetListFloat(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }

private:
    std::vector<const void*> values_;
};

} // namespace gert
