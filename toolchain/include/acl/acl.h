/* The ACL runtime calls. There is one device, and a launch has finished when it returns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int aclError;
typedef void* aclrtContext;
typedef void* aclrtStream;
typedef uint16_t aclFloat16;

static const int ACL_SUCCESS = 0;
static const int ACL_ERROR_NONE = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000;
static const int ACL_ERROR_REPEAT_INITIALIZE = 100002;
static const int ACL_ERROR_RT_PARAM_INVALID = 107000;
static const int ACL_ERROR_RT_INVALID_DEVICEID = 107001;
static const int ACL_ERROR_RT_CONTEXT_NULL = 107002;
static const int ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;

typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
} aclrtMemcpyKind;

typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY
} aclrtMemMallocPolicy;

typedef enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201
} aclrtDevAttr;

aclError aclInit(const char* configPath);
aclError aclFinalize(void);
const char* aclGetRecentErrMsg(void);
float aclFloat16ToFloat(aclFloat16 value);
aclFloat16 aclFloatToFloat16(float value);

aclError aclrtSetDevice(int32_t deviceId);
aclError aclrtResetDevice(int32_t deviceId);
aclError aclrtGetDevice(int32_t* deviceId);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attribute, int64_t* value);
aclError aclrtGetRunMode(aclrtRunMode* mode);
const char* aclrtGetSocName(void);
aclError aclrtSynchronizeDevice(void);

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext* context);

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);

aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t size);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMemcpy(void* dst, size_t dstSize, const void* src, size_t count, aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* dst, size_t dstSize, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream);
aclError aclrtMemset(void* dst, size_t dstSize, int32_t value, size_t count);
aclError aclrtMemsetAsync(void* dst, size_t dstSize, int32_t value, size_t count, aclrtStream stream);

/* The calls that can fault go through these macros, so that the message can name the caller's line. */
aclError AscrunMalloc(const char* file, int line, void** pointer, size_t size, aclrtMemMallocPolicy policy);
aclError AscrunMemcpy(const char* file, int line, void* dst, size_t dstSize, const void* src, size_t count,
                      aclrtMemcpyKind kind);
aclError AscrunMemcpyAsync(const char* file, int line, void* dst, size_t dstSize, const void* src, size_t count,
                           aclrtMemcpyKind kind, aclrtStream stream);
aclError AscrunMemset(const char* file, int line, void* dst, size_t dstSize, int32_t value, size_t count);
aclError AscrunMemsetAsync(const char* file, int line, void* dst, size_t dstSize, int32_t value, size_t count,
                           aclrtStream stream);

#define aclrtMalloc(...) AscrunMalloc(__FILE__, __LINE__, __VA_ARGS__)
#define aclrtMemcpy(...) AscrunMemcpy(__FILE__, __LINE__, __VA_ARGS__)
#define aclrtMemcpyAsync(...) AscrunMemcpyAsync(__FILE__, __LINE__, __VA_ARGS__)
#define aclrtMemset(...) AscrunMemset(__FILE__, __LINE__, __VA_ARGS__)
#define aclrtMemsetAsync(...) AscrunMemsetAsync(__FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif
