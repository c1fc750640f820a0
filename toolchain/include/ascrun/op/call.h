// What the generated aclnn functions hand to the AclNN library.
#pragma once

#include "aclnn/acl_meta.h"

namespace ascrun {
namespace op {

struct Argument {
    enum Kind { TENSOR, BOOL, INT, FLOAT, STRING, BOOL_ARRAY, INT_ARRAY, FLOAT_ARRAY, TENSORS, SCALAR, SCALARS };

    Argument(const aclTensor* value) : kind(TENSOR), pointer(value) {}
    Argument(bool value) : kind(BOOL), integer(value) {}
    Argument(int64_t value) : kind(INT), integer(value) {}
    Argument(double value) : kind(FLOAT), real(value) {}
    Argument(const char* value) : kind(STRING), pointer(value) {}
    Argument(const aclBoolArray* value) : kind(BOOL_ARRAY), pointer(value) {}
    Argument(const aclIntArray* value) : kind(INT_ARRAY), pointer(value) {}
    Argument(const aclFloatArray* value) : kind(FLOAT_ARRAY), pointer(value) {}
    Argument(const aclTensorList* value) : kind(TENSORS), pointer(value) {}
    Argument(const aclScalar* value) : kind(SCALAR), pointer(value) {}
    Argument(const aclScalarList* value) : kind(SCALARS), pointer(value) {}

    Kind kind;
    const void* pointer = nullptr;
    int64_t integer = 0;
    double real = 0;
};

struct Operator;

extern "C" {

// Called while libcust_opapi.so loads. `version` stands for the toolchain's headers, and must lie in that library.
Operator* AscrunFindOperator(const char* version, const char* type, const char* fileName);

// The arguments are the inputs, the attributes and the outputs. An in-place tensor is among them twice.
aclnnStatus AscrunPrepareCall(Operator* op, const Argument* arguments, size_t count, uint64_t* workspaceSize,
                              aclOpExecutor** executor);

aclnnStatus AscrunRunCall(Operator* op, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                          aclrtStream stream);
}

} // namespace op
} // namespace ascrun
