"""The files that a script may look for from its own place, so that it can run from a copy.

Run where it is, such a script would read old data and write among the sources. A file is copied if each part of its
path is named by the script, or by another script that is copied for it.
"""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ascrun.core.files import entries, is_dir, is_file, read_text_or_empty, up_to_repository_root
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.core.source_files import source_files
from ascrun.project import script_roles, scripts

_DATA_PATH = re.compile(r"(^|/)(input|output)(/|$)|\.(bin|npy)$")
_OF_A_RUN = re.compile(r"(?i)input|output|build|build_out|out|\..*|(out|result).*\.(bin|npy|txt)")
_SEARCHES_UPWARDS = re.compile(r"\bin\b.*\.parents\b|\b(while|for)\b.*\n(.*\n){0,40}.*(\.parent\b|dirname\()")
_STEP_UP = re.compile(r"\.parents\[(\d{1,2})\]|\.parent\b|dirname\(|pardir|(?<=[\"'/])\.\.(?=[\"'/])")
_CODE = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)
_MAX_UNNAMED = 500  # files that are copied of a folder for its name alone
_LEVELS_OUTSIDE_A_REPOSITORY = 3


def runs_from_copy(script: Path) -> bool:
    parts = scripts.with_helpers(script)
    names = {name for part in parts for name in part.names}
    if "__file__" not in names and not ("argv[0]" in names and names & {"dirname", "parent", "parents", "chdir"}):
        return False
    has_data = any(_DATA_PATH.search(text) for part in parts for text in part.strings)
    return has_data or script_roles.writes_files(script) or script_roles.starts_programs(script)


def files_for(started: Sequence[Path], project: Path) -> dict[Path, str]:
    """With their places relative to the project, which may lie above it."""
    mirror = _Mirror(project, [part.path for script in started for part in scripts.with_helpers(script)])
    return {path: os.path.relpath(path, project) for path in sorted(mirror.files)}


def nesting(places: Iterable[str], project: Path) -> Path:
    """The project's path below the highest folder that any of the places lies in."""
    levels = max((Path(place).parts.count("..") for place in places), default=0)
    return Path(*project.parts[len(project.parts) - levels :])


class _Mirror:
    def __init__(self, project: Path, started: Sequence[Path]) -> None:
        self._project = project
        self._names: set[str] = set()
        self._read: list[Path] = []
        self.files = set(started)
        while unread := [it for it in self.files if it not in self._read and (it in started or self._is_used(it))]:
            for script in unread:
                self._note(script)
            self.files.update(self._wanted())

    def _is_used(self, file: Path) -> bool:
        return file.suffix == ".py" and file.name in self._names

    def _note(self, script: Path) -> None:
        facts = scripts.read(script)
        self._read.append(script)
        self._names.update(part for text in facts.strings if "\n" not in text for part in re.split(r"[/\s]", text))
        self._names.update(name for module in facts.modules for name in (module, f"{module}.py"))

    def _wanted(self) -> Iterator[Path]:
        holders = {parent for script in self._read for parent in script.parents if parent.is_relative_to(self._project)}
        for folder in holders:
            yield from self._named_in(folder)
        if any(map(script_roles.starts_programs, self._read)):  # a compiler, which follows includes
            yield from (path for path in source_files(self._project) if path.suffix in _CODE and is_file(path))
        for parent in self._above():
            yield from self._named_in(parent)

    def _above(self) -> list[Path]:
        parents = up_to_repository_root(self._project)[1:]
        if not (parents and os.path.lexists(parents[-1] / ".git")):
            parents = [path for path in parents[:_LEVELS_OUTSIDE_A_REPOSITORY] if len(path.parts) > 2]
        return parents[: max(map(self._levels_above, self._read))]

    def _levels_above(self, script: Path) -> int:
        """At most: as if each of its steps up began where the last one ended."""
        text = read_text_or_empty(script)
        if _SEARCHES_UPWARDS.search(text) or not script.is_relative_to(self._project):
            return len(self._project.parts)
        steps = sum(int(index or 0) + 1 for index in _STEP_UP.findall(text))
        return max(steps - len(script.relative_to(self._project).parts), 0)

    def _named_in(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        for path in entries(folder):
            if path.name not in self._names or _OF_A_RUN.fullmatch(path.name) or self._project.is_relative_to(path):
                continue
            if is_file(path):
                yield path
            elif is_dir(path) and depth < len(self._names) and not self._project.is_relative_to(path.resolve()):
                yield from self._within(path, depth + 1)

    def _within(self, folder: Path, depth: int) -> Iterator[Path]:
        """All of a folder that is named for itself. Of one that is named on the way to another, its own files."""
        yield from self._named_in(folder, depth)
        is_on_the_way = any(path.name in self._names and is_dir(path) for path in entries(folder))
        every = [] if is_on_the_way else list(itertools.islice(source_files(folder), _MAX_UNNAMED + 1))
        chosen = every if 0 < len(every) <= _MAX_UNNAMED else entries(folder)[:_MAX_UNNAMED]
        yield from (
            it for it in chosen if is_file(it) and not any(map(_OF_A_RUN.fullmatch, it.relative_to(folder).parts))
        )
