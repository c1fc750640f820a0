// The ACL runtime calls. A call that would lose or corrupt data is a fault, since most programs never look at a
// status. Any other mistake gets its error code and a warning.
#include "acl/acl.h"

#include <mutex>

#include "acl_calls.h"
#include "device.h"

namespace ascrun {
namespace {

// A context or a stream. For a stream, `unfinished` is a kernel launched since it was last synchronised.
struct Handle {
    uintptr_t id;
    bool isStream;
    const char* unfinished;
    Progress progress = {};
};

constexpr uintptr_t DEFAULT_STREAM = 0;
constexpr uintptr_t DEFAULT_CONTEXT = 1;

struct Device {
    std::mutex mutex;
    bool initialised = false;
    int users = 0;
    uintptr_t nextId = DEFAULT_CONTEXT + 1;
    std::vector<Handle> handles = {{DEFAULT_STREAM, true, nullptr}, {DEFAULT_CONTEXT, false, nullptr}};

    Handle* Find(void* handle, bool isStream)
    {
        for (Handle& each : handles) {
            if (each.id == reinterpret_cast<uintptr_t>(handle) && each.isStream == isStream) {
                return &each;
            }
        }
        return nullptr;
    }

    void* Create(bool isStream)
    {
        handles.push_back({nextId, isStream, nullptr});
        return reinterpret_cast<void*>(nextId++);
    }

    bool Destroy(void* handle, bool isStream)
    {
        Handle* found = Find(handle, isStream);
        if (found == nullptr || found->id <= DEFAULT_CONTEXT) {
            return false;
        }
        *found = handles.back();
        handles.pop_back();
        return true;
    }
};

// Holds the device's lock for as long as it lives.
class LockedDevice {
public:
    Device* operator->() const { return &device_; }

private:
    static Device& Instance()
    {
        static Device& device = *new Device;
        return device;
    }

    Device& device_ = Instance();
    std::lock_guard<std::mutex> lock_{device_.mutex};
};

__thread const char* recentError = nullptr;
__thread uintptr_t currentContext = DEFAULT_CONTEXT;

void RequireOpenDevice(const char* name, Site site)
{
    if (LockedDevice()->users == 0) {
        Fault(site, "%s with no device open; call aclrtSetDevice first", name);
    }
}

void RequireStream(const char* name, aclrtStream stream, Site site)
{
    if (LockedDevice()->Find(stream, true) == nullptr) {
        Fault(site, "%s on a stream that was never created or is destroyed", name);
    }
}

// Returns whether the bytes are on the device. Ordinary host memory has no known bounds.
bool CheckBounds(const char* name, const char* verb, const void* pointer, size_t count, Site site)
{
    if (pointer == nullptr) {
        Fault(site, "%s %s a null pointer", name, verb);
    }
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    Allocation allocation{0, 0, false, NO_SITE};
    if (!FindAllocation(address, allocation)) {
        return false;
    }
    const int64_t offset = address - allocation.begin;
    if (offset < 0 || count > allocation.bytes || offset + count > allocation.bytes) {
        Fault(site, "%s %s bytes [%ld, %lu) of %s", name, verb, offset, offset + count, Describe(allocation).c_str());
    }
    return allocation.onDevice;
}

void CheckRoom(const char* name, size_t room, size_t count, Site site)
{
    if (count > room) {
        Fault(site, "%s of %zu bytes into a destination whose size is given as %zu", name, count, room);
    }
}

// Returns whether it read from the device.
bool Memcpy(const char* name, void* dst, size_t room, const void* src, size_t count, aclrtMemcpyKind kind, Site site)
{
    if (count == 0) {
        return false;
    }
    CheckRoom(name, room, count, site);
    const bool toDevice = CheckBounds(name, "writes", dst, count, site);
    const bool fromDevice = CheckBounds(name, "reads", src, count, site);
    // CANN finds the direction from the addresses, so only a kind that fits neither direction is wrong.
    if (kind != ACL_MEMCPY_HOST_TO_HOST && kind != ACL_MEMCPY_DEFAULT && !toDevice && !fromDevice) {
        Fault(site, "%s: the %s is not in a live device allocation", name,
              kind == ACL_MEMCPY_DEVICE_TO_HOST ? "source" : "destination");
    }
    std::memmove(dst, src, count);
    if (fromDevice && !toDevice) {
        DamageIfAsked(static_cast<uint8_t*>(dst), count);
    }
    return fromDevice;
}

void Memset(const char* name, void* dst, size_t room, int32_t value, size_t count, Site site)
{
    if (count != 0) {
        CheckRoom(name, room, count, site);
        CheckBounds(name, "writes", dst, count, site);
        std::memset(dst, value, count);
    }
}

aclError Malloc(void** pointer, size_t size, bool onDevice, Site site)
{
    if (pointer == nullptr || size == 0) {
        return Refuse(ACL_ERROR_INVALID_PARAM, "an allocation of 0 bytes, or into a null pointer, was refused", site);
    }
    // aclrtMalloc is documented to add a block after the last one, on every chip before the 950.
    *pointer = Allocate(size, onDevice, site, onDevice && CurrentChip().arch != 3510 ? 32 : 0);
    return *pointer != nullptr ? ACL_SUCCESS : Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory", site);
}

aclError NoSuchDevice() { return Refuse(ACL_ERROR_RT_INVALID_DEVICEID, "the only device is device 0"); }
aclError NoContext() { return Refuse(ACL_ERROR_RT_CONTEXT_NULL, "no device is open; call aclrtSetDevice first"); }
aclError NoSuchHandle() { return Refuse(ACL_ERROR_RT_PARAM_INVALID, "an unknown stream or context was passed"); }

} // namespace

aclError Refuse(aclError code, const char* message, Site site)
{
    recentError = message;
    // Warn tells messages apart by their format.
    Warn(site, message, 0);
    return code;
}

bool ProgressOf(aclrtStream stream, Progress& progress)
{
    const LockedDevice device;
    const Handle* found = device->Find(stream, true);
    if (found != nullptr) {
        progress = found->progress;
    }
    return found != nullptr;
}

bool MakeStreamWait(aclrtStream stream, const Progress& progress)
{
    const LockedDevice device;
    Handle* found = device->Find(stream, true);
    if (found == nullptr) {
        return false;
    }
    for (const auto& [other, launches] : progress) {
        found->progress[other] = std::max(found->progress[other], launches);
    }
    return true;
}

void NoteFinished(const Progress& progress)
{
    const LockedDevice device;
    for (const auto& [stream, launches] : progress) {
        if (Handle* found = device->Find(stream, true); found != nullptr && found->progress[stream] <= launches) {
            found->unfinished = nullptr;
        }
    }
}

void NoteLaunch(const LaunchConfig& launch)
{
    const std::string name = Format("launch of kernel %s", launch.kernel);
    RequireOpenDevice(name.c_str(), launch.site);
    RequireStream(name.c_str(), launch.stream, launch.site);
    const LockedDevice device;
    if (Handle* stream = device->Find(launch.stream, true)) {
        stream->unfinished = launch.kernel;
        ++stream->progress[launch.stream];
    }
}

extern "C" {

// The configuration file steers dumps and profiling, which have no effect on results.
aclError aclInit(const char*)
{
    const LockedDevice device;
    if (device->initialised) {
        recentError = "aclInit was called twice";
        return ACL_ERROR_REPEAT_INITIALIZE;
    }
    device->initialised = true;
    return ACL_SUCCESS;
}

aclError aclFinalize()
{
    LockedDevice()->initialised = false;
    return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg()
{
    const char* message = recentError;
    recentError = nullptr;
    return message;
}

void AscrunSetRecentError(const char* message) { recentError = message; }

float aclFloat16ToFloat(aclFloat16 value)
{
    half number;
    std::memcpy(static_cast<void*>(&number), &value, sizeof(value));
    return number;
}

aclFloat16 aclFloatToFloat16(float value)
{
    const half number = value;
    aclFloat16 bits;
    std::memcpy(&bits, &number, sizeof(bits));
    return bits;
}

aclError aclrtSetDevice(int32_t deviceId)
{
    if (deviceId != 0) {
        return NoSuchDevice();
    }
    ++LockedDevice()->users;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId)
{
    if (deviceId != 0) {
        return NoSuchDevice();
    }
    const LockedDevice device;
    device->users = std::max(device->users - 1, 0);
    return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t* deviceId) { return LockedDevice()->users == 0 ? NoContext() : Answer(deviceId, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return Answer(count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return Answer(mode, ACL_HOST); }
const char* aclrtGetSocName() { return CurrentChip().soc; }

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attribute, int64_t* value)
{
    if (deviceId != 0) {
        return NoSuchDevice();
    }
    switch (attribute) {
        case ACL_DEV_ATTR_AICORE_CORE_NUM:
        case ACL_DEV_ATTR_CUBE_CORE_NUM: return Answer(value, CurrentChip().cubeCores);
        case ACL_DEV_ATTR_VECTOR_CORE_NUM: return Answer(value, CurrentChip().vectorCores);
    }
    return Refuse(ACL_ERROR_INVALID_PARAM, "aclrtGetDeviceInfo knows only the numbers of cores");
}

aclError aclrtSynchronizeDevice()
{
    const LockedDevice device;
    for (Handle& handle : device->handles) {
        handle.unfinished = nullptr;
    }
    return device->users == 0 ? NoContext() : ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId)
{
    const aclError status = context == nullptr ? Answer(context, nullptr) : aclrtSetDevice(deviceId);
    if (status == ACL_SUCCESS) {
        *context = LockedDevice()->Create(false);
        currentContext = reinterpret_cast<uintptr_t>(*context);
    }
    return status;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    if (!LockedDevice()->Destroy(context, false)) {
        return NoSuchHandle();
    }
    if (currentContext == reinterpret_cast<uintptr_t>(context)) {
        currentContext = DEFAULT_CONTEXT;
    }
    return aclrtResetDevice(0);
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    if (LockedDevice()->Find(context, false) == nullptr) {
        return NoSuchHandle();
    }
    currentContext = reinterpret_cast<uintptr_t>(context);
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context)
{
    return LockedDevice()->users == 0 ? NoContext() : Answer(context, reinterpret_cast<void*>(currentContext));
}

aclError aclrtCreateStream(aclrtStream* stream)
{
    const LockedDevice device;
    return device->users == 0 ? NoContext() : Answer(stream, stream == nullptr ? nullptr : device->Create(true));
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    return LockedDevice()->Destroy(stream, true) ? ACL_SUCCESS : NoSuchHandle();
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    Progress progress;
    if (!ProgressOf(stream, progress)) {
        return NoSuchHandle();
    }
    NoteFinished(progress);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }

aclError AscrunMalloc(const char* file, int line, void** pointer, size_t size, aclrtMemMallocPolicy)
{
    RequireOpenDevice("aclrtMalloc", Site(file, line));
    return Malloc(pointer, size, true, Site(file, line));
}

aclError aclrtMallocHost(void** pointer, size_t size) { return Malloc(pointer, size, false, NO_SITE); }

aclError aclrtFree(void* pointer)
{
    return Release(pointer, true) ? ACL_SUCCESS
                                  : Refuse(ACL_ERROR_INVALID_PARAM, "aclrtFree of no live device allocation");
}

aclError aclrtFreeHost(void* pointer)
{
    return Release(pointer, false) ? ACL_SUCCESS
                                   : Refuse(ACL_ERROR_INVALID_PARAM, "aclrtFreeHost of no live host allocation");
}

aclError AscrunMemcpy(const char* file, int line, void* dst, size_t dstSize, const void* src, size_t count,
                      aclrtMemcpyKind kind)
{
    if (Memcpy("aclrtMemcpy", dst, dstSize, src, count, kind, Site(file, line))) {
        const LockedDevice device;
        for (const Handle& handle : device->handles) {
            if (handle.unfinished != nullptr) {
                Warn(Site(file, line), "aclrtMemcpy reads the device before the stream of kernel %s is synchronised; "
                                       "on an NPU the kernel may still be running", handle.unfinished);
            }
        }
    }
    return ACL_SUCCESS;
}

aclError AscrunMemcpyAsync(const char* file, int line, void* dst, size_t dstSize, const void* src, size_t count,
                           aclrtMemcpyKind kind, aclrtStream stream)
{
    RequireStream("aclrtMemcpyAsync", stream, Site(file, line));
    Memcpy("aclrtMemcpyAsync", dst, dstSize, src, count, kind, Site(file, line));
    return ACL_SUCCESS;
}

aclError AscrunMemset(const char* file, int line, void* dst, size_t dstSize, int32_t value, size_t count)
{
    Memset("aclrtMemset", dst, dstSize, value, count, Site(file, line));
    return ACL_SUCCESS;
}

aclError AscrunMemsetAsync(const char* file, int line, void* dst, size_t dstSize, int32_t value, size_t count,
                           aclrtStream stream)
{
    RequireStream("aclrtMemsetAsync", stream, Site(file, line));
    Memset("aclrtMemsetAsync", dst, dstSize, value, count, Site(file, line));
    return ACL_SUCCESS;
}

// The functions behind the macros, for a program that takes their address or looks them up by name.
aclError(aclrtMalloc)(void** pointer, size_t size, aclrtMemMallocPolicy policy)
{
    return AscrunMalloc(nullptr, 0, pointer, size, policy);
}

aclError(aclrtMemcpy)(void* dst, size_t dstSize, const void* src, size_t count, aclrtMemcpyKind kind)
{
    return AscrunMemcpy(nullptr, 0, dst, dstSize, src, count, kind);
}

aclError(aclrtMemcpyAsync)(void* dst, size_t dstSize, const void* src, size_t count, aclrtMemcpyKind kind,
                           aclrtStream stream)
{
    return AscrunMemcpyAsync(nullptr, 0, dst, dstSize, src, count, kind, stream);
}

aclError(aclrtMemset)(void* dst, size_t dstSize, int32_t value, size_t count)
{
    return AscrunMemset(nullptr, 0, dst, dstSize, value, count);
}

aclError(aclrtMemsetAsync)(void* dst, size_t dstSize, int32_t value, size_t count, aclrtStream stream)
{
    return AscrunMemsetAsync(nullptr, 0, dst, dstSize, value, count, stream);
}

} // extern "C"
} // namespace ascrun
