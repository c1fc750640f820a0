#include <cstdio>

#include "acl/acl_op_compiler.h"
#include "aclnn_fmax.h"

static aclTensor* Load(const char* path, aclTensorDesc* desc, aclDataBuffer** buffer)
{
    const size_t bytes = aclGetTensorDescSize(desc);
    char host[256];
    void* device = nullptr;
    aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, bytes, host, fread(host, 1, bytes, fopen(path, "rb")), ACL_MEMCPY_HOST_TO_DEVICE);
    *buffer = aclCreateDataBuffer(device, bytes);
    int64_t dims[2];
    const size_t count = aclGetTensorDescNumDims(desc);
    for (size_t index = 0; index < count; ++index) {
        aclGetTensorDescDimV2(desc, index, dims + index);
    }
    return aclCreateTensor(dims, count, aclGetTensorDescType(desc), nullptr, 0, aclGetTensorDescFormat(desc), dims,
                           count, device);
}

int main()
{
    aclrtSetDevice(0);
    const int64_t shape[] = {4, 8};
    aclTensorDesc* matrix = aclCreateTensorDesc(ACL_FLOAT, 2, shape, ACL_FORMAT_ND);
    aclDataBuffer *values, *unused;
    aclTensor* x = Load("../input/x.bin", matrix, &values);
    aclTensor* floor = Load("../input/floor.bin", aclCreateTensorDesc(ACL_FLOAT, 0, nullptr, ACL_FORMAT_ND), &unused);
    uint64_t workspace = 0;
    aclOpExecutor* executor = nullptr;
    aclnnFmaxGetWorkspaceSize(x, floor, &workspace, &executor);
    aclnnFmax(nullptr, workspace, executor, nullptr);
    aclrtSynchronizeStream(nullptr);

    float result[32];
    aclrtMemcpy(result, sizeof(result), aclGetDataBufferAddr(values), aclGetDataBufferSizeV2(values),
                ACL_MEMCPY_DEVICE_TO_HOST);
    fwrite(result, sizeof(float), aclGetTensorDescElementCount(matrix), fopen("../output/output.bin", "wb"));
    aclDestroyTensorDesc(matrix);
    return aclDestroyDataBuffer(values);
}
