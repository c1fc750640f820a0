// Calls ReduceSumCustom through its aclnn functions, and checks every element of every result.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "acl/acl.h"
#include "aclnn_reduce_sum_custom.h"

namespace {

using Shape = std::vector<int64_t>;

void Require(int status, const char* call)
{
    if (status != 0) {
        const char* reason = aclGetRecentErrMsg();
        std::printf("%s returned %d: %s\ntest failed\n", call, status, reason != nullptr ? reason : "no message");
        std::exit(1);
    }
}

#define REQUIRE(call) Require(call, #call)

template <typename T>
class DeviceTensor {
public:
    DeviceTensor(const std::vector<T>& values, const Shape& shape, aclDataType type) : bytes(values.size() * sizeof(T))
    {
        REQUIRE(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        REQUIRE(aclrtMemcpy(data, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        const Shape strides = {shape[1], 1};
        tensor = aclCreateTensor(shape.data(), 2, type, strides.data(), 0, ACL_FORMAT_ND, shape.data(), 2, data);
    }

    DeviceTensor(const DeviceTensor&) = delete;

    ~DeviceTensor()
    {
        aclDestroyTensor(tensor);
        aclrtFree(data);
    }

    std::vector<T> Read() const
    {
        std::vector<T> values(bytes / sizeof(T));
        REQUIRE(aclrtMemcpy(values.data(), bytes, data, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        return values;
    }

    aclTensor* tensor = nullptr;

private:
    size_t bytes;
    void* data = nullptr;
};

void ReduceSum(aclTensor* x, int64_t axis, aclTensor* y, aclrtStream stream)
{
    aclIntArray* dim = aclCreateIntArray(&axis, 1);
    uint64_t workspaceSize = 0;
    aclOpExecutor* executor = nullptr;
    REQUIRE(aclnnReduceSumCustomGetWorkspaceSize(x, dim, y, &workspaceSize, &executor));
    void* workspace = nullptr;
    if (workspaceSize != 0) {
        REQUIRE(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    REQUIRE(aclnnReduceSumCustom(workspace, workspaceSize, executor, stream));
    REQUIRE(aclrtSynchronizeStream(stream));
    if (workspace != nullptr) {
        REQUIRE(aclrtFree(workspace));
    }
    aclDestroyIntArray(dim);
}

// The values are multiples of `step`, small enough for every sum to be exact in whatever order it is added.
template <typename T>
bool Check(const char* name, aclDataType type, T step, const Shape& shape, int64_t axis, aclrtStream stream)
{
    Shape reduced = shape;
    reduced[axis] = 1;
    std::mt19937 random(1);
    std::vector<T> input(shape[0] * shape[1]);
    std::vector<T> expected(reduced[0] * reduced[1]);
    for (size_t index = 0; index < input.size(); ++index) {
        input[index] = (static_cast<int32_t>(random() % 2001) - 1000) * step;
        expected[axis == 0 ? index % shape[1] : index / shape[1]] += input[index];
    }

    // No sum reaches the value that the output starts with, so an element that is never written is wrong.
    const DeviceTensor<T> x(input, shape, type);
    const DeviceTensor<T> y(std::vector<T>(expected.size(), static_cast<T>(2000000000)), reduced, type);
    ReduceSum(x.tensor, axis, y.tensor, stream);

    const std::vector<T> actual = y.Read();
    size_t wrong = 0;
    for (size_t index = 0; index < actual.size(); ++index) {
        // NaN differs from everything, so it counts too.
        if (actual[index] != expected[index] && wrong++ == 0) {
            std::printf("element %zu is %.10g, and should be %.10g\n", index, static_cast<double>(actual[index]),
                        static_cast<double>(expected[index]));
        }
    }
    std::printf("%s, %ld x %ld over dim %ld: %zu of %zu elements match\n", name, shape[0], shape[1], axis,
                actual.size() - wrong, actual.size());
    return wrong == 0;
}

bool CheckBothTypes(const Shape& shape, int64_t axis, aclrtStream stream)
{
    const bool floats = Check<float>("float32", ACL_FLOAT, 0.125F, shape, axis, stream);
    // An odd step this large gives sums that a float could not hold.
    return Check<int32_t>("int32", ACL_INT32, 40001, shape, axis, stream) && floats;
}

} // namespace

int main()
{
    aclrtStream stream = nullptr;
    REQUIRE(aclInit(nullptr));
    REQUIRE(aclrtSetDevice(0));
    REQUIRE(aclrtCreateStream(&stream));

    bool passed = CheckBothTypes({8, 2048}, 0, stream);
    passed &= CheckBothTypes({5, 301}, 0, stream);
    passed &= CheckBothTypes({3, 17}, 1, stream);

    REQUIRE(aclrtDestroyStream(stream));
    REQUIRE(aclrtResetDevice(0));
    REQUIRE(aclFinalize());
    std::puts(passed ? "test pass" : "test failed");
    return passed ? 0 : 1;
}
