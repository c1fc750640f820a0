"""The element type of the data files that a project's scripts write and read."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ascrun.core.files import read_text_or_empty
from ascrun.project.scripts import last_name, syntax_tree
from ascrun.project.values import DTYPE_ALIASES, DTYPES

WIDTHS = {name: int(bits[0]) // 8 for name in DTYPES if (bits := re.search(r"\d+", name))}
_FLOATS = {"float16": "float16", "half": "float16", "float32": "float32", "float64": "float64", "bfloat16": "bfloat16"}
_OTHER_TYPE = re.compile(r"u?int\d+|bool_?|float[48]_\w+|hifloat8|complex\d+|packbits|view|tobytes")
_KEEPS_TYPE = ("reshape", "flatten", "ravel", "copy", "transpose", "squeeze")
_KINDS = {"f": "float", "i": "int", "u": "uint"}  # in the codes of NumPy, such as "f4"
_UNKNOWN = "unknown"


class ScriptTypes:
    """`arguments` are those of the check that is given the file."""

    def __init__(self, generators: Iterable[Path], verifiers: Iterable[Path], arguments: Iterable[str] = ()) -> None:
        self._writers, self._readers = (
            [_Types(tree) for path in paths if (tree := syntax_tree(read_text_or_empty(path)))]
            for paths in (generators, verifiers)
        )
        words = (word.rpartition("=")[2] for word in arguments)
        self._given = [name for word in words if (name := DTYPE_ALIASES.get(word, word)) in WIDTHS]

    @property
    def read(self) -> set[str]:
        """The types as which the verifiers read their files, or may."""
        stated = {name for script in self._readers for name in script.read_as()}
        return {name for it in self._readers for name in it.mentioned()} if _UNKNOWN in stated else stated

    @property
    def mentioned(self) -> set[str]:
        return {name for script in (*self._writers, *self._readers) for name in script.mentioned()}

    def of_file(self, name: str) -> str | None:
        """Only where the scripts leave no doubt: bytes that are read as the wrong type hold NaNs that are not there."""
        for evidence in (
            [it for script in self._writers for it in script.written_to(name)],
            self._given,
            [it for script in self._readers for it in script.read_as()],
            [it for script in self._writers for it in script.mentioned()],
        ):
            known = set(evidence) - {_UNKNOWN}
            if len(known) > 1 or known - WIDTHS.keys():
                return self._given[0] if len(set(self._given)) == 1 else None
            if known and _UNKNOWN not in evidence:
                return known.pop()
        return None


class _Types:
    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._values: dict[str, list[ast.expr | None]] = defaultdict(list)
        assigned = {
            id(target): node.value for node in self._nodes if isinstance(node, ast.Assign) for target in node.targets
        }
        for node in self._nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._values[node.id].append(assigned.get(id(node)))
            elif isinstance(node, ast.arg):
                self._values[node.arg].append(None)

    def _calls(self, name: str) -> list[ast.Call]:
        return [node for node in self._nodes if isinstance(node, ast.Call) and last_name(node.func) == name]

    def written_to(self, file_name: str) -> list[str]:
        calls = [call for call in self._calls("tofile") if call.args and file_name in ast.dump(call.args[0])]
        return [name for call in calls if isinstance(call.func, ast.Attribute) for name in self._of(call.func.value)]

    def read_as(self) -> list[str]:
        stated = (
            [*call.args[1:2], *(it.value for it in call.keywords if it.arg == "dtype")]
            for call in self._calls("fromfile")
        )
        return [name for nodes in stated for name in self._of(nodes[0] if nodes else None)]

    def mentioned(self) -> list[str]:
        names = {node.attr for node in self._nodes if isinstance(node, ast.Attribute)}
        names |= {node.id for node in self._nodes if isinstance(node, ast.Name) and node.id not in self._values}
        names |= {node.value for node in self._nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        return [_FLOATS.get(name, name) for name in names - {"bool"} if name in _FLOATS or _OTHER_TYPE.fullmatch(name)]

    def _of(self, node: ast.expr | None, seen: frozenset[str] = frozenset()) -> list[str]:
        """The types that an array or a dtype expression may have."""
        if isinstance(node, ast.Name) and node.id in self._values:
            if node.id in seen or len(seen) > 4:
                return [] if node.id in seen else [_UNKNOWN]
            return [name for value in self._values[node.id][:16] for name in self._of(value, seen | {node.id})]
        if isinstance(node, ast.Call):
            method = last_name(node.func)
            if method in ("astype", "view", "dtype") and node.args:
                return self._of(node.args[0], seen)
            if method in _KEEPS_TYPE and isinstance(node.func, ast.Attribute):
                return self._of(node.func.value, seen)
            return self._of(next((it.value for it in node.keywords if it.arg == "dtype"), None), seen)
        name = str(node.value) if isinstance(node, ast.Constant) else last_name(node) if node else ""
        if code := re.fullmatch(r"[<=]?([fiu])([1248])", name) if isinstance(node, ast.Constant) else None:
            return [f"{_KINDS[code[1]]}{8 * int(code[2])}"]
        return [_FLOATS.get(name, name) if name in _FLOATS or _OTHER_TYPE.fullmatch(name) else _UNKNOWN]
