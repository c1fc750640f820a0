"""What the launcher needs to know of a tool that the program runs under."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import first_file
from ascrun.core.model import Case, Stage
from ascrun.core.recipe import Argv

_FOLDERS = ("bin", "tools/profiler/bin", "tools/msopt/bin", "tools/{name}/bin")


class Wrapper:
    """As it stands, no tool: the program runs by itself. Making one raises if the host lacks what it needs."""

    interactive = False
    own_lines: tuple[str, ...] = ()  # parts of lines by which the tool speaks of itself, and not of the result

    def __init__(self, case: Case, environment: Mapping[str, str], folder: Path) -> None:
        self.case = case
        self.environment = environment
        self.folder = folder
        self.options = case.instrument.options if case.instrument else ()
        self.warnings: list[str] = []  # for the result
        self.start = self.locate()

    def locate(self) -> Argv:
        """How the tool's command line begins."""
        return ()

    def command(self, program: Argv, working_folder: Path) -> Argv:
        return program

    def variables(self) -> dict[str, str]:
        return {}

    def withheld(self) -> tuple[str, ...]:
        """The variables that must not be set."""
        return ()

    def clean_up(self, pids: Collection[int], started: float) -> None:
        """Once these processes of the program are gone, however they ended."""

    def ending(self, stage: Stage) -> Stage:
        """The stage with the program's own exit code. Stops the case for what outranks the program's verdict."""
        return stage

    def confirm(self, stage: Stage) -> str:
        """After a good verdict: stops the case unless the tool did its work. Returns an addition to the reason."""
        return ""

    def from_toolchain(self, *names: str) -> str:
        """The install's own copy comes before one on PATH, which may be another release's."""
        toolchain = self.case.toolchain
        own = first_file(toolchain.home / folder.format(name=name) / name for name in names for folder in _FOLDERS)
        found = own or next(filter(None, (process.which(name, self.environment) for name in names)), None)
        if found is None:
            raise HostError(
                f"{toolchain.label} has no {names[0]}", "It comes with the CANN toolkit; choose an install with --cann."
            )
        return str(found)
