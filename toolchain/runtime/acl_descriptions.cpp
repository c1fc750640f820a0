// The descriptions of tensors and buffers in which callers keep their shapes and addresses.
#include "acl_calls.h"
#include "graph/types.h"

struct aclTensorDesc {
    aclDataType type;
    aclFormat format;
    std::vector<int64_t> dims;
};

struct aclDataBuffer {
    void* data;
    size_t bytes;
};

namespace ascrun {
extern "C" {

size_t aclDataTypeSize(aclDataType dataType)
{
    return dataType < 0 ? 0 : std::max(ge::GetSizeByDataType(static_cast<ge::DataType>(dataType)), 0);
}

aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims, aclFormat format)
{
    if (numDims < 0 || (numDims > 0 && dims == nullptr)) {
        Refuse(ACL_ERROR_INVALID_PARAM, "aclCreateTensorDesc was given a negative number of dimensions, or null");
        return nullptr;
    }
    return new aclTensorDesc{dataType, format, {dims, dims + numDims}};
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) { delete desc; }
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) { return desc ? desc->type : ACL_DT_UNDEFINED; }
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) { return desc ? desc->format : ACL_FORMAT_UNDEFINED; }
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) { return desc ? desc->dims.size() : 0; }

// 1 for a scalar, and 0 if a dimension is unknown.
size_t aclGetTensorDescElementCount(const aclTensorDesc* desc)
{
    size_t count = desc != nullptr;
    for (size_t index = 0; index < aclGetTensorDescNumDims(desc); ++index) {
        if (desc->dims[index] < 0 || __builtin_mul_overflow(count, desc->dims[index], &count)) {
            return 0;
        }
    }
    return count;
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc)
{
    return aclGetTensorDescElementCount(desc) * aclDataTypeSize(aclGetTensorDescType(desc));
}

int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index)
{
    return index < aclGetTensorDescNumDims(desc) ? desc->dims[index] : -1;
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* dimSize)
{
    if (index >= aclGetTensorDescNumDims(desc)) {
        return Refuse(ACL_ERROR_INVALID_PARAM, "aclGetTensorDescDimV2 was asked for a dimension past the last");
    }
    return Answer(dimSize, desc->dims[index]);
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) { return new aclDataBuffer{data, size}; }
void* aclGetDataBufferAddr(const aclDataBuffer* buffer) { return buffer ? buffer->data : nullptr; }
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) { return buffer ? buffer->bytes : 0; }

aclError aclDestroyDataBuffer(const aclDataBuffer* buffer)
{
    if (buffer == nullptr) {
        return Refuse(ACL_ERROR_INVALID_PARAM, "aclDestroyDataBuffer was given a null pointer");
    }
    delete buffer;
    return ACL_SUCCESS;
}

} // extern "C"
} // namespace ascrun
