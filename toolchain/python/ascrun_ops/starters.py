"""The host, tiling and kernel files that msopgen starts an operator with."""

from .prototype import Attribute, Operator, Tensor

_HOST = """\
#include "{tiling_header}"
#include "register/op_def_registry.h"

namespace optiling {{

static ge::graphStatus TilingFunc(gert::TilingContext* context)
{{
    const int64_t size = context->Get{first_side}Shape(0)->GetStorageShape().GetShapeSize();
{fill_tiling}
    context->SetBlockDim(8);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}}

}} // namespace optiling

namespace ops {{

class {type} : public OpDef {{
public:
    explicit {type}(const char* name) : OpDef(name)
    {{
{parameters}
        this->AICore().SetTiling(optiling::TilingFunc);
{configs}
    }}
}};

OP_ADD({type});

}} // namespace ops
"""

_FILL_CLASS = """\
    {type}TilingData tiling;
    tiling.set_size(size);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());"""

_TILING_CLASS = """\
#pragma once

#include "register/tilingdata_base.h"

namespace optiling {{

BEGIN_TILING_DATA_DEF({type}TilingData)
TILING_DATA_FIELD_DEF(uint32_t, size);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS({type}, {type}TilingData)

}} // namespace optiling
"""

_TILING_STRUCT = """\
#pragma once

#include <cstdint>

struct {type}TilingData {{
    uint32_t size;
}};
"""

_KERNEL = """\
#include "kernel_operator.h"
{include}
extern "C" __global__ __aicore__ void {name}({parameters})
{{
{register}    GET_TILING_DATA(tilingData, tiling);
    // The computation goes here.
}}
"""


def files(operator: Operator, layout: str) -> dict[str, str]:
    name, header = operator.file_name, f"{operator.file_name}_tiling.h"
    if layout == "8":
        tiling = {f"op_host/{header}": _TILING_CLASS.format(type=operator.type)}
        host = _host(operator, header, _FILL_CLASS.format(type=operator.type))
        include = register = ""
    else:
        tiling = {f"op_kernel/{header}": _TILING_STRUCT.format(type=operator.type)}
        fill = f"    context->GetTilingData<{operator.type}TilingData>()->size = size;"
        host = _host(operator, f"../op_kernel/{header}", fill)
        include, register = f'#include "{header}"\n', f"    REGISTER_TILING_DEFAULT({operator.type}TilingData);\n"
    inputs = [tensor.name for tensor in operator.inputs]
    outputs = [tensor.name + "_ref" * (tensor.name in inputs) for tensor in operator.outputs]
    parameters = ", ".join(f"GM_ADDR {each}" for each in (*inputs, *outputs, "workspace", "tiling"))
    kernel = _KERNEL.format(include=include, name=name, parameters=parameters, register=register)
    return {**tiling, f"op_host/{name}.cpp": host, f"op_kernel/{name}.cpp": kernel}


def _host(operator: Operator, tiling_header: str, fill_tiling: str) -> str:
    parameters = [
        *(_tensor("Input", tensor) for tensor in operator.inputs),
        *(_tensor("Output", tensor) for tensor in operator.outputs),
        *map(_attribute, operator.attributes),
    ]
    return _HOST.format(
        type=operator.type,
        tiling_header=tiling_header,
        first_side="Input" if operator.inputs and operator.inputs[0].option == "required" else "Output",
        fill_tiling=fill_tiling,
        parameters="\n".join(parameters),
        configs="\n".join(f'        this->AICore().AddConfig("{unit}");' for unit in operator.units),
    )


def _tensor(side: str, tensor: Tensor) -> str:
    types, formats = (", ".join(f"ge::{name}" for name in each) for each in (tensor.types, tensor.formats))
    calls = (f"ParamType({tensor.option.upper()})", f"DataType({{{types}}})", f"Format({{{formats}}})")
    return f'        this->{side}("{tensor.name}")' + "".join(f"\n            .{call}" for call in calls) + ";"


def _attribute(attribute: Attribute) -> str:
    setter = f"{attribute.kind.title().replace('_', '')}({attribute.default})"
    return f'        this->Attr("{attribute.name}").AttrType({attribute.option.upper()}).{setter};'
