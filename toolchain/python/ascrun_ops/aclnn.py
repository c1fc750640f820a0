"""The header and the source of an operator's two aclnn functions."""

import re
from typing import NamedTuple

from . import Unsupported
from .prototype import Operator, Tensor

_ATTRIBUTE_TYPES = {
    "bool": "bool ",
    "int": "int64_t ",
    "float": "double ",
    "string": "const char *",
    "list_bool": "const aclBoolArray *",
    "list_int": "const aclIntArray *",
    "list_float": "const aclFloatArray *",
}
_VALUE_TYPES = {"DT_BOOL": "list_bool", "DT_INT64": "list_int", "DT_FLOAT": "list_float"}
_SCALAR_TYPES = {"scalar": "const aclScalar *", "scalar_list": "const aclScalarList *"}
_SECOND_STEP = "void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream"


class _FirstStep(NamedTuple):
    function: str
    parameters: list[tuple[str, str]]  # type and name
    arguments: list[int]  # for each input, attribute and output, the position of its parameter


def header(operator: Operator) -> str:
    declarations = []
    for step in _first_steps(operator):
        # The names are in comments: an operator's own may be keywords, or repeat.
        parameters = "".join(f"    {kind.rstrip()} /* {name} */,\n" for kind, name in step.parameters)
        declarations.append(f"{step.function}(\n{parameters}    uint64_t *workspaceSize, aclOpExecutor **executor)")
    declarations.append(f"aclnn{operator.type}(\n    {_SECOND_STEP})")
    body = "".join(f"ACL_FUNC_VISIBILITY aclnnStatus {each};\n\n" for each in declarations)
    return (
        f'/* Generated from the definition of {operator.type}. */\n#pragma once\n\n#include "aclnn/acl_meta.h"\n\n'
        f'#ifdef __cplusplus\nextern "C" {{\n#endif\n\n{body}#ifdef __cplusplus\n}}\n#endif\n'
    )


def source(operator: Operator, interface_version: str) -> str:
    text = (
        f'// Generated from the definition of {operator.type}.\n#include "aclnn_{operator.file_name}.h"\n\n'
        '#include "ascrun/op/call.h"\n\nusing namespace ascrun::op;\n\n'
        f'static const char VERSION[] = "{interface_version}";\n'
        f'static Operator* const OPERATOR = AscrunFindOperator(VERSION, "{operator.type}", "{operator.file_name}");\n'
    )
    for step in _first_steps(operator):
        parameters = "".join(f"{kind}p{index}, " for index, (kind, _) in enumerate(step.parameters))
        text += (
            f"\naclnnStatus {step.function}({parameters}uint64_t *workspaceSize, aclOpExecutor **executor)\n{{\n"
            f"    const Argument arguments[] = {{{', '.join(f'p{index}' for index in step.arguments)}}};\n"
            f"    return AscrunPrepareCall(OPERATOR, arguments, {len(step.arguments)}, workspaceSize, executor);\n}}\n"
        )
    return (
        f"{text}\naclnnStatus aclnn{operator.type}({_SECOND_STEP})\n{{\n"
        "    return AscrunRunCall(OPERATOR, workspace, workspaceSize, executor, stream);\n}\n"
    )


def _first_steps(operator: Operator) -> list[_FirstStep]:
    steps = [_first_step(operator, "", values_as_arrays=True)]
    if any(tensor.value_depend for tensor in operator.inputs):
        steps.append(_first_step(operator, "Tensor", values_as_arrays=False))
    return steps


def _first_step(operator: Operator, variant: str, *, values_as_arrays: bool) -> _FirstStep:
    input_names = [tensor.name for tensor in operator.inputs]
    in_place = {tensor.name for tensor in operator.outputs} & set(input_names)
    parameters = []
    for tensor in operator.inputs:
        if tensor.name in in_place:
            parameters.append((_tensor_type(tensor), _camel_case(tensor.name) + "Ref"))
        else:
            kind = _SCALAR_TYPES.get(tensor.passed, f"const {_tensor_type(tensor)}")
            if tensor.value_depend and values_as_arrays and tensor.passed == "tensor":
                kind = _array_type(operator, tensor)
            parameters.append((kind, _camel_case(tensor.name) + "Optional" * (tensor.option == "optional")))
    for attribute in operator.attributes:
        if attribute.kind not in _ATTRIBUTE_TYPES:
            raise Unsupported(f"the {attribute.kind} attribute {attribute.name} of {operator.type}")
        kind = _ATTRIBUTE_TYPES[attribute.kind]
        may_be_null = attribute.option == "optional" and kind.endswith("*")
        parameters.append((kind, _camel_case(attribute.name) + "Optional" * may_be_null))
    arguments = list(range(len(parameters)))
    for tensor in operator.outputs:
        if tensor.name in in_place:
            arguments.append(input_names.index(tensor.name))
        else:
            arguments.append(len(parameters))
            name = "out" if len(operator.outputs) == 1 else _camel_case(tensor.name) + "Out"
            parameters.append((f"const {_tensor_type(tensor)}", name))
    return _FirstStep(f"aclnn{operator.type}{variant}GetWorkspaceSize", parameters, arguments)


def _tensor_type(tensor: Tensor) -> str:
    return "aclTensorList *" if tensor.option == "dynamic" else "aclTensor *"


def _array_type(operator: Operator, tensor: Tensor) -> str:
    # An array of integers has the type int64. The combinations with another serve callers that pass a tensor.
    types = {"DT_INT64" if "INT" in each and "DT_INT64" in tensor.types else each for each in tensor.types}
    if len(types) != 1 or not types <= _VALUE_TYPES.keys():
        raise Unsupported(f"ValueDepend on {tensor.name} of {operator.type} with the types {', '.join(tensor.types)}")
    return _ATTRIBUTE_TYPES[_VALUE_TYPES[types.pop()]]


def _camel_case(name: str) -> str:
    return re.sub(r"_+([a-z])", lambda match: match[1].upper(), name)
