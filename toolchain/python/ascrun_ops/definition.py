"""Reading the JSON definition that msopgen starts from."""

import json
import math
from pathlib import Path
from typing import Any

from . import OperatorError, names
from .prototype import Attribute, Operator, Tensor

MAX_BYTES = 10 * 2**20

BAD_PARAMETER = 17
NO_OPERATOR = 18
BAD_PATH = 101
BAD_SYNTAX = 109
BAD_DATA = 112
COUNT_MISMATCH = 114

_TYPES = {spelling: name for name, element in names.ELEMENT_TYPES.items() for spelling in element.spellings}
_ATTRIBUTE_KINDS = ("bool", "int", "float", "string", "list_bool", "list_int", "list_float", "list_list_int")


def read(path: Path, chosen: str | None, units: list[str]) -> Operator:
    if path.suffix != ".json" or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise OperatorError(f"{path} is not a .json file of at most {MAX_BYTES // 2**20} MB", BAD_PATH)
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise OperatorError(f"{path} is not JSON: {error}", BAD_SYNTAX) from error
    return parse(document, chosen, units)


def parse(document: object, chosen: str | None, units: list[str]) -> Operator:
    entries = _objects(document if isinstance(document, list) else [document], "the definition")
    fitting = [entry for entry in entries if "op" in entry and chosen in (None, entry["op"])]
    if not fitting:
        raise OperatorError(f"the definition has no operator{f' named {chosen}' if chosen else ''}", NO_OPERATOR)
    if len(fitting) > 1:
        raise OperatorError("the definition has several operators; name one with -op", NO_OPERATOR)
    entry = fitting[0]
    inputs, outputs = (
        [_tensor(each) for each in _objects(entry.get(key, []), key)] for key in ("input_desc", "output_desc")
    )
    attributes = [_attribute(each) for each in _objects(entry.get("attr", []), "attr")]
    operator = Operator(_name(entry, "op"), inputs, outputs, attributes, units)
    if not outputs:
        raise OperatorError("output_desc is empty", BAD_DATA)
    for group in ([each.name for each in inputs], [each.name for each in outputs], [each.name for each in attributes]):
        if len(set(group)) != len(group):
            raise OperatorError(f"a name is used twice among {', '.join(group)}", BAD_DATA)
    if len({len(tensor.types) for tensor in operator.tensors}) > 1:
        counts = ", ".join(f"{tensor.name} has {len(tensor.types)}" for tensor in operator.tensors)
        raise OperatorError(f"the tensors need the same number of types: {counts}", COUNT_MISMATCH)
    return operator


def _objects(value: object, where: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise OperatorError(f"{where} must be a list of objects", BAD_DATA)
    return value


def _name(entry: dict[str, Any], key: str) -> str:
    if not names.is_identifier(entry.get(key)):
        raise OperatorError(f"{key} must be a C identifier, and is {entry.get(key)!r}", BAD_PARAMETER)
    return str(entry[key])


def _choice(value: object, allowed: tuple[str, ...], where: str) -> str:
    if value not in allowed:
        raise OperatorError(f"{where} is {value!r}; the bundled toolchain has {', '.join(allowed)}", BAD_PARAMETER)
    return str(value)


def _tensor(entry: dict[str, Any]) -> Tensor:
    name = _name(entry, "name")
    if name in ("workspace", "tiling"):
        raise OperatorError(f"a tensor cannot be named {name}, as every kernel has that parameter", BAD_PARAMETER)
    known = {"type": _TYPES, "format": {each.removeprefix("FORMAT_"): each for each in names.enumerators("FORMAT_")}}
    lists = []
    for key, table in known.items():
        words = entry.get(key) if isinstance(entry.get(key), list) and entry[key] else [entry.get(key)]
        lists.append([table[_choice(word, tuple(table), f"the {key} of {name}")] for word in words or []])
    count = max(map(len, lists))
    types, formats = (each * count if len(each) == 1 else each for each in lists)
    if len(types) != len(formats):
        raise OperatorError(f"{name} has {len(types)} types and {len(formats)} formats", BAD_DATA)
    option = _choice(entry.get("param_type", "required"), ("required", "optional", "dynamic"), f"param_type of {name}")
    return Tensor(name, option, types, formats)


def _attribute(entry: dict[str, Any]) -> Attribute:
    name = _name(entry, "name")
    kind = _choice(entry.get("type"), _ATTRIBUTE_KINDS, f"the type of {name}")
    option = _choice(entry.get("param_type", "required"), ("required", "optional"), f"param_type of {name}")
    default = entry.get("default_value")
    if option == "required" or default is None:
        return Attribute(name, option, kind)
    try:
        # Definitions also hold a default as text: "1", "true", or a list in braces.
        if isinstance(default, str) and kind != "string":
            default = json.loads(default.lower().replace("{", "[").replace("}", "]"))
        return Attribute(name, option, kind, _literal(default, kind))
    except (ValueError, OverflowError, RecursionError) as error:
        raise OperatorError(f"the default_value of {name} is not a {kind}", BAD_DATA) from error


def _literal(value: object, kind: str) -> str:
    if kind.startswith("list_") and isinstance(value, list):
        return "{" + ", ".join(_literal(each, kind.removeprefix("list_")) for each in value) + "}"
    if kind == "string" and isinstance(value, str):
        plain = set(range(32, 127)) - set(b'"\\?')
        return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in value.encode()) + '"'
    if isinstance(value, bool):
        if kind == "bool":
            return str(value).lower()
    elif kind == "int" and isinstance(value, int) and abs(value) < 2**63:
        return str(value)
    elif kind == "float" and isinstance(value, int | float) and math.isfinite(value):
        return f"{float(value)!r}f"
    raise ValueError(value)
