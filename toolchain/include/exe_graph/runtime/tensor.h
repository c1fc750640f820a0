// What a tiling function learns about an input or an output.
#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"

namespace gert {

class CompileTimeTensorDesc {
public:
    CompileTimeTensorDesc(ge::DataType type, ge::Format format) : type_(type), format_(format) {}

    ge::DataType GetDataType() const { return type_; }
    ge::Format GetOriginFormat() const { return format_; }
    ge::Format GetStorageFormat() const { return format_; }

private:
    ge::DataType type_;
    ge::Format format_;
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

    // Null unless the input is declared with ValueDepend and the caller passed an array.
    template <typename T>
    const T* GetData() const { return static_cast<const T*>(hostData_); }

private:
    StorageShape shape_;
    const void* hostData_;
};

} // namespace gert
