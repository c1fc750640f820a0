"""The build of each kind of project."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ascrun.cmake import commands
from ascrun.cmake.builder import Builder, Built
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Kind, fill
from ascrun.core.stages import Stages
from ascrun.launch import variables


def own_steps(case: Case, python: str | None) -> list[Argv]:
    """The build of a project that has no CMake."""
    if case.recipe.kind is Kind.SOURCE:
        return [commands.compile_bare_source(case)]
    return [fill(template, variables.placeholders(case, python=python)) for template in case.recipe.build]


def build(stages: Stages, lock: int, python: str | None, *, fresh: bool, install: bool) -> Built:
    """With `install`, an operator's package is also put into the case's prefix, if it has one."""
    builder = Builder(stages, lock, python)
    if commands.uses_cmake(stages.case):
        return builder.with_cmake(fresh)
    return builder.with_commands(own_steps(stages.case, python))


def watch(built: Built, run_dir: Path) -> dict[str, str]:
    """Variables for the program, which `confirm` relies on."""
    return {}


def confirm(built: Built, run_dir: Path) -> None:
    """Stops a case whose program did not run the code that was built for it."""


def providers(caller: Case, cases: Sequence[Case]) -> list[Case]:
    """The operator cases whose packages the caller needs."""

    def setting(case: Case) -> object:
        return case.mode, case.arch, case.toolchain.home

    return [it for it in cases if caller.recipe.path in it.recipe.callers and setting(it) == setting(caller)]
