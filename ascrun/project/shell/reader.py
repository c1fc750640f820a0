"""Following a script's loops, branches and functions, and the other scripts that it sources or starts.

It is read as if it were given no options, in an environment that sets none of its variables.
"""

from __future__ import annotations

import fnmatch
import itertools
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import is_file, read_text, read_text_or_empty, signature
from ascrun.core.mode import MODES
from ascrun.core.recipe import Origin
from ascrun.project import script_roles
from ascrun.project.shell import conditions, syntax
from ascrun.project.shell.command import ShellCommand
from ascrun.project.shell.syntax import CASE_ARM, KEYWORDS, PROJECT, Simple
from ascrun.project.shell.variables import VARIABLE, Scope, expand, is_positional, names_behind, positional

MAX_TURNS = 64  # of a loop
_MAX_COMMANDS = 20_000
_MAX_DEPTH = 16
_MAX_CONDITION = 16  # commands between `if` and `then`

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)")
_DEFAULTING = re.compile(r"\$\{(\w+):?=(.*)\}")
_WRAPPERS = ("$", "export", "local", "readonly", "declare", "env", "time", "exec", "nohup")
_NO_STEP = {*syntax.TESTS, "echo", "printf", "exit", "return", "set", "break", "rm", "}", "done"}
_FOLDER_CHANGES = ("(", ")", "cd", "pushd", "popd")
# ascrun chooses these for each case, so a script's own values decide nothing.
_OF_THE_CASE = re.compile(r"(?i)\w*(SOC_VERSION|SCENARIO)\w*|(\w+_)?ARCH(S|ITECTURES)?")
_MODE = re.compile(r"(?i)(\w*RUN_?)?MODE")


class _Branch(NamedTuple):
    at: int
    arm: int = 0
    is_taken: bool | None = False  # None: it cannot be told
    earlier_taken: bool | None = False
    subject: str = ""  # of a `case`
    depends_on_mode: bool = False
    before: Scope | None = None


class _Place(NamedTuple):
    file: Path
    depth: int = 0
    branches: tuple[_Branch, ...] = ()
    in_unread_loop: bool = False


def commands(lines: list[tuple[int, str]], file: Path, block: int, variables: dict[str, str]) -> list[ShellCommand]:
    """The commands in numbered lines. `variables` is updated with their assignments."""
    reader = _Reader(block, Scope(variables))
    reader.read_file(syntax.simple_commands(lines), _Place(file))
    return reader.found


def script(
    file: Path, project: Path, block: int = -1, arguments: tuple[str, ...] = (), mode: str | None = None
) -> list[ShellCommand]:
    """The commands of a script that is started in its project's folder."""
    reader = _script(file, project, block, arguments, mode)
    if any(signature(path) != version for path, version in reader.versions.items()):
        _script.cache_clear()
        reader = _script(file, project, block, arguments, mode)
    return reader.found


@lru_cache(maxsize=16)
def _script(file: Path, project: Path, block: int, arguments: tuple[str, ...], mode: str | None) -> _Reader:
    reader = _Reader(block, Scope({"PWD": PROJECT, **positional(arguments)}), project, mode)
    reader.versions[file] = signature(file)
    reader.read_script(read_text(file), _Place(file))
    return reader


class _Reader:
    def __init__(self, block: int, scope: Scope, project: Path | None = None, mode: str | None = None) -> None:
        self.found: list[ShellCommand] = []
        self.versions: dict[Path, str] = {}
        self._block, self._scope, self._project, self._mode = block, scope, project, mode
        self._functions: dict[str, tuple[Sequence[Simple], Path]] = {}
        self._mentioned: set[str] = set()
        self._outer: list[Scope] = []  # of each subshell and pushd
        self._budget = _MAX_COMMANDS

    def read_script(self, text: str, place: _Place, is_sourced: bool = False) -> None:
        text = syntax.with_folders(text, f"{PROJECT}/{os.path.relpath(place.file.parent, self._project)}")
        self.read_file(syntax.simple_commands(list(enumerate(text.split("\n"), 1))), place, is_sourced)

    def read_file(self, simple: Sequence[Simple], place: _Place, is_sourced: bool = False) -> None:
        named = (it.words[-1:] if is_sourced and it.words[0] == "function" else it.words[:1] for it in simple)
        self._mentioned.update(word for words in named for word in words)
        self._read(simple, place)

    def _read(self, simple: Sequence[Simple], place: _Place) -> None:
        position, outer = 0, len(place.branches)
        while position < len(simple) and self._budget > 0 and place.depth < _MAX_DEPTH:
            words = simple[position].words
            position, self._budget = position + 1, self._budget - 1
            if words[0] == "function" and len(words) == 2:
                end = syntax.closing(simple, position, "{", "}")
                self._functions[words[1]], position = (simple[position:end], place.file), end + 1
                if words[1] not in self._mentioned:  # perhaps it is called by a variable
                    self._call([words[1]], place)
            elif words[0] in ("for", "while", "until"):
                end = syntax.closing(simple, position, "do", "done")
                self._loop(words, simple[position:end], place)
                position = end + 1
            elif words[0] in ("if", "case"):
                place = self._next_arm(place, _Branch(self._budget, subject="".join(words[1:2])), simple, position)
            elif words[0] in ("elif", "else", CASE_ARM, "fi", "esac") and len(place.branches) > outer:
                place, last = self._leave(place), place.branches[-1]
                place = place if words[0] in ("fi", "esac") else self._next_arm(place, last, simple, position)
            elif position > 1 and (test := simple[position - 2]).is_guard:
                truth = conditions.truth([test], self._known)
                truth = truth if truth is None else truth == (test.followed_by == "&&")
                guarded = self._enter(place, _Branch(self._budget), truth, test.words)
                self._command(simple[position - 1], guarded)
                self._leave(guarded)
            else:
                self._command(simple[position - 1], place)

    def _loop(self, words: Sequence[str], body: Sequence[Simple], place: _Place) -> None:
        turns = self._turns(words)
        place = place._replace(depth=place.depth + 1, in_unread_loop=place.in_unread_loop or not turns)
        heading = body[0].words if body and words[0] == "while" else []
        is_over_options = "getopts" in heading or "$#" in heading or words[2:] == ["in", "$@"]
        if not turns and (is_over_options or any(it.words[:2] in (["case", "$1"], ["case", "${1}"]) for it in body)):
            skipped = self._enter(place, _Branch(self._budget), False, ())
            self._read(body, skipped)
            self._leave(skipped)
            return
        for value in turns or [""]:
            if words[1:]:
                self._scope.assign(words[1], value if turns else f"${words[1]}")
            self._read(body, place)

    def _turns(self, words: Sequence[str]) -> list[str]:
        """Empty for a loop that cannot be read."""
        is_over_list = words[0] == "for" and words[2:3] == ["in"]
        items = [item for word in words[3:] for item in self._scope.items(word)] if is_over_list else []
        listed = " ".join(items)
        expanded = expand(listed, self._scope.values)
        if bounds := re.fullmatch(r"\{(\d{1,4})\.\.(\d{1,4})\}|\$\(seq (?:(\d{1,4}) )?(\d{1,4})\)", expanded):
            values = [*map(str, range(int(bounds[1] or bounds[3] or 1), int(bounds[2] or bounds[4]) + 1))]
        else:
            values = items if expanded == listed else expanded.split()
        return values if listed and len(values) <= MAX_TURNS and not re.search(r"[$`*?{]", "".join(values)) else []

    def _next_arm(self, place: _Place, last: _Branch, simple: Sequence[Simple], position: int) -> _Place:
        keyword, *patterns = simple[position - 1].words
        if keyword in ("if", "elif"):
            following = simple[position : position + _MAX_CONDITION]
            tests = following[: next((index for index, it in enumerate(following) if it.words == ["then"]), 0)]
            words = [word for it in tests for word in it.words]
            return self._enter(place, last, conditions.truth(tests, self._known), words)
        if keyword != CASE_ARM:
            return self._enter(place, last, keyword == "else", ())
        subject = self._known(last.subject)
        fits = None if subject is None else any(fnmatch.fnmatchcase(subject, it) for it in patterns)
        return self._enter(place, last, "*" in patterns or fits, [last.subject])

    def _enter(self, place: _Place, last: _Branch, condition: bool | None, words: Sequence[str]) -> _Place:
        earlier = conditions.either(last.earlier_taken, last.is_taken)
        is_taken = False if earlier or condition is False else None if earlier is None else condition
        on_mode = last.depends_on_mode or any(map(self._is_mode, names_behind(" ".join(words), self._scope.values)))
        before = None if is_taken else self._scope.copy()
        branch = _Branch(last.at, last.arm + 1, is_taken, earlier, last.subject, on_mode, before)
        return place._replace(branches=(*place.branches, branch))

    def _leave(self, place: _Place) -> _Place:
        *outer, last = place.branches
        if last.before and last.is_taken is None:
            self._scope.doubt_since(last.before)
        elif last.before:
            self._scope.restore(last.before)
        return place._replace(branches=tuple(outer))

    def _is_mode(self, name: str) -> bool:
        if not _MODE.fullmatch(name):
            return False
        return name.upper() != "MODE" or expand(self._scope.values.get(name, "cpu"), self._scope.values) in MODES

    def _known(self, word: str) -> str | None:
        """Its value in a condition."""
        if "$" not in word:
            return None if "`" in word else word
        values = self._scope.values
        names = names_behind(word, values)
        modes = set(filter(self._is_mode, names))
        if (modes and not self._mode) or any(
            it in self._scope.unsure or _OF_THE_CASE.fullmatch(it) for it in names - modes
        ):
            return None
        value = expand(word, {**values, **dict.fromkeys(modes, self._mode or "")})
        # A README's reader sets the variables that it leaves open.
        value = VARIABLE.sub(lambda it: it[0] * ((it[1] or it[3]) in values), value) if self._project else value
        return None if re.search("[$`]", value) else value

    def _command(self, simple: Simple, place: _Place) -> None:
        scope, first = self._scope, simple.words[0]
        if first in _FOLDER_CHANGES:
            self._change_folder(simple.words)
        elif first not in KEYWORDS and not self._sets_variables(simple.words):
            before = scope.copy() if "=" in first or first == "env" else None
            words, assigned = self._assign(simple.words)
            if first == "export" or (first == "declare" and "-x" in simple.words):
                scope.exported |= {*assigned, *words}
            elif words and first not in ("local", "readonly", "declare"):
                scope.exported |= set(assigned)
                self._start(simple, self._with_items(words), place)
                if before:  # they were for this command alone
                    scope.restore(before)

    def _with_items(self, words: list[str]) -> list[str]:
        scope = self._scope
        words = [inner for word in words for item in scope.items(word) for inner in scope.items(item)]
        program = expand(words[0], scope.values).split() if words and VARIABLE.fullmatch(words[0]) else words[:1]
        return [*(words[:1] if "$" in "".join(program) else program), *words[1:]]

    def _start(self, simple: Simple, words: list[str], place: _Place) -> None:
        if not words or (words[0] in _NO_STEP and not simple.saved_to):
            return
        if words[0] in self._functions:
            self._call(words, place)
            return
        scope, branches = self._scope, place.branches
        command = ShellCommand(
            tuple(words),
            dict(scope.values),
            Origin(place.file, simple.line),
            self._block,
            simple.saved_to,
            tuple((branch.at, branch.arm) for branch in branches),
            place.in_unread_loop,
            scope.exported,
            simple.is_fed,
            simple.followed_by,
            any(branch.is_taken is False for branch in branches),
            scope.unsure,
            any(branch.depends_on_mode for branch in branches),
        )
        if not self._follow(command, place):
            self.found.append(command)

    def _call(self, words: Sequence[str], place: _Place) -> None:
        values, (body, file) = self._scope.values, self._functions[words[0]]
        given = positional([expand(word, values) for word in words[1:]])
        outer = {name: values.pop(name) for name in list(values) if is_positional(name)}
        values.update(given)
        self._read(body, place._replace(file=file, depth=place.depth + 1))
        for name in [*filter(is_positional, values)]:
            del values[name]
        values.update(outer)

    def _follow(self, command: ShellCommand, place: _Place) -> bool:
        """Into another script of the project's. A check is not read: it is run."""
        is_sourced = command.program in ("source", ".")
        if not self._project or not (is_sourced or ".sh" in " ".join(command.words[:3])):
            return False
        words = list(command.expanded())
        is_started = is_sourced or command.program in ("bash", "sh")
        name, *arguments = [*itertools.dropwhile(lambda word: word.startswith("-"), words[is_started:])] or [""]
        relative = command.place_of(name)
        file = Path(os.path.normpath(self._project / relative)) if relative else None
        if not file or not is_file(file) or file == place.file or not (is_sourced or file.suffix == ".sh"):
            return False
        if not is_sourced and script_roles.is_check(file):
            return False
        scope, before = self._scope, self._scope.copy()
        if not is_sourced:
            given = {it: expand(f"${it}", scope.values) for it in (*scope.exported, "PWD") if it in scope.values}
            scope.restore(Scope({**given, **positional(arguments)}, scope.exported, scope.unsure))
        self.versions[file] = signature(file)
        self.read_script(read_text_or_empty(file), place._replace(file=file, depth=place.depth + 1), is_sourced)
        if not is_sourced:
            scope.restore(before)
        return True

    def _change_folder(self, words: Sequence[str]) -> None:
        scope, values = self._scope, self._scope.values
        if words[0] in ("(", "pushd"):
            self._outer.append(scope.copy())
        if words[0] == ")" and self._outer:
            scope.restore(self._outer.pop())
        elif "PWD" in values and words[0] == "popd" and self._outer:
            values["PWD"] = self._outer.pop().values["PWD"]
        elif "PWD" in values and words[0] in ("cd", "pushd"):
            path = expand(words[-1], values) if words[1:] else "$HOME"
            path = values.get("OLDPWD", "$OLDPWD") if path == "-" else path
            values["OLDPWD"] = values["PWD"]
            values["PWD"] = path if path.startswith((PROJECT, "$")) else os.path.join(values["PWD"], path)

    def _sets_variables(self, words: Sequence[str]) -> bool:
        """Carries out the commands that do so with no `=`."""
        scope = self._scope
        if words[0] == ":":
            for default in filter(None, map(_DEFAULTING.fullmatch, words[1:])):
                scope.assign(default[1], default[0])
        elif words[0] == "set" and words[1:2] == ["--"]:
            scope.values.update(positional(expand(" ".join(words[2:]), scope.values).split()))
        elif words[0] == "set":
            for word in (word for word in words[1:] if re.fullmatch(r"[-+]\w*a\w*|allexport", word)):
                scope.exports_all = word[0] != "+" and "+o" not in words
        elif words[0] == "shift":
            given = scope.items("$@")[int(words[1]) if words[1:] and words[1].isdecimal() else 1 :]
            for name in [*filter(str.isdigit, scope.values)]:
                del scope.values[name]
            scope.values.update(positional(given) if given != ["$@"] else {})
        elif words[0] == "unset":
            for name in words[1:]:
                scope.values.pop(name, None)
            scope.exported -= set(words[1:])
        elif "read" in words[:2] and (words[0] == "read" or words[0].startswith("IFS=")):
            for name in filter(str.isidentifier, words[words.index("read") + 1 :]):
                scope.assign(name, f"${name}")
        else:
            return False
        return True

    def _assign(self, words: list[str]) -> tuple[list[str], list[str]]:
        """Gives the command that is left, and the names."""
        words, names = list(words), []
        while words and (words[0] in (*_WRAPPERS, "timeout", "-x", "-r") or _ASSIGNMENT.fullmatch(words[0])):
            first = words.pop(0)
            if first == "timeout":
                words = words[next((n + 1 for n, word in enumerate(words) if not word.startswith("-")), 0) :]
            elif assigned := _ASSIGNMENT.fullmatch(first):
                names.append(assigned[1])
                self._scope.assign(assigned[1], assigned[3], bool(assigned[2]))
        return words, names
