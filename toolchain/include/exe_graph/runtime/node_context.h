// What the contexts of tiling and of inference have in common.
#pragma once

#include <vector>

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

class ExtendedKernelContext {
public:
    // The inputs are in the order of the definition, with null for an optional one that was left out.
    ExtendedKernelContext(const char* type, const std::vector<const Tensor*>& inputs,
                          const std::vector<const Tensor*>& outputs, const RuntimeAttrs& attrs)
        : type_(type), declared_(inputs), outputs_(outputs), attrs_(attrs)
    {
        for (const Tensor* input : inputs) {
            if (input != nullptr) {
                given_.push_back(input);
            }
        }
    }

    const char* GetNodeType() const { return type_; }
    const char* GetNodeName() const { return type_; }
    const RuntimeAttrs* GetAttrs() const { return &attrs_; }
    size_t GetComputeNodeInputNum() const { return given_.size(); }
    size_t GetComputeNodeOutputNum() const { return outputs_.size(); }

    // A plain index counts the inputs that were given. The Required and Optional forms count the declared ones.
    const Tensor* GetInputTensor(size_t index) const { return At(given_, index); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return At(declared_, index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return At(declared_, index); }
    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return At(given_, index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return At(declared_, index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return At(declared_, index); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return OutputTensor(index); }

protected:
    const Tensor* OutputTensor(size_t index) const { return At(outputs_, index); }

private:
    static const Tensor* At(const std::vector<const Tensor*>& tensors, size_t index)
    {
        return index < tensors.size() ? tensors[index] : nullptr;
    }

    const char* type_;
    std::vector<const Tensor*> declared_;
    std::vector<const Tensor*> given_;
    std::vector<const Tensor*> outputs_;
    RuntimeAttrs attrs_;
};

} // namespace gert
