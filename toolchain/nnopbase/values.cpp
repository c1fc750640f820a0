// Creating and destroying tensors and arrays.
#include "values.h"

#include <mutex>
#include <set>

#include "aclnn/aclnn_base.h"
#include "core.h"
#include "register/op_def.h"

namespace ascrun::op {
namespace {

std::mutex handlesMutex;

// Never destroyed, since a program's static destructors may destroy tensors.
std::set<const void*>& Handles()
{
    static auto& handles = *new std::set<const void*>;
    return handles;
}

gert::Shape ShapeOf(const int64_t* dims, uint64_t count)
{
    if ((dims == nullptr && count != 0) || count > gert::Shape::kMaxDimNum) {
        throw Refusal{INVALID_PARAMETER, Format("%lu dimensions are too many, or were passed as null", count)};
    }
    gert::Shape shape;
    for (uint64_t index = 0; index < count; ++index) {
        shape.AppendDim(dims[index]);
    }
    if (std::any_of(dims, dims + count, [](int64_t dim) { return dim < 0; }) || shape.GetShapeSize() < 0) {
        throw Refusal{INVALID_PARAMETER, "a dimension is negative or too large"};
    }
    return shape;
}

bool IsContiguous(const gert::Shape& shape, const int64_t* strides)
{
    if (strides == nullptr || shape.GetShapeSize() == 0) {
        return true;
    }
    int64_t expected = 1;
    for (size_t index = shape.GetDimNum(); index-- > 0; expected *= shape[index]) {
        if (shape[index] != 1 && strides[index] != expected) {
            return false;
        }
    }
    return true;
}

template <typename Handle, typename T>
Handle* CreateArray(const char* function, const T* values, uint64_t count)
{
    if (values == nullptr && count != 0) {
        Report(function, {NULL_PARAMETER, "the values are null"});
        return nullptr;
    }
    auto* array = new Array{BytesOf(values, count), count};
    Adopt(array);
    return reinterpret_cast<Handle*>(array);
}

template <typename Object>
aclnnStatus Destroy(const char* function, const void* handle)
{
    if (handle != nullptr && !Abandon(handle)) {
        Fault(NO_SITE, "%s of something that was never created or is destroyed", function);
    }
    delete static_cast<const Object*>(handle);
    return OK;
}

} // namespace

aclnnStatus Report(const std::string& function, const Refusal& refusal)
{
    static thread_local std::string message;
    message = function + ": " + refusal.reason;
    AscrunSetRecentError(message.c_str());
    std::fflush(stdout);
    std::fprintf(stderr, "[bundled] warning: %s\n", message.c_str());
    return refusal.status;
}

void Adopt(const void* handle)
{
    const std::lock_guard<std::mutex> lock(handlesMutex);
    Handles().insert(handle);
}

bool Abandon(const void* handle)
{
    const std::lock_guard<std::mutex> lock(handlesMutex);
    return Handles().erase(handle) != 0;
}

void RequireLive(const void* handle, const char* what)
{
    const std::lock_guard<std::mutex> lock(handlesMutex);
    if (Handles().count(handle) == 0) {
        Fault(NO_SITE, "%s was never created, or is destroyed or used up", what);
    }
}

#define NAMED(value) \
    case ge::value: return #value;

const char* NameOf(ge::DataType type)
{
    switch (type) {
#include "type_names.inc"
    }
    return "DT_UNDEFINED";
}

const char* NameOf(ge::Format format)
{
    switch (format) {
#include "format_names.inc"
    }
    return "FORMAT_UNDEFINED";
}

extern "C" {

// The configuration file steers dumps and debugging, which have no effect on results.
aclnnStatus aclnnInit(const char*) { return OK; }
aclnnStatus aclnnFinalize() { return OK; }

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData)
{
    try {
        aclTensor tensor{{}, static_cast<ge::DataType>(dataType), static_cast<ge::Format>(format), true, nullptr};
        const gert::Shape view = ShapeOf(viewDims, viewDimsNum);
        const bool hasStorage = storageDims != nullptr && storageDimsNum != 0;
        const bool isBlocked = format == ACL_FORMAT_NC1HWC0 || format == ACL_FORMAT_NC1HWC0_C04 ||
                               format == ACL_FORMAT_NDC1HWC0 || format == ACL_FORMAT_FRACTAL_NZ ||
                               format == ACL_FORMAT_FRACTAL_Z || format == ACL_FRACTAL_Z_3D;
        tensor.shape.MutableOriginShape() = view;
        tensor.shape.MutableStorageShape() = hasStorage && isBlocked ? ShapeOf(storageDims, storageDimsNum) : view;
        tensor.isContiguous = IsContiguous(view, stride);
        if (tensorData != nullptr) {
            tensor.data = static_cast<uint8_t*>(tensorData) + offset * std::max(ge::GetSizeByDataType(tensor.type), 0);
        }
        auto* handle = new aclTensor(tensor);
        Adopt(handle);
        return handle;
    } catch (const Refusal& refusal) {
        Report("aclCreateTensor", refusal);
        return nullptr;
    }
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size)
{
    return CreateArray<aclIntArray>(__func__, value, size);
}

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size)
{
    return CreateArray<aclFloatArray>(__func__, value, size);
}

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size)
{
    return CreateArray<aclBoolArray>(__func__, value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy<aclTensor>(__func__, tensor); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy<Array>(__func__, array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Destroy<Array>(__func__, array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Destroy<Array>(__func__, array); }

} // extern "C"
} // namespace ascrun::op
