"""Shell commands in a README or a run.sh, read as data. Nothing here is ever executed.

Loops over plain lists are unrolled, and calls of the script's own functions are followed.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ascrun.core.recipe import Origin

MAX_LINE = 4000
MAX_TURNS = 64  # of a loop
_MAX_COMMANDS = 20_000
_MAX_DEPTH = 16

_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>(?:\#|//\s).*)
    | (?P<placeholder><[\w-]+>\S*)
    | (?P<redirect>(?:\d?>>?|&>|<)(?:&\d)?)
    | (?P<separator>&&|\|\||;;|[;|&；])
    | (?P<word>(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|<[\w-]+>|(?<==)\([^()]*\)|\$\([^()]*\)|[^\s;|&<>；])+)""",
    re.VERBOSE,
)
_QUOTING = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)")
_OPEN_ARRAY = re.compile(r"[\w\s-]*\+?=\([^)]*")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*(['"]?)([A-Za-z_]\w*)\1""")
_INLINE_CODE = re.compile(r"""python[\d.]* +-c +(["'])(?!.*\1)""")
_CAPTURED = re.compile(r"(?:`|\$\()\s*((?:python[\d.]* +\S+\.py|\./\w|bash |cmp |diff )[^`()]*)[`)]")
_FUNCTION = re.compile(r"function ([\w-]+) ?(?:\(\))? ?(?:\{|$)|([\w-]+) ?\(\) ?\{?")
_KEYWORDS = ("if", "elif", "then", "else", "while", "until", "do", "{", "!")
_WRAPPERS = ("$", "export", "local", "readonly", "env", "time", "exec", "nohup")
VARIABLE = re.compile(r"\$\{(\w+)(?::?[-=]([^{}]*))?\}|\$(\w+)")


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    variables: dict[str, str]  # as assigned when the command is reached
    origin: Origin
    block: int = 0
    saved_to: str = ""  # the file that its output is redirected or teed to
    branches: tuple[tuple[int, int], ...] = ()  # each `if` or `case` around it, and which of its branches
    in_unread_loop: bool = False  # it runs an unknown number of times
    exported: frozenset[str] = frozenset()  # those of the variables that it gets
    is_fed: bool = False  # its input is a file or a pipe
    followed_by: str = ""  # such as | or ||

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])

    def is_alternative_to(self, other: ShellCommand) -> bool:
        theirs = dict(other.branches)
        return self.origin.file == other.origin.file and any(theirs.get(at, arm) != arm for at, arm in self.branches)


@dataclass
class _Simple:
    words: list[str]
    line: int
    saved_to: str = ""
    is_fed: bool = False
    followed_by: str = ""


class _Place(NamedTuple):
    depth: int = 0
    branches: tuple[tuple[int, int], ...] = ()
    in_unread_loop: bool = False


def expand(word: str, variables: Mapping[str, str]) -> str:
    """What is not known stays as it was written."""

    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[3], match[0] if match[2] is None else match[2])

    for _ in range(4):
        word = VARIABLE.sub(value, word[:MAX_LINE]) if "$" in word else word
    return word


def commands(lines: list[tuple[int, str]], file: Path, block: int, variables: dict[str, str]) -> list[ShellCommand]:
    """The commands in numbered lines. `variables` is updated with their assignments."""
    simple = [it for number, text, document in _statements(lines) for it in _split(text, document, number)]
    return _Reader(simple, file, block, variables).found


def _statements(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str | None]]:
    """Each with its continuation lines, and with its here-document."""
    rest = iter(lines)
    for number, line in rest:
        text = line.rstrip()[:MAX_LINE]
        while text.endswith("\\") and (following := next(rest, None)):
            text = f"{text[:-1]} {following[1].rstrip()}"[:MAX_LINE]
        while _OPEN_ARRAY.fullmatch(text) and len(text) < MAX_LINE and (following := next(rest, None)):
            text = f"{text} {following[1].partition('#')[0]}"
        is_comment = text.lstrip().startswith("#")
        if not is_comment and (quote := _INLINE_CODE.search(text)):
            for _, more in rest:
                text = f"{text}\n{more}"[: 4 * MAX_LINE]
                if re.search(rf"(?<!\\){quote[1]}", more):
                    break
        document = None
        if not is_comment and (mark := _HERE_DOCUMENT.search(text)):
            body = []
            while (following := next(rest, None)) and following[1].strip() != mark[2]:
                body.append(following[1])
            text, document = text.replace(mark[0], " "), "\n".join(body)
        # A command whose output is captured runs first, and leaves a value that we do not know.
        captured = [] if is_comment else _CAPTURED.findall(text)
        yield (
            number,
            "".join(f"{inner};" for inner in captured) + (_CAPTURED.sub("$()", text) if captured else text),
            document,
        )


def _split(text: str, document: str | None, line: int) -> Iterator[_Simple]:
    parts = [_Simple([], line)]
    redirection = ""
    for token in _TOKEN.finditer(text):
        if token["separator"]:
            parts[-1].followed_by = token[0]
            parts.append(_Simple([], line, is_fed=token[0] == "|"))
        elif token["redirect"]:
            redirection = token[0] * ("&" not in token[0][1:])
        elif token["word"] or token["placeholder"]:
            # The items of an array keep their quotes.
            word = token[0] if re.match(r"\w+\+?=\(", token[0]) else _QUOTING.sub(_unquoted, token[0])
            if redirection == "<":
                parts[-1].is_fed = word != "/dev/null"
            elif redirection:
                parts[-1].saved_to = word
            elif parts[-1].words[:1] == ["tee"] and len(parts) > 1:
                parts[-2].saved_to = word
            else:
                parts[-1].words.append(word)
            redirection = ""
    for part in parts:
        words = part.words
        if header := _FUNCTION.match(" ".join(words[:4])):
            yield _Simple(["function", header[1] or header[2]], line)
            opening = next((index for index, word in enumerate(words) if word.endswith("{")), None)
            words = [] if opening is None else ["{", *words[opening + 1 :]]
        while words and words[0] in _KEYWORDS:
            yield _Simple([words.pop(0)], line)
        if words := _without_brackets(words):
            if document is not None and words[0].startswith("python") and words[1:2] in ([], ["-"]):
                words = [words[0], "-c", document, *words[2:]]
            yield _Simple(words, line, part.saved_to, part.is_fed, part.followed_by)
        if part.followed_by == ";;":
            yield _Simple(["else"], line)


def _unquoted(match: re.Match[str]) -> str:
    return re.sub(r'\\(["\\`])', r"\1", match[1]) if match[1] else match[2] or match[3] or ""


def _without_brackets(words: list[str]) -> list[str]:
    """Those of a subshell, and the pattern in front of a branch of `case`."""
    if len(words) > 1 and re.fullmatch(r"[^()]*\)", words[0]):
        words = words[1:]
    if words:
        words[0] = words[0].lstrip("(")
        words[-1] = words[-1].rstrip(")") if "(" not in words[-1] else words[-1]
    return words[1:] if words[:1] == [""] else words


class _Reader:
    def __init__(self, simple: Sequence[_Simple], file: Path, block: int, variables: dict[str, str]) -> None:
        self.found: list[ShellCommand] = []
        self._file, self._block, self._variables = file, block, variables
        self._functions: dict[str, Sequence[_Simple]] = {}
        self._called = {word for it in simple if it.words[0] != "function" for word in it.words[:1]}
        self._exported: set[str] = set()
        self._budget = _MAX_COMMANDS
        self._read(simple, _Place())

    def _read(self, simple: Sequence[_Simple], place: _Place) -> None:
        position = 0
        while position < len(simple) and self._budget > 0 and place.depth < _MAX_DEPTH:
            words, inner = simple[position].words, place._replace(depth=place.depth + 1)
            position, self._budget = position + 1, self._budget - 1
            if words[0] == "function" and len(words) == 2:
                end = _closing(simple, position, "{", "}")
                self._functions[words[1]], position = simple[position:end], end + 1
                if words[1] not in self._called:  # perhaps by a variable
                    self._read(self._functions[words[1]], inner)
            elif words[0] in ("for", "while", "until"):
                end = _closing(simple, position, "do", "done")
                turns = self._turns(words)
                for value in turns or [""]:
                    self._variables.pop("".join(words[1:2]), None)
                    self._variables.update({words[1]: value} if turns else {})
                    self._read(simple[position:end], inner._replace(in_unread_loop=place.in_unread_loop or not turns))
                position = end + 1
            elif words[0] in ("if", "case"):
                place = place._replace(branches=(*place.branches, (self._budget, 0)))
            elif words[0] in ("elif", "else", "fi", "esac") and place.branches:
                *outer, (at, arm) = place.branches
                place = place._replace(branches=(*outer, *[(at, arm + 1)] * words[0].startswith("el")))
            elif words[0] not in _KEYWORDS:
                self._command(simple[position - 1], inner)

    def _command(self, simple: _Simple, place: _Place) -> None:
        words, assigned = self._assign(simple.words, bool(place.branches))
        if simple.words[0] == "export":
            self._exported.update(assigned, words)
        elif words[:2] == ["set", "--"]:
            self._variables.update(_positional(expand(" ".join(words[2:]), self._variables).split()))
        elif words and words[0] in self._functions:
            given = _positional([expand(word, self._variables) for word in words[1:] if word != "$@"])
            outer = {name: self._variables.pop(name) for name in list(self._variables) if name.isdigit()}
            self._variables.update(given)
            self._read(self._functions[words[0]], place)
            for name in given:
                self._variables.pop(name, None)
            self._variables.update(outer)
        elif words:
            origin, exported = Origin(self._file, simple.line), frozenset({*self._exported, *assigned})
            around = (place.branches, place.in_unread_loop, exported, simple.is_fed, simple.followed_by)
            command = ShellCommand(tuple(words), dict(self._variables), origin, self._block, simple.saved_to, *around)
            self.found.append(command)

    def _assign(self, words: list[str], is_conditional: bool) -> tuple[list[str], list[str]]:
        """Gives the command that is left, and the names. An option that overrides a default is taken for not given."""
        words, names = list(words), []
        while words and (words[0] in _WRAPPERS or words[0] == "timeout" or _ASSIGNMENT.fullmatch(words[0])):
            first = words.pop(0)
            if first == "timeout":
                words = words[next((n + 1 for n, word in enumerate(words) if not word.startswith("-")), 0) :]
            elif (assigned := _ASSIGNMENT.fullmatch(first)) and len(self._variables) < 200:
                name, adds, value = assigned.groups()
                names.append(name)
                if adds:
                    value = (self._variables.get(name, "") + value).replace(")(", " ")[:MAX_LINE]
                if not is_conditional or adds or name not in self._variables:
                    is_own = re.search(rf"\$\{{?({name}|\d)\b", value)
                    self._variables[name] = expand(value, self._variables) if is_own else value
        return words, names

    def _turns(self, words: Sequence[str]) -> list[str]:
        """Empty for a loop that cannot be read."""
        listed = " ".join(words[3:]) if words[0] == "for" and words[2:3] == ["in"] else ""
        if array := re.fullmatch(r"\$\{(\w+)\[[@*]\]\}", listed):
            listed = self._variables.get(array[1], "$").strip("()")
            try:
                words = [*words[:3], *shlex.split(listed)]
            except ValueError:
                return []
        expanded = expand(listed, self._variables)
        if bounds := re.fullmatch(r"\{(\d{1,4})\.\.(\d{1,4})\}|\$\(seq (?:(\d{1,4}) )?(\d{1,4})\)", expanded):
            values = [*map(str, range(int(bounds[1] or bounds[3] or 1), int(bounds[2] or bounds[4]) + 1))]
        else:
            values = list(words[3:]) if expanded == listed else expanded.split()
        return values if listed and len(values) <= MAX_TURNS and not re.search(r"[$`*?{]", "".join(values)) else []


def _positional(values: Sequence[str]) -> dict[str, str]:
    return {str(number): value for number, value in enumerate(values[:9], 1)}


def _closing(simple: Sequence[_Simple], start: int, opening: str, closing: str) -> int:
    depth = 0
    for position in range(start, len(simple)):
        depth += (simple[position].words[0] == opening) - (simple[position].words[0] == closing)
        if simple[position].words[0] == closing and depth <= 0:
            return position
    return len(simple)
