#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include "ascrun/site.h"

namespace gert {

class Shape {
public:
    enum : size_t { kMaxDimNum = 25 };
    enum : int64_t { kInvalidDimValue = std::numeric_limits<int64_t>::min() };

    Shape() = default;
    Shape(std::initializer_list<int64_t> dims)
    {
        for (const int64_t dim : dims) {
            AppendDim(dim);
        }
    }

    size_t GetDimNum() const { return count_; }
    bool IsScalar() const { return count_ == 0; }
    void SetScalar() { count_ = 0; }

    // On CANN, a dimension past the last one holds whatever was there before.
    int64_t GetDim(size_t index, ASCRUN_SITE) const
    {
        if (index >= count_) {
            ascrun::Fault(site, "GetDim(%zd) of a shape with %zu dimensions", index, count_);
        }
        return dims_[index];
    }

    void SetDimNum(size_t count) { count_ = Checked(count); }

    void SetDim(size_t index, int64_t value)
    {
        count_ = std::max(count_, Checked(index + 1));
        dims_[index] = value;
    }

    Shape& AppendDim(int64_t value)
    {
        SetDim(count_, value);
        return *this;
    }

    const int64_t& operator[](size_t index) const { return dims_[Checked(index + 1) - 1]; }
    int64_t& operator[](size_t index) { return dims_[Checked(index + 1) - 1]; }

    // 1 for a scalar.
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t index = 0; index < count_; ++index) {
            if (__builtin_mul_overflow(size, dims_[index], &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

    bool operator==(const Shape& other) const
    {
        return count_ == other.count_ && std::equal(dims_, dims_ + count_, other.dims_);
    }

    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    static size_t Checked(size_t count)
    {
        if (count > kMaxDimNum) {
            ascrun::Fault(ascrun::Site(nullptr, 0), "a shape cannot have %zu dimensions", count);
        }
        return count;
    }

    size_t count_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
        : origin_(origin), storage_(storage)
    {}

    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    const Shape& GetShape() const { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

private:
    Shape origin_;
    Shape storage_;
};

} // namespace gert
