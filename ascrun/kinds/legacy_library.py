"""A library that ascendc.cmake builds, such as pybind11 over `ascendc_library`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ascrun.cann.environment import prepend
from ascrun.cmake.spec import CMakeSpec
from ascrun.core import process
from ascrun.core.files import real
from ascrun.core.model import Case
from ascrun.core.shell_script import ShellScript, quoted
from ascrun.core.stages import Stages
from ascrun.kinds.legacy import LegacyProject
from ascrun.kinds.library import Library
from ascrun.launch.built import Built


class LegacyLibrary(Library, LegacyProject):
    must_be_loaded = True

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        return super().cmake_spec(case, python)._replace(may_move_outputs=True)

    def build(self, stages: Stages, lock: int, python: str | None, *, fresh: bool, launch: bool) -> Built:
        if first := _first_on_path(python, stages.environment):
            stages.environment.update(prepend(stages.environment, "PATH", first))
        return super().build(stages, lock, python, fresh=fresh, launch=launch)

    def preview(
        self, case: Case, environment: Mapping[str, str], python: str | None, script: ShellScript, *, launch: bool
    ) -> Built:
        if first := _first_on_path(python, environment):
            environment = {**environment, **prepend(environment, "PATH", first)}
            script.lines.append(f'export PATH={quoted(first)}:"$PATH"')
        return super().preview(case, environment, python, script, launch=launch)


def _first_on_path(python: str | None, environment: Mapping[str, str]) -> Path | None:
    """Their CMake files ask plain `python3` where torch and pybind11 are."""
    if python is None or process.which("python3", environment) == (plain := str(Path(python).with_name("python3"))):
        return None
    return Path(python).parent if real(Path(plain)) == real(Path(python)) else None
