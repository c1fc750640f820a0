"""Shell commands in a README or a run.sh, read as data. Nothing here is ever executed.

Loops over plain lists are unrolled, and calls of the script's own functions are followed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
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
    | (?P<separator>&&|\|\||[;|&；])
    | (?P<word>(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|<[\w-]+>|(?<==)\([^()]*\)|\$\([^()]*\)|[^\s;|&<>；])+)""",
    re.VERBOSE,
)
_QUOTING = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)")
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
    is_conditional: bool = False
    in_unread_loop: bool = False  # it runs an unknown number of times

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])


class _Simple(NamedTuple):
    words: list[str]
    saved_to: str
    line: int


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
        yield number, "".join(f"{inner};" for inner in captured) + (_CAPTURED.sub("$()", text) if captured else text), document


def _split(text: str, document: str | None, line: int) -> Iterator[_Simple]:
    parts: list[tuple[list[str], str]] = [([], "")]
    redirected = False
    for token in _TOKEN.finditer(text):
        if token["separator"]:
            parts.append(([], ""))
        elif token["redirect"]:
            redirected = "&" not in token[0][1:]
        elif token["word"] or token["placeholder"]:
            word = _QUOTING.sub(_unquoted, token[0])
            if redirected:
                parts[-1], redirected = (parts[-1][0], word), False
            elif parts[-1][0][:1] == ["tee"] and len(parts) > 1:
                parts[-2] = (parts[-2][0], word)
            else:
                parts[-1][0].append(word)
    for words, saved_to in parts:
        if header := _FUNCTION.match(" ".join(words[:4])):
            yield _Simple(["function", header[1] or header[2]], "", line)
            opening = next((index for index, word in enumerate(words) if word.endswith("{")), None)
            words = [] if opening is None else ["{", *words[opening + 1 :]]
        while words and words[0] in _KEYWORDS:
            yield _Simple([words.pop(0)], "", line)
        if words := _without_brackets(words):
            if document is not None and words[0].startswith("python") and words[1:2] in ([], ["-"]):
                words = [words[0], "-c", document, *words[2:]]
            yield _Simple(words, saved_to, line)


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
        self._budget = _MAX_COMMANDS
        self._read(simple, 0, branches=0, in_unread_loop=False)

    def _read(self, simple: Sequence[_Simple], depth: int, branches: int, in_unread_loop: bool) -> None:
        position = 0
        while position < len(simple) and self._budget > 0 and depth < _MAX_DEPTH:
            words, saved_to, line = simple[position]
            position, self._budget = position + 1, self._budget - 1
            if words[0] == "function" and len(words) == 2:
                end = _closing(simple, position, "{", "}")
                self._functions[words[1]], position = simple[position:end], end + 1
                if words[1] not in self._called:  # perhaps by a variable
                    self._read(self._functions[words[1]], depth + 1, branches + 1, in_unread_loop)
            elif words[0] in ("for", "while", "until"):
                end = _closing(simple, position, "do", "done")
                turns = self._turns(words)
                for value in turns or [""]:
                    self._variables.pop("".join(words[1:2]), None)
                    self._variables.update({words[1]: value} if turns else {})
                    self._read(simple[position:end], depth + 1, branches, in_unread_loop or not turns)
                position = end + 1
            elif words[0] in ("then", "case", "elif", "fi", "esac"):
                branches = max(0, branches + (1 if words[0] in ("then", "case") else -1))
            elif words[0] not in _KEYWORDS and (words := self._assign(words, branches > 0)):
                if words[0] in self._functions:
                    self._call(words, depth, branches, in_unread_loop)
                else:
                    origin, variables = Origin(self._file, line), dict(self._variables)
                    self.found.append(
                        ShellCommand(
                            tuple(words), variables, origin, self._block, saved_to, branches > 0, in_unread_loop
                        )
                    )

    def _call(self, words: Sequence[str], depth: int, branches: int, in_unread_loop: bool) -> None:
        outer = {name: self._variables.pop(name) for name in list(self._variables) if name.isdigit()}
        known = {**self._variables, **outer}
        given = {str(number): expand(word, known) for number, word in enumerate(words[1:10], 1) if word != "$@"}
        self._variables.update(given)
        self._read(self._functions[words[0]], depth + 1, branches, in_unread_loop)
        for name in given:
            self._variables.pop(name, None)
        self._variables.update(outer)

    def _assign(self, words: list[str], is_conditional: bool) -> list[str]:
        """Gives the command that is left. An option that overrides a default is taken for not given."""
        words = list(words)
        while words and (words[0] in _WRAPPERS or words[0] == "timeout" or _ASSIGNMENT.fullmatch(words[0])):
            first = words.pop(0)
            if first == "timeout":
                words = words[next((n + 1 for n, word in enumerate(words) if not word.startswith("-")), 0) :]
            elif (assigned := _ASSIGNMENT.fullmatch(first)) and len(self._variables) < 200:
                name, value = assigned.groups()
                if not is_conditional or name not in self._variables:
                    is_own = re.search(rf"\$\{{?({name}|\d)\b", value)
                    self._variables[name] = expand(value, self._variables) if is_own else value
        return words

    def _turns(self, words: Sequence[str]) -> list[str]:
        """Empty for a loop that cannot be read."""
        listed = " ".join(words[3:]) if words[0] == "for" and words[2:3] == ["in"] else ""
        if array := re.fullmatch(r"\$\{(\w+)\[[@*]\]\}", listed):
            listed = self._variables.get(array[1], "$").strip("()")
            words = [*words[:3], *listed.split()]
        expanded = expand(listed, self._variables)
        if bounds := re.fullmatch(r"\{(\d{1,4})\.\.(\d{1,4})\}|\$\(seq (?:(\d{1,4}) )?(\d{1,4})\)", expanded):
            values = [*map(str, range(int(bounds[1] or bounds[3] or 1), int(bounds[2] or bounds[4]) + 1))]
        else:
            values = list(words[3:]) if expanded == listed else expanded.split()
        return values if listed and len(values) <= MAX_TURNS and not re.search(r"[$`*?{]", "".join(values)) else []


def _closing(simple: Sequence[_Simple], start: int, opening: str, closing: str) -> int:
    depth = 0
    for position in range(start, len(simple)):
        depth += (simple[position].words[0] == opening) - (simple[position].words[0] == closing)
        if simple[position].words[0] == closing and depth <= 0:
            return position
    return len(simple)
