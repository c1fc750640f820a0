// Inference serves graph mode. An AclNN call takes its outputs' types from the caller, so this is only compiled.
#pragma once

#include "exe_graph/runtime/node_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return TypeOf(GetInputDesc(index)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return TypeOf(GetRequiredInputDesc(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return TypeOf(GetOptionalInputDesc(index)); }

    ge::DataType GetDynamicInputDataType(size_t index, size_t member) const
    {
        return TypeOf(GetDynamicInputDesc(index, member));
    }

    ge::DataType GetOutputDataType(size_t index) const
    {
        return index < inferred_.size() ? inferred_[index] : ge::DT_UNDEFINED;
    }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type)
    {
        if (index >= inferred_.size()) {
            return ge::GRAPH_PARAM_INVALID;
        }
        inferred_[index] = type;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(const CompileTimeTensorDesc* desc)
    {
        return desc ? desc->GetDataType() : ge::DT_UNDEFINED;
    }

    std::vector<ge::DataType> inferred_ = std::vector<ge::DataType>(GetComputeNodeOutputNum(), ge::DT_UNDEFINED);
};

} // namespace gert
