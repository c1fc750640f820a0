"""Shell commands in a README or a run.sh, read as data. Nothing here is ever executed."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ascrun.core.recipe import Origin

MAX_LINE = 4000

_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>(?:\#|//\s).*)
    | (?P<placeholder><[\w-]+>\S*)
    | (?P<redirect>(?:\d?>>?|&>|<)(?:&\d)?)
    | (?P<separator>&&|\|\||[;|&；])
    | (?P<word>(?:"[^"]*"|'[^']*'|\\.|<[\w-]+>|[^\s;|&<>；])+)""",
    re.VERBOSE,
)
_QUOTING = re.compile(r""""([^"]*)"|'([^']*)'|\\(.)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)")
_PREFIXES = ("$", "export", "env", "time", "then", "do", "else", "exec")
VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    variables: dict[str, str]  # as assigned when the command is reached
    origin: Origin
    block: int = 0
    saved_to: str = ""  # the file that its output is redirected or teed to

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])


def commands(lines: list[tuple[int, str]], file: Path, block: int, variables: dict[str, str]) -> list[ShellCommand]:
    """The commands in numbered lines. `variables` is updated with their assignments."""
    found: list[ShellCommand] = []
    pending, start = "", 0
    for number, line in lines:
        pending, start = (pending + line.rstrip())[:MAX_LINE], start or number
        if pending.endswith("\\"):
            pending = pending[:-1] + " "
            continue
        for words, saved_to in _split(pending):
            while words and (words[0] in _PREFIXES or _ASSIGNMENT.fullmatch(words[0])):
                if (assigned := _ASSIGNMENT.fullmatch(words.pop(0))) and len(variables) < 200:
                    variables[assigned[1]] = assigned[2]
            if words:
                found.append(ShellCommand(tuple(words), dict(variables), Origin(file, start), block, saved_to))
        pending, start = "", 0
    return found


def _split(line: str) -> list[tuple[list[str], str]]:
    parts: list[tuple[list[str], str]] = [([], "")]
    redirected = False
    for token in _TOKEN.finditer(line):
        if token["separator"]:
            parts.append(([], ""))
        elif token["redirect"]:
            redirected = "&" not in token[0][1:]
        elif token["word"] or token["placeholder"]:
            word = _QUOTING.sub(lambda match: "".join(filter(None, match.groups())), token[0])
            if redirected:
                parts[-1], redirected = (parts[-1][0], word), False
            elif parts[-1][0][:1] == ["tee"] and len(parts) > 1:
                parts[-2] = (parts[-2][0], word)
            else:
                parts[-1][0].append(word)
    return parts
