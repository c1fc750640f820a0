// What a tiling function learns about an input or an output.
#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"

namespace gert {

class StorageFormat {
public:
    explicit StorageFormat(ge::Format format) : format_(format) {}

    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::Format format_;
};

class CompileTimeTensorDesc {
public:
    CompileTimeTensorDesc(ge::DataType type, ge::Format format) : type_(type), format_(format) {}

    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }

private:
    ge::DataType type_;
    StorageFormat format_;
};

// Which of a call's tensors were given for one input of the definition.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_;
    size_t count_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    Tensor(const StorageShape& shape, ge::DataType type, ge::Format format, const void* hostData)
        : CompileTimeTensorDesc(type, format), shape_(shape), hostData_(hostData)
    {}

    const StorageShape& GetShape() const { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return static_cast<size_t>(GetShapeSize() * ge::GetSizeByDataType(GetDataType())); }

    // Null for data that the host cannot reach. No fault: code that serves graph mode too tests for that.
    const void* GetAddr(ASCRUN_SITE) const
    {
        if (hostData_ == nullptr && GetShapeSize() != 0) {
            ascrun::Warn(site, "the tiling function asks for the data of an input that is on the device; "
                               "declare it with ValueDepend, and pass an array");
        }
        return hostData_;
    }

    template <typename T>
    const T* GetData(ASCRUN_SITE) const { return static_cast<const T*>(GetAddr(site)); }

private:
    StorageShape shape_;
    const void* hostData_;

public:
    AnchorInstanceInfo ascrunInstances = {0, 1};
};

} // namespace gert
