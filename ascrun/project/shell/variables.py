"""A script's variables. A value keeps its references to others, so that a case's own values can take their place."""

from __future__ import annotations

import ast
import operator
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ascrun.project.shell.syntax import MAX_LINE

VARIABLE = re.compile(r"\$\{(\w+)(?::?[-=]([^{}]*))?\}|\$(\w+)")
ARGUMENTS = "@"
_ARITHMETIC = re.compile(r"\$\(\(([\w\s+*/%<>()-]{1,200}?)\)\)(?!\))")
_ARRAY = re.compile(r"\$\{(\w+)\[[@*]\]\}|\$\{?[@*]\}?")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_MAX_VARIABLES = 400
_MAX_NESTING = 6


def expand(word: str, variables: Mapping[str, str]) -> str:
    """What is not known stays as it was written."""

    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[3], match[0] if match[2] is None else match[2])

    for _ in range(_MAX_NESTING):
        if "$" not in word:
            break
        before, word = word, VARIABLE.sub(value, word[:MAX_LINE])
        word = _ARITHMETIC.sub(lambda match: _computed(match[1]) or match[0], word) if "$((" in word else word
        if word == before:
            break
    return word


def _computed(text: str) -> str | None:
    def value(node: ast.expr) -> int:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return node.value
        if not isinstance(node, ast.BinOp):
            raise ValueError
        left, right = value(node.left), value(node.right)
        if min(left, right) < 0 or (isinstance(node.op, ast.LShift) and right > 62):  # the shell would differ
            raise ValueError
        return int(_OPERATORS[type(node.op)](left, right))

    try:
        return str(value(ast.parse(text.strip(), mode="eval").body))
    except (SyntaxError, ValueError, KeyError, ZeroDivisionError):
        return None


def names_behind(word: str, variables: Mapping[str, str]) -> set[str]:
    """The variables that make up its value, through any number of others."""
    found: set[str] = set()
    texts = [word]
    for text in texts:
        new = set(re.findall(r"\$\{?(\w+)", text)) - found
        found |= new
        texts += [variables.get(name, "") for name in new]
    return found


def positional(values: Sequence[str]) -> dict[str, str]:
    numbered = {str(number): value for number, value in enumerate(values[:9], 1)}
    return {**numbered, ARGUMENTS: f"({shlex.join(values)})"}


def is_positional(name: str) -> bool:
    return name.isdigit() or name == ARGUMENTS


@dataclass
class Scope:
    values: dict[str, str]
    exported: frozenset[str] = frozenset()
    unsure: frozenset[str] = frozenset()
    exports_all: bool = False

    def copy(self) -> Scope:
        return replace(self, values=dict(self.values))

    def assign(self, name: str, value: str, adds: bool = False) -> None:
        values = self.values
        if len(values) >= _MAX_VARIABLES and name not in values:
            return
        value = (values.get(name, "") + value).replace(")(", " ")[:MAX_LINE] if adds else value
        behind = names_behind(value, values) if "$" in value else set()
        is_unsure = not self.unsure.isdisjoint(behind) or (adds and name in self.unsure)
        if value == f"${name}":  # it is not known
            values.pop(name, None)
        elif any(it in (name, "PWD") or it.isdigit() for it in behind):
            value = expand(value, values)
        if name in values and values[name] != value:  # what was made of the old value keeps it
            users = [other for other, text in values.items() if name in text and name in names_behind(text, {})]
            values.update({other: expand(values[other], values) for other in users})
        values[name] = value
        self.unsure = self.unsure | {name} if is_unsure else self.unsure - {name}
        self.exported |= {name} if self.exports_all else set()

    def restore(self, earlier: Scope) -> None:
        self.values.clear()
        self.values.update(earlier.values)
        self.exported, self.unsure = earlier.exported, earlier.unsure

    def doubt_since(self, earlier: Scope) -> None:
        """After a branch that may not have been taken. An earlier value stands, but a list keeps what was added."""
        changed = {name for name, value in self.values.items() if earlier.values.get(name) != value} - {"PWD"}
        for name in changed & earlier.values.keys():
            if not self.values[name].startswith("("):
                self.values[name] = earlier.values[name]
        self.unsure |= changed | earlier.unsure

    def items(self, word: str) -> list[str]:
        """The words for which one stands: those of an array, or itself."""
        if "$" not in word or not (array := _ARRAY.fullmatch(word)):
            return [word]
        try:
            return shlex.split(self.values[array[1] or ARGUMENTS].removeprefix("(").removesuffix(")"))
        except (KeyError, ValueError):
            return [word]
