"""The build of each kind of project."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ascrun.cann.environment import prepend
from ascrun.cmake import commands
from ascrun.cmake.builder import Builder, Built
from ascrun.core.errors import BuildError, UsageError
from ascrun.core.files import short_digest
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Kind, fill
from ascrun.core.stages import Stages
from ascrun.launch import variables
from ascrun.project import operators


def own_steps(case: Case, python: str | None) -> list[Argv]:
    """The build of a project that has no CMake."""
    if case.recipe.kind is Kind.SOURCE:
        return [commands.compile_bare_source(case)]
    return [fill(template, variables.placeholders(case, python=python)) for template in case.recipe.build]


def build(stages: Stages, lock: int, python: str | None, *, fresh: bool, install: bool) -> Built:
    """`install` readies the run: it gets the deployed packages, and an operator's goes into the case's prefix."""
    case = stages.case
    if case.recipe.kind is Kind.OPERATOR:
        return _operator(stages, lock, fresh, install)
    if case.recipe.kind is Kind.CALLER:
        return _caller(stages, lock, python, fresh)
    builder = Builder(stages, lock, python)
    built = builder.with_cmake(fresh) if commands.uses_cmake(case) else builder.with_commands(own_steps(case, python))
    if install:
        from ascrun.deploy import installed

        stages.environment.update(installed.variables_for(case, stages.environment))
    return built


def _operator(stages: Stages, lock: int, fresh: bool, install: bool) -> Built:
    from ascrun.deploy import installed, packaging, release, store

    case = stages.case
    try:
        package = packaging.Packager(stages, lock).package(fresh)
    except UsageError as error:
        if install:  # in a suite, one bad definition is one bad case
            raise BuildError(error.message, error.hint) from None
        raise
    if not install or case.prefix is None:
        return Built(package=package)
    # A place for each project, since several may have one vendor name, or one operator.
    trial = store.Store(case.prefix / installed.TRIALS / short_digest(str(case.recipe.path)))
    record = release.describe(case, package, stages.environment)
    with release.staged(stages, lock, package, trial, record) as staged:
        live = trial.activate(staged, package, record, force=True)
    return Built(package=replace(package, installed=live.folder))


def _caller(stages: Stages, lock: int, python: str | None, fresh: bool) -> Built:
    from ascrun.deploy import callers, installed

    case, environment = stages.case, stages.environment
    chosen = callers.package_for(case, environment)
    libraries = callers.runtime_libraries(case, environment)
    environment.update(prepend(environment, "LD_LIBRARY_PATH", libraries))
    packages = installed.variables([chosen], environment) if chosen else installed.variables_for(case, environment)
    environment.update(packages)
    shadowed = {**environment, **callers.build_variables(case, chosen, libraries, environment)}
    built = Builder(replace(stages, environment=shadowed), lock, python).with_cmake(fresh)
    return replace(built, operator_folders=[chosen.folder] if chosen else [])


def watch(built: Built, run_dir: Path) -> dict[str, str]:
    """Variables for the program, which `confirm` relies on."""
    if not built.operator_folders:
        return {}
    from ascrun.deploy import callers

    return callers.loader_variables(run_dir)


def confirm(built: Built, run_dir: Path) -> None:
    """Stops a case whose program did not run the code that was built for it."""
    if built.operator_folders:
        from ascrun.deploy import callers

        callers.confirm_loaded(built.operator_folders, run_dir)


def providers(caller: Case, cases: Sequence[Case]) -> list[Case]:
    """The operator cases whose packages the caller needs: those that it lies beside, else the nearest that fit."""
    if caller.recipe.kind is not Kind.CALLER:
        return []
    wanted = operators.keys(caller.recipe.operators)
    fitting = [
        it
        for it in cases
        if it.recipe.kind is Kind.OPERATOR
        and (it.mode, it.arch, it.toolchain.home) == (caller.mode, caller.arch, caller.toolchain.home)
        and (caller.recipe.path in it.recipe.callers or wanted & operators.keys(it.recipe.operators))
    ]

    def nearness(case: Case) -> tuple[bool, bool, int]:
        shared = Path(os.path.commonpath([case.recipe.path, caller.recipe.path]))
        return caller.recipe.path in case.recipe.callers, case.refusal is None, len(shared.parts)

    nearest = max(fitting, key=nearness, default=None)
    return [it for it in fitting if nearest and it.recipe.path == nearest.recipe.path]
