"""A run whose program has ended, as its checks see it."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ascrun.core.model import Case
from ascrun.core.recipe import Argv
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
    literals: Sequence[str]  # the strings in the program's sources
    copied: Collection[str]  # the places in the folder that came from the project or its build
    made: Collection[Path]  # before the program ran
    written: Collection[Path]  # by the program

    def scripts_in(self, *commands: Argv) -> list[Path]:
        words = (word for command in commands for word in command if word.endswith((".py", ".sh")))
        return [path for word in words if os.path.isfile(path := self.folder / word)]

    @cached_property
    def scripts_of_program(self) -> list[Path]:
        """Those that it names in its sources, and so may start itself."""
        places = (self.folder / place for place in self.copied)
        paths = dict.fromkeys(path for place in places for path in (place, *place.glob("*.py")))
        return [path for path in paths if path.suffix == ".py" and any(path.name in text for text in self.literals)]


# Gives a line that vouches for the result, or None if it only has no objection. It raises Stop for a wrong one.
Check = Callable[[Run], str | None]
