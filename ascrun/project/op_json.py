"""Checking an operator's JSON file. msopgen exits 0 on most mistakes in it, and writes a broken project."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import read_text
from ascrun.core.resources import preset_data

Entry = dict[str, Any]

_TENSOR_LISTS = ("input_desc", "output_desc")
_KEYS = {
    "operator": ("op", *_TENSOR_LISTS, "attr"),
    "tensor": ("name", "type", "format", "param_type"),
    "attribute": ("name", "type", "param_type", "default_value"),
}
_LITERALS = {
    "int": r"[-+]?\d+",
    "float": r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?f?",
    "bool": "(?i:true|false)",
}


def read(file: Path) -> list[Entry]:
    """The operators, in the one spelling that every msopgen takes."""
    return parse(read_text(file), file)


def parse(text: str, file: Path) -> list[Entry]:
    try:
        document = json.loads(text)
    except RecursionError:
        raise UsageError(f"{file}: values are nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"{file}: {error}", "JSON has no comments, no trailing commas, and plain quotes.") from None
    entries = document if isinstance(document, list) else [document]
    checker = _Checker(file)
    if not entries:
        raise checker.invalid("op", "the file defines no operator")
    operators = [checker.operator(entry, f"[{index}]." * (len(entries) > 1)) for index, entry in enumerate(entries)]
    checker.distinct([entry["op"] for entry in operators], "op")
    return operators


class _Checker:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._known = preset_data("operators")

    def invalid(self, field: str, problem: str, hint: str = "") -> UsageError:
        return UsageError(f"{self._file}: {field}: {problem}", hint)

    def distinct(self, names: Sequence[str], field: str) -> None:
        seen = set()
        for name in names:
            if name in seen:
                raise self.invalid(field, f"{name!r} is given twice")
            seen.add(name)

    def operator(self, given: Any, at: str) -> Entry:
        entry = self._object(given, at, "operator", required=("op", *_TENSOR_LISTS))
        self._identifier(entry["op"], f"{at}op")
        for key in _TENSOR_LISTS:
            if not isinstance(entry[key], list) or not entry[key]:
                raise self.invalid(at + key, "expected a list of at least one tensor")
            entry[key] = [self._tensor(tensor, f"{at}{key}[{index}].") for index, tensor in enumerate(entry[key])]
        attributes = entry.get("attr") or []
        if not isinstance(attributes, list):
            raise self.invalid(f"{at}attr", "expected a list")
        entry["attr"] = [self._attribute(item, f"{at}attr[{index}].") for index, item in enumerate(attributes)]
        # An output may share an input's name: that is an operator that works in place.
        for key in _TENSOR_LISTS:
            self.distinct([item["name"] for item in entry[key]], f"{at}{key}[].name")
            self.distinct([item["name"] for item in (*entry[key], *entry["attr"])], f"{at}attr[].name")
        self._same_counts(entry, at)
        return entry

    def _object(self, given: Any, at: str, what: str, required: Sequence[str]) -> Entry:
        if not isinstance(given, dict):
            raise self.invalid(at.rstrip(".") or "op", f"expected an object that describes one {what}")
        import difflib

        # msopgen passes over keys that it does not know, so a misspelt one loses its value.
        absent = [key for key in _KEYS[what] if key not in given]
        for key in given.keys() - _KEYS[what]:
            if meant := difflib.get_close_matches(key.lower()[:40], absent, n=1, cutoff=0.75):
                raise self.invalid(at + key, "unknown key", f"Did you mean {meant[0]}?")
        if missing := [key for key in required if given.get(key) is None]:
            raise self.invalid(at + missing[0], "missing")
        return dict(given)

    def _identifier(self, name: Any, field: str) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            hint = "Use letters, digits and underscores, and no digit in front."
            raise self.invalid(field, f"{name!r} is not a C++ identifier", hint)
        if name in self._known["cpp_keywords"] or name in self._known["reserved_names"]:
            raise self.invalid(field, f"{name!r} already means something in the generated code", "Rename it.")

    def _choice(self, value: Any, choices: Sequence[str], field: str) -> str:
        if not isinstance(value, str) or value.strip() not in choices:
            raise self.invalid(field, f"unknown value {value!r}", suggest(str(value)[:40], choices))
        return value.strip()

    def _tensor(self, given: Any, at: str) -> Entry:
        tensor = self._object(given, at, "tensor", required=("name", "type", "format"))
        self._identifier(tensor["name"], f"{at}name")
        need = tensor.get("param_type", "required")
        tensor["param_type"] = self._choice(need, ("required", "optional", "dynamic"), f"{at}param_type")
        known = {"type": [*self._known["types"], *self._known["type_groups"]], "format": self._known["formats"]}
        for key, choices in known.items():
            values = tensor[key] if isinstance(tensor[key], list) else [tensor[key]]
            if not values:
                raise self.invalid(at + key, "the list is empty")
            tensor[key] = [self._choice(value, choices, f"{at}{key}[{index}]") for index, value in enumerate(values)]
        types, formats = len(tensor["type"]), len(tensor["format"])
        if types != formats and min(types, formats) > 1:
            raise self.invalid(f"{at}format", f"{formats} formats for {types} types", "Give one for each, or just one.")
        return tensor

    def _same_counts(self, entry: Entry, at: str) -> None:
        counts = {
            f"{key}[{index}]": max(len(tensor["type"]), len(tensor["format"]))
            for key in _TENSOR_LISTS
            for index, tensor in enumerate(entry[key])
            if not set(tensor["type"]) & set(self._known["type_groups"])
        }
        first = next(iter(counts), "")
        for field, number in counts.items():
            if number != counts[first]:
                hint = "Entry i of every tensor makes one supported combination, so the lists need one length."
                raise self.invalid(f"{at}{field}.type", f"{number} entries, and {first} has {counts[first]}", hint)

    def _attribute(self, given: Any, at: str) -> Entry:
        attribute = self._object(given, at, "attribute", required=("name", "type"))
        self._identifier(attribute["name"], f"{at}name")
        kind = attribute["type"] = self._choice(attribute["type"], self._known["attribute_types"], f"{at}type")
        need = attribute.get("param_type", "required")
        attribute["param_type"] = self._choice(need, ("required", "optional"), f"{at}param_type")
        default, field = attribute.get("default_value"), f"{at}default_value"
        if default is None:
            if attribute["param_type"] == "optional":
                raise self.invalid(field, "an optional attribute needs a default")
        elif isinstance(default, list | dict) or (
            kind.startswith("list") and not re.fullmatch(r"\{.*\}|", f"{default}")
        ):
            braces = str(default)[:60].replace("[", "{").replace("]", "}") if isinstance(default, list) else "{1, 2}"
            raise self.invalid(field, "msopgen pastes it into C++ as it stands", f'Write a list as "{braces}".')
        elif attribute["param_type"] == "optional" and not re.fullmatch(
            _LITERALS.get(kind, ".*"), f"{default}".strip()
        ):
            raise self.invalid(field, f"{default!r} is not of type {kind}")
        return attribute
