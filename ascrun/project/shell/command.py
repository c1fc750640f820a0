"""One command, with all that is known where it stands."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from ascrun.core.recipe import Origin
from ascrun.project.shell.syntax import PROJECT
from ascrun.project.shell.variables import VARIABLE, expand, names_behind


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    variables: dict[str, str]  # as assigned when the command is reached
    origin: Origin
    block: int = 0  # of a README, or below zero for a script
    saved_to: str = ""  # the file that its output is redirected or teed to
    branches: tuple[tuple[int, int], ...] = ()  # each `if` or `case` around it, and which of its branches
    in_unread_loop: bool = False  # it runs an unknown number of times
    exported: frozenset[str] = frozenset()  # those of the variables that it gets
    is_fed: bool = False  # its input is a file or a pipe
    followed_by: str = ""  # such as | or ||
    is_opt_in: bool = False  # in a branch that the script's defaults do not take
    unsure: frozenset[str] = frozenset()  # the variables that a branch set which may not be taken
    depends_on_mode: bool = False  # in a branch that the mode decides

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]

    @property
    def is_in_script(self) -> bool:
        return self.block < 0

    @property
    def folder(self) -> str | None:
        """Where a script runs it, relative to the project."""
        return self.place_of(".")

    def place_of(self, path: str) -> str | None:
        """An expanded path of a script's, relative to the project."""
        whole = path if path.startswith(PROJECT) else os.path.join(self.variables.get("PWD", "$"), path)
        return os.path.normpath("." + whole[1:]) if whole.startswith(PROJECT) and "$" not in whole else None

    def expanded(self) -> Iterator[str]:
        """Its words. A variable that is a whole word may hold several."""
        for word in self.words:
            value = expand(word, self.variables)
            yield from value.split() if VARIABLE.fullmatch(word) else [value]

    def is_unsure(self, word: str) -> bool:
        return bool(self.unsure) and not self.unsure.isdisjoint(names_behind(word, self.variables))

    def is_alternative_to(self, other: ShellCommand) -> bool:
        theirs = dict(other.branches)
        return self.block == other.block and any(theirs.get(at, arm) != arm for at, arm in self.branches)
