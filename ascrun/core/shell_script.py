"""What `--dry-run` prints: the stages of a case, and between them the shell's words for what ascrun does itself."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ascrun.core.model import Stage
from ascrun.core.recipe import Argv

# A value for one of these goes in front of what the shell has.
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "PYTHONPATH", "ASCEND_CUSTOM_OPP_PATH", "CPATH", "LIBRARY_PATH")


def quoted(*words: object) -> str:
    return shlex.join(map(str, words))


def _assignments(variables: Mapping[str, str]) -> list[str]:
    return [
        f"{name}={quoted(value)}" + f"${{{name}:+:${name}}}" * (name in _SEARCH_PATHS)
        for name, value in variables.items()
    ]


class ShellScript:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.stages: list[Stage] = []
        self._folder: Path | None = None

    def add(self, *words: object) -> None:
        self.lines.append(quoted(*words))

    def comment(self, text: str) -> None:
        self.lines.append(f"# {text}".replace("\n", " "))

    def export(self, variables: Mapping[str, str]) -> None:
        self.lines += [f"export {name}={quoted(value)}" for name, value in variables.items()]

    def enter(self, folder: Path) -> None:
        self.add("cd", folder)
        self._folder = folder

    @contextmanager
    def subshell(self, variables: Mapping[str, str], unset: Sequence[str] = ()) -> Iterator[None]:
        """For variables that only some stages get."""
        start, folder = len(self.lines), self._folder
        self.lines += [f"unset {name}" for name in unset]
        self.lines += [f"export {assignment}" for assignment in _assignments(variables)]
        yield
        self.lines[start:] = ["(", *(f"  {line}" for line in self.lines[start:]), ")"]
        self._folder = folder

    def stage(
        self, name: str, argv: Argv, folder: Path, variables: Mapping[str, str] | None = None, log: Path | None = None
    ) -> None:
        """`log` is for a stage whose output a later one reads."""
        self.stages.append(Stage(name, argv, folder=folder))
        line = " ".join(
            [*_assignments(variables or {}), quoted(*argv), *([f"2>&1 | tee {quoted(log)}"] if log else [])]
        )
        self.lines.append(line if folder == self._folder else f"({quoted('cd', folder)} && {line})")
