// The arguments of one call, checked against the operator's definition.
#pragma once

#include <deque>
#include <memory>

#include "ascrun/op/call.h"
#include "register/op_def.h"

namespace ascrun::op {

// A device allocation that the library makes for itself.
using DeviceBytes = std::shared_ptr<uint8_t>;
DeviceBytes CopyToDevice(const void* bytes, size_t count);

class BoundArguments {
public:
    BoundArguments(const ops::OpDef& definition, const Argument* arguments, size_t count);

    // The position, in the definition's lists, of the first type combination that fits.
    size_t Combination() const;
    bool HasOnlyEmptyOutputs() const;
    gert::ExtendedKernelContext Node() const;

    std::vector<uint8_t*> addresses;
    std::vector<DeviceBytes> copies;

private:
    const gert::Tensor* BindTensor(const ops::OpParamDef& tensor, const Argument& argument);
    const gert::Tensor* BindArray(const ops::OpParamDef& tensor, const Argument& argument);
    const void* BindAttribute(const ops::OpAttrDef& attr, const Argument& argument);
    const void* Keep(std::vector<char> bytes);

    const ops::OpDef& definition_;
    std::vector<const gert::Tensor*> inputs_;
    std::vector<const gert::Tensor*> outputs_;
    std::vector<const void*> attributes_;

    // Deques, since the lists above point into them.
    std::deque<gert::Tensor> tensors_;
    std::deque<std::vector<char>> values_;
    std::deque<gert::ContinuousVector> lists_;
};

} // namespace ascrun::op
