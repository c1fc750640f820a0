"""What a CMake tree would define for given -D values, worked out from its text without running anything.

Planning needs this before any build folder exists. It covers the commands that Ascend projects use to choose targets
and to reject a scenario, arch or mode; whatever else a project does is unknown, and decides nothing.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import UnreadableFile, first_file, is_file, read_text, real, up_to_repository_root
from ascrun.core.recipe import Origin
from ascrun.project.cmake import syntax, values
from ascrun.project.cmake.condition import UNKNOWN, Condition
from ascrun.project.cmake.syntax import Call

LISTS = "CMakeLists.txt"
MAX_STEPS = 500_000
MAX_DEPTH = 100
_MAX_TURNS = 64

_LIBRARY_COMMANDS = ("add_library", "pybind11_add_module", "ascendc_library", "python3_add_library")
_NOT_BUILT = {"IMPORTED", "ALIAS", "INTERFACE"}
_DECIDES_NOTHING = re.compile(r"target_|link_|include_dir|add_(compile|link|def|dep)|ascendc_(compile|include)")
_SET_BY_CMAKE = re.compile(r"CMAKE_(?!ASC_|BUILD_TYPE)\w+|\w+_(FOUND|BINARY_DIR|VERSION_\w+)|UNIX|WIN32|APPLE|MSVC")


class Target(NamedTuple):
    name: str
    executable: bool
    sources: tuple[Path, ...]
    origin: Origin
    certain: bool
    place: str  # of its file, within the build folder, without a library's prefix and suffix
    shared: bool = False

    @property
    def library_place(self) -> str:
        folder, name = os.path.split(self.place)
        return os.path.join(folder, f"lib{name}.so") if self.shared else ""


class Setting(NamedTuple):
    value: str
    origin: Origin
    description: str = ""


@dataclass(eq=False)
class Folder:
    """What one directory's CMakeLists.txt, with all that it includes and calls, was seen to do."""

    targets: dict[str, Target] = field(default_factory=dict)
    external_projects: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    fatal: set[Origin] = field(default_factory=set)
    defaults: dict[str, Setting] = field(default_factory=dict)
    choices: dict[str, Setting] = field(default_factory=dict)
    overrides: dict[str, Setting] = field(default_factory=dict)  # -D values that the project replaced
    unset_reads: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)
    environment: set[str] = field(default_factory=set)
    installs: list[tuple[list[str], Origin]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class _Frame:
    folder: Path
    file: Path
    variables: dict[str, str]
    parent: dict[str, str] | None = None


def _join(folder: Path, text: str) -> Path:
    return Path(os.path.normpath(folder / text))


class _Leave(Exception):
    """return(), break() or continue()."""


class Reader:
    """Remembers what it has read, so that every leaf of a large tree shares the work."""

    def __init__(self) -> None:
        self._texts: dict[Path, str] = {}
        self._parsed: dict[str, list[Call]] = {}  # by text
        self._tops: dict[Path, Path] = {}
        self._trees: dict[tuple[Path, frozenset[tuple[str, str]]], Mapping[Path, Folder]] = {}

    def text(self, file: Path) -> str:
        if file not in self._texts:
            self._texts[file] = read_text(file)
        return self._texts[file]

    def calls(self, file: Path) -> list[Call]:
        if (text := self.text(file)) not in self._parsed:
            try:
                self._parsed[text] = syntax.parse(text)
            except syntax.TooDeep as error:
                raise UnreadableFile(f"{file}: {error}") from None
        return self._parsed[text]

    def tree(self, root: Path, defines: Mapping[str, str]) -> Mapping[Path, Folder]:
        key = (root, frozenset(defines.items()))
        if key not in self._trees and defines and self._names(root).isdisjoint(defines):
            return self.tree(root, {})
        if key not in self._trees:
            self._trees[key] = _Evaluator(self, defines).evaluate(root, self._top_of(root))
        return self._trees[key]

    def _names(self, root: Path) -> set[str]:
        """The variables that the tree reads or sets with no -D. Giving any other changes nothing."""
        return {name for folder in self.tree(root, {}).values() for name in (*folder.unset_reads, *folder.assigned)}

    def _top_of(self, root: Path) -> Path:
        """Up to where a file's existence is the project's own affair."""
        if root not in self._tops:
            top = up_to_repository_root(root)[-1]
            self._tops[root] = top if os.path.lexists(top / ".git") else root
        return self._tops[root]


class _Evaluator:
    def __init__(self, reader: Reader, defines: Mapping[str, str]) -> None:
        self._reader = reader
        self._defines = defines
        self._cache = dict(defines)
        self._folders: dict[Path, Folder] = defaultdict(Folder)
        self._routines: dict[str, tuple[Call, Path]] = {}
        self._visited: set[Path] = set()
        self._steps = 0
        self._depth = 0
        self._certain = True
        self._root = ""

    def evaluate(self, root: Path, top: Path) -> dict[Path, Folder]:
        self._root = str(top)
        self._enter(root, {"CMAKE_SOURCE_DIR": str(root), "PROJECT_BINARY_DIR": UNKNOWN}, None)
        return dict(self._folders)

    def _enter(self, folder: Path, variables: dict[str, str], parent: dict[str, str] | None) -> None:
        self._visited.add(real(folder))
        variables["CMAKE_CURRENT_SOURCE_DIR"] = str(folder)
        self._include(folder / LISTS, _Frame(folder, folder / LISTS, variables, parent))

    def _include(self, file: Path, frame: _Frame) -> None:
        calls = self._reader.calls(file)
        self._folders[frame.folder].files.append(file)
        outer = frame.variables.get("CMAKE_CURRENT_LIST_DIR", "")
        frame.variables["CMAKE_CURRENT_LIST_DIR"] = str(file.parent)
        try:
            self._block(calls, _Frame(frame.folder, file, frame.variables, frame.parent))
        except _Leave:
            pass
        finally:
            frame.variables["CMAKE_CURRENT_LIST_DIR"] = outer

    def _lookup(self, frame: _Frame) -> values.Lookup:
        def lookup(name: str) -> str | None:
            value = frame.variables.get(name, self._cache.get(name))
            if value is None and _SET_BY_CMAKE.fullmatch(name):
                self._folders[frame.folder].assigned.add(name)
                return UNKNOWN
            if value is None:
                self._folders[frame.folder].unset_reads.add(name)
            return value

        return lookup

    def _words(self, call: Call, frame: _Frame) -> list[syntax.Word]:
        return values.expand_words(call.words, self._lookup(frame), self._folders[frame.folder].environment)

    def _block(self, calls: list[Call], frame: _Frame) -> None:
        self._steps += 1 + len(calls)
        if self._steps > MAX_STEPS:
            raise UnreadableFile(f"{frame.file} loops too much to be read (limit: {MAX_STEPS:,} steps)")
        if self._depth >= MAX_DEPTH:
            raise UnreadableFile(f"{frame.file} nests too much to be read (limit: {MAX_DEPTH} levels)")
        self._depth += 1
        try:
            for call in calls:
                self._call(call, frame)
        finally:
            self._depth -= 1

    def _call(self, call: Call, frame: _Frame) -> None:
        # Such a command shows only which variables are read, and the tree without -D values has told that.
        if self._defines and _DECIDES_NOTHING.match(call.name) and call.name not in self._routines:
            return
        if call.name == "if":
            self._branch(call, frame)
            return
        if call.name == "while":
            self._repeat(call, frame)
            return
        arguments = [word.text for word in self._words(call, frame)]
        if call.name in ("function", "macro") and arguments:
            self._routines[arguments[0].lower()] = (call, frame.file)
        elif call.name == "foreach" and arguments:
            self._loop(call, arguments, frame)
        elif call.name == "block":
            self._block(call.body, frame)
        elif call.name in ("return", "break", "continue") and self._certain:
            raise _Leave(call.name)
        elif call.name in self._routines:
            self._invoke(call.name, arguments, frame)
        elif arguments:
            self._command(call.name, arguments, frame, Origin(frame.file, call.line))

    def _branch(self, call: Call, frame: _Frame) -> None:
        was_certain = self._certain
        try:
            for branch in (call, *call.branches):
                condition = Condition(self._words(branch, frame), self._lookup(frame), self._root)
                truth = branch.name == "else" or condition.truth()
                self._certain = self._certain and truth is not None
                if truth is not False:
                    self._block(branch.body, frame)
                if truth:
                    return
        finally:
            self._certain = was_certain

    def _loop(self, call: Call, arguments: list[str], frame: _Frame) -> None:
        for value in values.loop_values(arguments[1:], self._lookup(frame)):
            frame.variables[arguments[0]] = value
            if not self._turn(call, frame):
                return

    def _repeat(self, call: Call, frame: _Frame) -> None:
        """A last turn, which may or may not happen, leaves unknown whatever the loop sets."""
        for _ in range(_MAX_TURNS):
            truth = Condition(self._words(call, frame), self._lookup(frame), self._root).truth()
            if truth is None:
                break
            if not truth or not self._turn(call, frame):
                return
        was_certain, self._certain = self._certain, False
        try:
            self._turn(call, frame)
        finally:
            self._certain = was_certain

    def _turn(self, loop: Call, frame: _Frame) -> bool:
        """Whether the loop goes on."""
        try:
            self._block(loop.body, frame)
        except _Leave as leave:
            if leave.args[0] == "return":
                raise
            return bool(leave.args[0] != "break")
        return True

    def _invoke(self, name: str, arguments: list[str], frame: _Frame) -> None:
        definition, file = self._routines[name]
        parameters = [word.text for word in definition.words[1:]]
        bound = {f"ARGV{index}": value for index, value in enumerate(arguments)}
        bound.update(zip(parameters, arguments, strict=False))
        bound.update(ARGN=";".join(arguments[len(parameters) :]), ARGV=";".join(arguments), ARGC=str(len(arguments)))
        if definition.name == "macro":
            frame.variables.update(bound)
            self._block(definition.body, _Frame(frame.folder, file, frame.variables, frame.parent))
            return
        try:
            self._block(definition.body, _Frame(frame.folder, file, {**frame.variables, **bound}, frame.variables))
        except _Leave:
            return

    def _command(self, name: str, arguments: list[str], frame: _Frame, origin: Origin) -> None:
        facts, first = self._folders[frame.folder], arguments[0]
        if name == "set":
            self._set(first, arguments[1:], frame, origin)
        elif name == "option":
            self._set(first, [(arguments[2:] or ["OFF"])[0], "CACHE", "BOOL", *arguments[1:2]], frame, origin)
        elif name == "unset":
            frame.variables.pop(first, None)
        elif name == "set_property" and first == "CACHE" and arguments[2:4] == ["PROPERTY", "STRINGS"]:
            facts.choices[arguments[1]] = Setting(";".join(arguments[4:]), origin)
        elif name == "project":
            frame.variables.update(PROJECT_NAME=first, PROJECT_SOURCE_DIR=str(frame.folder))
            self._cache.setdefault("CMAKE_PROJECT_NAME", first)
        elif name == "message" and first in ("FATAL_ERROR", "SEND_ERROR") and self._certain:
            facts.fatal.add(origin)
        elif name == "include":
            modules = (f"{top}/{first}.cmake" for top in values.items(frame.variables.get("CMAKE_MODULE_PATH")))
            if module := first_file(_join(frame.folder, it) for it in (first, *modules)):
                self._include(module, frame)
        elif name == "add_subdirectory" and is_file((path := _join(frame.folder, first)) / LISTS):
            if real(path) not in self._visited:
                self._enter(path, dict(frame.variables), frame.variables)
        elif name == "externalproject_add" and "SOURCE_DIR" in arguments[:-1]:
            facts.external_projects.append(frame.folder / arguments[arguments.index("SOURCE_DIR") + 1])
        elif name == "install":
            facts.installs.append((arguments, origin))
        elif (name == "add_executable" or name in _LIBRARY_COMMANDS) and not _NOT_BUILT & set(arguments):
            sources = tuple(frame.folder / text for text in arguments[1:] if "." in text and UNKNOWN not in text)
            certain = self._certain and UNKNOWN not in first
            place = os.path.relpath(frame.folder / first, frame.variables["CMAKE_SOURCE_DIR"])
            shared = "SHARED" in arguments or (name == "add_library" and "MODULE" in arguments)
            facts.targets[first] = Target(first, name == "add_executable", sources, origin, certain, place, shared)
        elif name == "set_target_properties" and first in facts.targets and "OUTPUT_NAME" in arguments[:-1]:
            target, renamed = facts.targets[first], arguments[arguments.index("OUTPUT_NAME") + 1]
            facts.targets[first] = target._replace(place=os.path.join(os.path.dirname(target.place), renamed))
        else:
            for variable, value in values.compute(name, arguments, self._lookup(frame), frame.folder).items():
                frame.variables[variable] = value if self._certain else UNKNOWN

    def _set(self, variable: str, arguments: list[str], frame: _Frame, origin: Origin) -> None:
        facts = self._folders[frame.folder]
        facts.assigned.add(variable)
        end = next((arguments.index(word) for word in ("CACHE", "PARENT_SCOPE") if word in arguments), len(arguments))
        stated, options = ";".join(arguments[:end]), arguments[end:]
        value = stated if self._certain else UNKNOWN
        if options[:1] == ["CACHE"]:
            facts.defaults.setdefault(variable, Setting(stated, origin, "".join(options[2:3])))
            if "FORCE" not in options and "INTERNAL" not in options:
                self._cache.setdefault(variable, value)
                return
            self._cache[variable] = value
        elif options and frame.parent is not None:
            frame.parent[variable] = value
        else:
            frame.variables[variable] = value
            if variable in facts.unset_reads:  # if(NOT DEFINED X) set(X ...)
                facts.defaults.setdefault(variable, Setting(stated, origin))
        if variable in self._defines and value.lower() != self._defines[variable].lower() and UNKNOWN not in value:
            facts.overrides[variable] = Setting(value, origin)
