"""CMake's language, read into calls and blocks. Nothing is executed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_NESTING = 64

_TOKEN = re.compile(
    r"""(?P<space>\s+)
    | (?P<comment>\#\[(?P<comment_level>=*)\[.*?(?:\](?P=comment_level)\]|\Z) | \#[^\n]*)
    | (?P<paren>[()])
    | \[(?P<level>=*)\[(?P<bracket>.*?)(?:\](?P=level)\]|\Z)
    | "(?P<quoted>[^"\\]*(?:\\.[^"\\]*)*)(?:"|\\?\Z)
    | (?P<plain>(?:[^\s()\#"\\]+|\\.?)(?:[^\s()\#"\\]+|\\.?|"[^"\n]*")*)""",
    re.VERBOSE | re.DOTALL,
)
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")


class TooDeep(ValueError):
    pass


class Word(NamedTuple):
    text: str
    quoted: bool = False
    literal: bool = False  # a bracket argument: variables are not expanded


@dataclass
class Call:
    """A command. A block has its commands in `body`; an `if` has its `elseif` and `else` in `branches`."""

    name: str
    words: list[Word]
    line: int
    body: list[Call] = field(default_factory=list)
    branches: list[Call] = field(default_factory=list)


def calls(text: str) -> list[Call]:
    """The commands in order. Text that CMake would reject is passed over: configuring will report it."""
    found: list[Call] = []
    name, line, depth = "", 1, 0
    for token in _TOKEN.finditer(text):
        paren = token["paren"]
        if token["space"] is not None or token["comment"] is not None:
            pass
        elif depth == 0:
            if paren == "(":
                found.append(Call(name.lower(), [], line))
                depth = 1
            name = token["plain"] or ""
        elif paren:
            depth += 1 if paren == "(" else -1
            if depth > MAX_NESTING:
                raise TooDeep(f"line {line} nests parentheses more than {MAX_NESTING} deep")
            if depth:
                found[-1].words.append(Word(paren))
        elif token["bracket"] is not None:
            found[-1].words.append(Word(token["bracket"].removeprefix("\n"), quoted=True, literal=True))
        else:
            quoted = token["quoted"] is not None
            found[-1].words.append(Word(token["quoted"] if quoted else token["plain"], quoted))
        line += token[0].count("\n")
    return found


def parse(text: str) -> list[Call]:
    top = Call("", [], 0)
    open_blocks = [top]
    for call in calls(text):
        block = open_blocks[-1]
        if call.name == f"end{block.name}" and block is not top:
            open_blocks.pop()
        elif call.name in ("elseif", "else") and block.name == "if":
            block.branches.append(call)
        else:
            (block.branches[-1] if block.branches else block).body.append(call)
            if call.name in _BLOCKS:
                open_blocks.append(call)
        if len(open_blocks) > MAX_NESTING:
            raise TooDeep(f"line {call.line} nests blocks more than {MAX_NESTING} deep")
    return top.body
