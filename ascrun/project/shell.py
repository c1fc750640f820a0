"""Shell commands in a README or a run.sh, read as data. Nothing here is ever executed.

Loops over plain lists are unrolled, and calls of the script's own functions are followed. A script is read as if it
were given no options.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import read_text, signature
from ascrun.core.recipe import Origin
from ascrun.project import shell_conditions, shell_syntax
from ascrun.project.shell_syntax import KEYWORDS, Simple

MAX_LINE = shell_syntax.MAX_LINE
PROJECT = shell_syntax.PROJECT
MAX_TURNS = 64  # of a loop
_MAX_COMMANDS = 20_000
_MAX_DEPTH = 16

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)")
_WRAPPERS = ("$", "export", "local", "readonly", "env", "time", "exec", "nohup")
_NO_STEP = {*shell_conditions.TESTS, "echo", "printf", "exit", "return", "shift", "set", "break", "rm", "}", "done"}
_ARRAY = re.compile(r"\$\{(\w+)\[[@*]\]\}")
# ascrun chooses these for each case, so a script's own values decide nothing.
_OF_THE_CASE = re.compile(r"(?i)\w*(RUN_?MODE|SOC_VERSION|ARCH|SCENARIO)\w*|MODE")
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
    is_opt_in: bool = False  # in a branch that the script's defaults do not take
    unsure: frozenset[str] = frozenset()  # the variables that a branch set which may not be taken

    @property
    def folder(self) -> str | None:
        """Where a script runs it, relative to the project."""
        return self.place_of(".")

    def expanded(self) -> Iterator[str]:
        """Its words. A variable that is a whole word may hold several."""
        for word in self.words:
            yield from (
                expand(word, self.variables).split() if VARIABLE.fullmatch(word) else [expand(word, self.variables)]
            )

    def place_of(self, path: str) -> str | None:
        """An expanded path of a script's, relative to the project."""
        whole = path if path.startswith(PROJECT) else os.path.join(self.variables.get("PWD", "$"), path)
        return os.path.normpath("." + whole[1:]) if whole.startswith(PROJECT) and "$" not in whole else None

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]

    def is_alternative_to(self, other: ShellCommand) -> bool:
        theirs = dict(other.branches)
        return self.origin.file == other.origin.file and any(theirs.get(at, arm) != arm for at, arm in self.branches)


class _Branch(NamedTuple):
    at: int
    arm: int
    is_taken: bool | None  # None: it cannot be told
    earlier_taken: bool | None = False

    def next(self, condition: bool | None) -> _Branch:
        earlier = shell_conditions.either(self.earlier_taken, self.is_taken)
        is_taken = False if earlier or condition is False else None if earlier is None else condition
        return _Branch(self.at, self.arm + 1, is_taken, earlier)


class _Place(NamedTuple):
    depth: int = 0
    branches: tuple[_Branch, ...] = ()
    in_unread_loop: bool = False

    @property
    def is_reached(self) -> bool | None:
        taken = [branch.is_taken for branch in self.branches]
        return False if False in taken else None if None in taken else True

    def within(self, branch: _Branch) -> _Place:
        return self._replace(branches=(*self.branches, branch))


def expand(word: str, variables: Mapping[str, str]) -> str:
    """What is not known stays as it was written."""

    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[3], match[0] if match[2] is None else match[2])

    for _ in range(4):
        if "$" not in word or (expanded := VARIABLE.sub(value, word[:MAX_LINE])) == word:
            break
        word = expanded
    return word


def commands(lines: list[tuple[int, str]], file: Path, block: int, variables: dict[str, str]) -> list[ShellCommand]:
    """The commands in numbered lines. `variables` is updated with their assignments."""
    return _Reader(shell_syntax.simple_commands(lines), file, block, variables).found


def script(file: Path, project: Path, block: int = -1, arguments: tuple[str, ...] = ()) -> list[ShellCommand]:
    """The commands of a script that is started in its project's folder."""
    return _script(file, project, block, arguments, signature(file))


@lru_cache(maxsize=16)
def _script(file: Path, project: Path, block: int, arguments: tuple[str, ...], _version: str) -> list[ShellCommand]:
    text = shell_syntax.with_folders(read_text(file), f"{PROJECT}/{os.path.relpath(file.parent, project)}")
    return commands(list(enumerate(text.split("\n"), 1)), file, block, {"PWD": PROJECT, **positional(arguments)})


class _Reader:
    def __init__(self, simple: Sequence[Simple], file: Path, block: int, variables: dict[str, str]) -> None:
        self.found: list[ShellCommand] = []
        self._file, self._block, self._variables = file, block, variables
        self._functions: dict[str, Sequence[Simple]] = {}
        self._called = {word for it in simple if it.words[0] != "function" for word in it.words[:1]}
        self._exported: frozenset[str] = frozenset()
        self._unsure: frozenset[str] = frozenset()
        self._outer_folders: list[str] = []
        self._budget = _MAX_COMMANDS
        self._read(simple, _Place())

    def _read(self, simple: Sequence[Simple], place: _Place) -> None:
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
                place = place.within(_Branch(self._budget, 0, self._truth(simple, position - 1)))
            elif words[0] in ("elif", "else", "fi", "esac") and place.branches:
                *outer, last = place.branches
                following = [last.next(self._truth(simple, position - 1))] if words[0].startswith("el") else []
                place = place._replace(branches=(*outer, *following))
            elif words[0] not in KEYWORDS:
                self._command(simple[position - 1], self._guarded(simple, position - 1, inner))

    def _truth(self, simple: Sequence[Simple], keyword: int) -> bool | None:
        if simple[keyword].words[0] not in ("if", "elif"):
            return True if simple[keyword].words[0] == "else" else None
        following = simple[keyword + 1 : keyword + _MAX_DEPTH]
        end = next((index for index, it in enumerate(following) if it.words == ["then"]), 0)
        return shell_conditions.truth(following[:end], self._known)

    def _guarded(self, simple: Sequence[Simple], position: int, place: _Place) -> _Place:
        """`[ test ] && command` is an `if` too."""
        test = simple[position - 1]
        if not position or test.followed_by not in ("&&", "||") or test.words[0] not in shell_conditions.TESTS:
            return place
        truth = shell_conditions.truth([test], self._known)
        return place.within(_Branch(self._budget, 0, truth if truth is None else truth == (test.followed_by == "&&")))

    def _known(self, word: str) -> str | None:
        names = [match[1] or match[3] for match in VARIABLE.finditer(word)]
        value = expand(word, self._variables)
        is_open = any(name in self._unsure or _OF_THE_CASE.fullmatch(name) for name in names)
        return None if is_open or re.search("[$`]", value) else value

    def _change_folder(self, words: Sequence[str]) -> None:
        variables = self._variables
        if words[0] in ("(", "pushd"):
            self._outer_folders.append(variables["PWD"])
        if words[0] in (")", "popd"):
            variables["PWD"] = self._outer_folders.pop() if self._outer_folders else variables["PWD"]
        elif words[0] != "(":
            path = expand(words[-1], variables) if words[1:] else "$HOME"
            path = variables.get("OLDPWD", "$OLDPWD") if path == "-" else path
            variables["OLDPWD"] = variables["PWD"]
            variables["PWD"] = path if path.startswith((PROJECT, "$")) else os.path.join(variables["PWD"], path)

    def _items(self, word: str) -> list[str]:
        """The words for which one stands: those of an array, or itself."""
        array = _ARRAY.fullmatch(word)
        try:
            return shlex.split(self._variables[array[1]].strip("()")) if array else [word]
        except (KeyError, ValueError):
            return [word]

    def _command(self, simple: Simple, place: _Place) -> None:
        if simple.words[0] in ("(", ")", "cd", "pushd", "popd"):
            if "PWD" in self._variables and place.is_reached is not False:
                self._change_folder(simple.words)
            return
        words, assigned = self._assign(simple.words, place)
        if any(map(_ARRAY.fullmatch, words)):
            words = [inner for word in words for item in self._items(word) for inner in self._items(item)]
        if simple.words[0] == "export":
            self._exported |= {*assigned, *words} if place.is_reached is not False else set()
        elif words[:2] == ["set", "--"]:
            self._variables.update(positional(expand(" ".join(words[2:]), self._variables).split()))
        elif words and words[0] in self._functions:
            given = positional([expand(word, self._variables) for word in words[1:] if word != "$@"])
            outer = {name: self._variables.pop(name) for name in list(self._variables) if name.isdigit()}
            self._variables.update(given)
            self._read(self._functions[words[0]], place)
            for name in given:
                self._variables.pop(name, None)
            self._variables.update(outer)
        elif words and words[0] not in _NO_STEP:
            self.found.append(
                ShellCommand(
                    tuple(words),
                    dict(self._variables),
                    Origin(self._file, simple.line),
                    self._block,
                    simple.saved_to,
                    tuple((branch.at, branch.arm) for branch in place.branches),
                    place.in_unread_loop,
                    self._exported.union(assigned) if assigned else self._exported,
                    simple.is_fed,
                    simple.followed_by,
                    place.is_reached is False,
                    self._unsure,
                )
            )

    def _assign(self, words: list[str], place: _Place) -> tuple[list[str], list[str]]:
        """Gives the command that is left, and the names."""
        words, names = list(words), []
        while words and (words[0] in _WRAPPERS or words[0] == "timeout" or _ASSIGNMENT.fullmatch(words[0])):
            first = words.pop(0)
            if first == "timeout":
                words = words[next((n + 1 for n, word in enumerate(words) if not word.startswith("-")), 0) :]
            elif (assigned := _ASSIGNMENT.fullmatch(first)) and len(self._variables) < 200:
                names.append(assigned[1])
                self._set(assigned[1], assigned[3], bool(assigned[2]), place)
        return words, names

    def _set(self, name: str, value: str, adds: bool, place: _Place) -> None:
        """What may override a default, such as an option, is taken for not given."""
        is_reached, is_new = place.is_reached, name not in self._variables
        if is_reached is False or (is_reached is None and not is_new and (not adds or place.in_unread_loop)):
            return
        if adds:
            value = (self._variables.get(name, "") + value).replace(")(", " ")[:MAX_LINE]
        is_of_the_moment = re.search(rf"\$\{{?({name}|PWD|\d)\b", value)
        self._variables[name] = expand(value, self._variables) if is_of_the_moment else value
        if is_reached is None or (name in self._unsure and not adds):
            self._unsure = self._unsure | {name} if is_reached is None else self._unsure - {name}

    def _turns(self, words: Sequence[str]) -> list[str]:
        """Empty for a loop that cannot be read."""
        is_over_list = words[0] == "for" and words[2:3] == ["in"]
        items = [item for word in words[3:] for item in self._items(word)] if is_over_list else []
        listed = " ".join(items)
        expanded = expand(listed, self._variables)
        if bounds := re.fullmatch(r"\{(\d{1,4})\.\.(\d{1,4})\}|\$\(seq (?:(\d{1,4}) )?(\d{1,4})\)", expanded):
            values = [*map(str, range(int(bounds[1] or bounds[3] or 1), int(bounds[2] or bounds[4]) + 1))]
        else:
            values = items if expanded == listed else expanded.split()
        return values if listed and len(values) <= MAX_TURNS and not re.search(r"[$`*?{]", "".join(values)) else []


def positional(values: Sequence[str]) -> dict[str, str]:
    return {str(number): value for number, value in enumerate(values[:9], 1)}


def _closing(simple: Sequence[Simple], start: int, opening: str, closing: str) -> int:
    depth = 0
    for position in range(start, len(simple)):
        depth += (simple[position].words[0] == opening) - (simple[position].words[0] == closing)
        if simple[position].words[0] == closing and depth <= 0:
            return position
    return len(simple)
