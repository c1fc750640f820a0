"""A run whose program has ended, as its checks see it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ascrun.core.model import Case
from ascrun.core.recipe import Argv
from ascrun.project import scripts
from ascrun.verdict.markers import Scanner


@dataclass(frozen=True)
class Run:
    case: Case
    scanner: Scanner
    folder: Path
    placeholders: Mapping[str, str]
    data: Sequence[Argv]
    program: Argv
    verify: Sequence[Argv]
    guessed: Collection[Argv]  # those of `verify` that nothing shows
    literals: Sequence[str]  # the strings in the program's sources
    copied: Collection[str]  # the places in the folder that came from the project or its build
    made: Collection[Path]  # before the program ran
    written: Collection[Path]  # by the program
    warnings: list[str]  # for the result

    def name(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def scripts_in(self, *commands: Argv) -> list[Path]:
        words = (word for command in commands for word in command if word.endswith((".py", ".sh")))
        return [path for word in words if os.path.isfile(path := self.folder / word)]

    def files_in(self, command: Argv) -> list[Path]:
        """What its arguments name, also in the form --output=FILE."""
        paths = (Path(os.path.normpath(self.folder / word.rpartition("=")[2])) for word in command[1:])
        return [path for path in paths if os.path.isfile(path)]

    def strings_of(self, command: Argv) -> list[str]:
        """The literals of the code that it runs."""
        inline = [scripts.parse(command[2], Path())] if command[1:2] == ("-c",) and command[2:] else []
        parts = [*inline, *(part for path in self.scripts_in(command) for part in scripts.with_helpers(path))]
        return [text for part in parts for text in part.strings]

    @cached_property
    def scripts_of_program(self) -> list[Path]:
        """Those that it names in its sources, and so may start itself."""
        places = (self.folder / place for place in self.copied)
        paths = dict.fromkeys(path for place in places for path in (place, *place.glob("*.py")))
        return [path for path in paths if path.suffix == ".py" and any(path.name in text for text in self.literals)]


# Gives a line that vouches for the result, or None if it only has no objection. It raises Stop for a wrong one.
Check = Callable[[Run], str | None]
