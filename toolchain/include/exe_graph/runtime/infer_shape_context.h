// Inference serves graph mode. An AclNN call takes its outputs' shapes from the caller, so this is only compiled.
#pragma once

#include "exe_graph/runtime/node_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const { return ShapeOf(GetInputTensor(index)); }
    const Shape* GetRequiredInputShape(size_t index) const { return ShapeOf(GetRequiredInputTensor(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return ShapeOf(GetOptionalInputTensor(index)); }
    Shape* GetOutputShape(size_t index) { return index < inferred_.size() ? &inferred_[index] : nullptr; }

    const Shape* GetDynamicInputShape(size_t index, size_t member) const
    {
        return ShapeOf(GetDynamicInputTensor(index, member));
    }

private:
    static const Shape* ShapeOf(const Tensor* tensor) { return tensor ? &tensor->GetOriginShape() : nullptr; }

    std::vector<Shape> inferred_ = std::vector<Shape>(GetComputeNodeOutputNum());
};

} // namespace gert
