"""The ways in which a project is compiled."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ascrun.cmake import folder
from ascrun.cmake.builder import Builder, checked_step
from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stages


class BuildSystem(Protocol):
    def run(self, stages: Stages, lock: int, fresh: bool) -> Products: ...


class CMakeBuild(NamedTuple):
    spec: CMakeSpec
    expected: Products  # by the project's text, until CMake says better

    def run(self, stages: Stages, lock: int, fresh: bool) -> Products:
        return Builder(stages, self.spec, lock).build(fresh)


class CommandBuild(NamedTuple):
    """Nothing is known of what such commands read, so they run every time, in an empty folder."""

    commands: Sequence[Argv]
    expected: Products
    folders: Sequence[Path] = ()  # made beforehand

    def run(self, stages: Stages, lock: int, fresh: bool) -> Products:
        build_dir = stages.case.build_dir
        folder.State(build_dir).start_over()
        for path in (build_dir / folder.LOGS, *self.folders):
            path.mkdir(exist_ok=True)
        for argv in self.commands:
            checked_step(stages, "build", argv, build_dir, lock)
        return self.expected.confirmed()
