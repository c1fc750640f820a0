// Creating and destroying tensors, scalars, and arrays and lists of them.
#include "values.h"

#include <mutex>
#include <set>

#include "aclnn/aclnn_base.h"
#include "core.h"
#include "graph/utils/type_utils.h"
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

template <typename List, typename Member>
List* CreateList(const char* function, const Member* const* members, uint64_t count)
{
    if (members == nullptr && count != 0) {
        Report(function, {NULL_PARAMETER, "the members are null"});
        return nullptr;
    }
    auto* list = new List{{members, members + count}};
    Adopt(list);
    return list;
}

template <typename List>
aclnnStatus DestroyList(const char* function, const List* list)
{
    if (list != nullptr) {
        RequireLive(list, Format("the list given to %s", function).c_str());
        for (const auto* member : list->members) {
            if (Abandon(member)) {
                delete member;
            }
        }
    }
    return Destroy<List>(function, list);
}

template <typename Handle, typename T, typename Read>
aclnnStatus Tell(const char* function, const Handle* handle, T* result, Read read)
{
    if (handle == nullptr || result == nullptr) {
        return Report(function, {NULL_PARAMETER, "an argument is null"});
    }
    RequireLive(handle, Format("the argument of %s", function).c_str());
    *result = static_cast<T>(read());
    return OK;
}

size_t CopyDims(const gert::Shape& shape, int64_t** dims)
{
    *dims = new int64_t[shape.GetDimNum()];
    std::copy_n(&shape[0], shape.GetDimNum(), *dims);
    return shape.GetDimNum();
}

// The 16-bit floats convert by way of float.
template <typename T>
using BuiltIn = std::conditional_t<std::is_class_v<T>, float, T>;

// Calls `use` with a zero of the C++ type.
template <typename Use>
void WithNumberOf(ge::DataType type, Use use)
{
    switch (type) {
        case ge::DT_FLOAT: return use(float{});
        case ge::DT_FLOAT16: return use(half{});
        case ge::DT_BF16: return use(bfloat16_t{});
        case ge::DT_DOUBLE: return use(double{});
        case ge::DT_BOOL: return use(bool{});
        case ge::DT_INT8: return use(int8_t{});
        case ge::DT_INT16: return use(int16_t{});
        case ge::DT_INT32: return use(int32_t{});
        case ge::DT_INT64: return use(int64_t{});
        case ge::DT_UINT8: return use(uint8_t{});
        case ge::DT_UINT16: return use(uint16_t{});
        case ge::DT_UINT32: return use(uint32_t{});
        case ge::DT_UINT64: return use(uint64_t{});
        default: Unsupported(Format("converting a scalar to or from %s", NameOf(type)).c_str());
    }
}

} // namespace

std::vector<char> Converted(const aclScalar& scalar, ge::DataType type)
{
    if (scalar.type == type) {
        return scalar.bytes;
    }
    std::vector<char> bytes;
    WithNumberOf(scalar.type, [&](auto from) {
        std::memcpy(static_cast<void*>(&from), scalar.bytes.data(), sizeof(from));
        const auto plain = static_cast<BuiltIn<decltype(from)>>(from);
        WithNumberOf(type, [&](auto to) {
            to = static_cast<BuiltIn<decltype(to)>>(plain);
            bytes = BytesOf(&to, 1);
        });
    });
    return bytes;
}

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

const char* AscrunNameOfType(ge::DataType type) { return NameOf(type); }
const char* AscrunNameOfFormat(ge::Format format) { return NameOf(format); }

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

aclScalar* aclCreateScalar(void* value, aclDataType dataType)
{
    if (value == nullptr || aclDataTypeSize(dataType) == 0) {
        Report(__func__, {INVALID_PARAMETER, "the value is null, or its type has no size"});
        return nullptr;
    }
    auto* scalar = new aclScalar{static_cast<ge::DataType>(dataType),
                                 BytesOf(static_cast<const char*>(value), aclDataTypeSize(dataType))};
    Adopt(scalar);
    return scalar;
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size)
{
    return CreateList<aclTensorList>(__func__, value, size);
}

aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size)
{
    return CreateList<aclScalarList>(__func__, value, size);
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* count)
{
    return Tell(__func__, tensor, dims ? count : nullptr,
                [&] { return CopyDims(tensor->shape.GetOriginShape(), dims); });
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** dims, uint64_t* count)
{
    return Tell(__func__, tensor, dims ? count : nullptr,
                [&] { return CopyDims(tensor->shape.GetStorageShape(), dims); });
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType)
{
    return Tell(__func__, tensor, dataType, [&] { return tensor->type; });
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format)
{
    return Tell(__func__, tensor, format, [&] { return tensor->format; });
}

aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* size)
{
    return Tell(__func__, list, size, [&] { return list->members.size(); });
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size)
{
    return Tell(__func__, array, size, [&] { return reinterpret_cast<const Array*>(array)->count; });
}

aclnnStatus aclDestroyTensorList(const aclTensorList* list) { return DestroyList(__func__, list); }
aclnnStatus aclDestroyScalarList(const aclScalarList* list) { return DestroyList(__func__, list); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy<aclScalar>(__func__, scalar); }
aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy<aclTensor>(__func__, tensor); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy<Array>(__func__, array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Destroy<Array>(__func__, array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Destroy<Array>(__func__, array); }

} // extern "C"
} // namespace ascrun::op
