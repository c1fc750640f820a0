// call_probes OPERATOR [WORD...] calls one of the probes, and prints its status or its output.
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "aclnn_echo.h"
#include "aclnn_listed.h"
#include "aclnn_steered.h"
#include "aclnn_templated.h"

namespace {

std::set<std::string> words;
bool Has(const char* word) { return words.count(word) != 0; }

void* lastData = nullptr;

template <typename T>
aclTensor* Tensor(std::vector<T> values, aclDataType type, aclFormat format = ACL_FORMAT_ND, int64_t offset = 0,
                  int64_t stride = 1)
{
    const int64_t size = values.size() - offset;
    values.push_back(0);
    const size_t bytes = values.size() * sizeof(T);
    aclrtMalloc(&lastData, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(lastData, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    return aclCreateTensor(&size, 1, type, &stride, offset, format, &size, 1, lastData);
}

uint64_t workspaceSize = 0;
aclOpExecutor* executor = nullptr;

// Prints the start of the tensor that was made last.
int Finish(aclnnStatus status, decltype(&aclnnEcho) run, size_t count)
{
    if (status != OK && !Has("ignore-status")) {
        printf("status %d: %s\n", status, aclGetRecentErrMsg());
        return 0;
    }
    void* workspace = nullptr;
    if (workspaceSize != 0) {
        aclrtMalloc(&workspace, workspaceSize - Has("short-workspace"), ACL_MEM_MALLOC_HUGE_FIRST);
    }
    if (Has("repeatable")) {
        aclSetAclOpExecutorRepeatable(executor);
    }
    for (int round = 0; round < 1 + Has("twice"); ++round) {
        (Has("other-operator") ? aclnnEcho : run)(workspace, workspaceSize, executor, nullptr);
    }
    aclrtSynchronizeStream(nullptr);
    std::vector<float> values(count);
    aclrtMemcpy(values.data(), count * 4, lastData, count * 4, ACL_MEMCPY_DEVICE_TO_HOST);
    for (const float value : values) {
        printf("%g ", value);
    }
    return 0;
}

int Echo()
{
    const aclFormat format = Has("nchw") ? ACL_FORMAT_NCHW : Has("nz") ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND;
    aclTensor* x = Tensor<int32_t>({11, 12, 13}, Has("uint32") ? ACL_UINT32 : ACL_INT32, format, Has("offset"),
                                   1 + Has("strided"));
    aclTensor* halves = Has("half") ? Tensor<aclFloat16>({aclFloatToFloat16(1.5)}, ACL_FLOAT16) : nullptr;
    aclTensor* extra = Has("optionals") ? Tensor<float>({2.5}, ACL_FLOAT) : nullptr;
    const int64_t ints[] = {1, 2, 3};
    const float floats[] = {0.5};
    aclIntArray* intArray = Has("optionals") ? aclCreateIntArray(ints, 3) : nullptr;
    aclFloatArray* floatArray = aclCreateFloatArray(floats, 1);
    aclTensor* y = Tensor(std::vector<float>(11), ACL_FLOAT);
    if (Has("destroyed")) {
        aclDestroyTensor(x);
    }
    x = Has("null") ? nullptr : halves ? halves : x;
    return Finish(aclnnEchoGetWorkspaceSize(x, extra, true, -300, 0.25, Has("optionals") ? "xyz" : nullptr, intArray,
                                            floatArray, y, &workspaceSize, &executor),
                  aclnnEcho, 11);
}

template <typename T>
int Listed(aclDataType type)
{
    aclTensor* parts[] = {Tensor<T>({1, 2}, type), Tensor<T>({3, 4, 5}, Has("mixed") ? ACL_INT32 : type)};
    aclTensorList* list = aclCreateTensorList(parts, 2);
    double real = 2.5;
    int8_t small = -7;
    aclScalar* steps[] = {aclCreateScalar(&small, ACL_INT8),
                          Has("null") ? nullptr : aclCreateScalar(&real, ACL_DOUBLE)};
    aclTensor* last = Tensor<T>({0}, type, Has("nz") ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND);
    aclTensor* y = Tensor(std::vector<float>(10), ACL_FLOAT);
    if (Has("destroyed")) {
        aclDestroyTensorList(aclCreateTensorList(parts, 1));
    }
    return Finish(aclnnListedGetWorkspaceSize(list, aclCreateScalar(&real, ACL_DOUBLE), aclCreateScalarList(steps, 2),
                                              last, y, &workspaceSize, &executor),
                  aclnnListed, 10);
}

// Launches on one stream, and reads the result after waiting in the way that the words say.
int Events()
{
    aclrtStream first = nullptr, second = nullptr;
    aclrtEvent before = nullptr, after = nullptr;
    aclrtCreateStream(&first);
    aclrtCreateStream(&second);
    aclrtCreateEvent(&before);
    aclrtCreateEventWithFlag(&after, Has("untimed") ? ACL_EVENT_SYNC : ACL_EVENT_TIME_LINE);
    aclnnTemplatedGetWorkspaceSize(Tensor(std::vector<float>(3), ACL_FLOAT), &workspaceSize, &executor);
    aclrtRecordEvent(before, first);
    aclnnTemplated(nullptr, 0, executor, first);
    aclrtRecordEvent(after, first);
    if (Has("other-stream")) {
        aclrtStreamWaitEvent(second, Has("early") ? before : after);
        aclrtSynchronizeStream(second);
    } else {
        aclrtSynchronizeEvent(Has("early") ? before : after);
    }
    float value = 0, milliseconds = -1;
    aclrtMemcpy(&value, 4, lastData, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    if (Has("destroyed")) {
        aclrtDestroyEvent(before);
    }
    const aclError status = aclrtEventElapsedTime(&milliseconds, before, after);
    printf("%g %d %d", value, status, milliseconds >= 0);
    return 0;
}

} // namespace

int main(int count, char** arguments)
{
    words.insert(arguments + 1, arguments + count);
    aclrtSetDevice(0);
    if (Has("echo")) {
        return Echo();
    }
    if (Has("listed")) {
        return Has("int16") ? Listed<int16_t>(ACL_INT16) : Listed<float>(ACL_FLOAT);
    }
    if (Has("events")) {
        return Events();
    }
    std::vector<int64_t> numbers;
    for (int index = 2; index < count; ++index) {
        numbers.push_back(std::atoll(arguments[index]));
    }
    if (Has("steered")) {
        aclIntArray* orders = aclCreateIntArray(numbers.data(), 5);
        aclTensor* onDevice = Tensor<int64_t>({0, 9}, ACL_INT64);
        aclTensor* total = Tensor<float>({1000}, ACL_FLOAT);
        if (Has("as-tensor")) {
            return Finish(aclnnSteeredTensorGetWorkspaceSize(onDevice, total, &workspaceSize, &executor), aclnnSteered,
                          1);
        }
        return Finish(aclnnSteeredGetWorkspaceSize(orders, total, &workspaceSize, &executor), aclnnSteered, 1);
    }
    aclTensor* y = Tensor(std::vector<float>(numbers[0]), ACL_FLOAT);
    return Finish(aclnnTemplatedGetWorkspaceSize(y, &workspaceSize, &executor), aclnnTemplated, numbers[0] ? 3 : 1);
}
