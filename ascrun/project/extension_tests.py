"""The Python tests of an extension, and each start of them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import entries, is_dir, read_text_or_empty, up_to_repository_root
from ascrun.core.recipe import Argv, Recipe, Round
from ascrun.project import infer, numbered_cases, script_roles, scripts, steps
from ascrun.project.readme import Readme
from ascrun.project.step_arguments import Facts
from ascrun.project.steps import PYTHON_TEST, Steps
from ascrun.project.stories import Told

Commands = tuple[Argv, ...]

_SOURCE = "{source}/"
_PYTEST = ("{python}", "-m", "pytest", "-p", "no:cacheprovider")
# Without the kind, a config's commands would be all that is done, and nothing would be built.
_IN_CONFIG = "in the file of `ascrun init`"
_SETTLE = f"list them as scenarios.values {_IN_CONFIG}, and pass {{scenario}} in commands.run"


class Tests(NamedTuple):
    readme: Readme
    built: Collection[str]  # the modules that the build makes
    steps: Steps
    files: list[Path]

    @property
    def exist(self) -> bool:
        return bool(self.files)

    @property
    def imported(self) -> set[str]:
        conftests = {path.with_name("conftest.py") for path in self.files}
        parts = (part for path in (*self.files, *conftests) for part in scripts.with_helpers(path))
        return {name for part in parts for name in part.modules}

    @property
    def outside(self) -> list[str]:
        """The paths of those that lie above the project's folder."""
        return [word for it in self.steps.rounds for word in it.run if word.startswith(f"{_SOURCE}..")]

    def complete(self, recipe: Recipe, compiled: Sequence[str] = ()) -> Recipe:
        """With no test, the `compiled` modules are at least imported."""
        found = self.steps
        if not self.exist:
            names = ", ".join([*{"torch"}.intersection(recipe.modules), *compiled])
            found.rounds = [Round((), ("{python}", "-c", f"import {names}" * bool(names)), ())]
            found.unrun_checks.append(f"no Python test of the extension was found; give commands.run {_IN_CONFIG}")
        own = [name for top in (recipe.folder, recipe.folder / "src") for name in _importable_in(top)]
        recipe = replace(recipe, archs=recipe.archs or tuple(sorted(self.readme.products)))
        recipe = replace(recipe, library_places=dict.fromkeys(self.built, ""))
        return infer.finish(recipe, self.readme, found, built_modules=[*self.built, *own])


def _importable_in(folder: Path) -> list[str]:
    return [path.stem for path in entries(folder) if path.suffix == ".py" or os.path.exists(path / "__init__.py")]


def find(folder: Path, readme: Readme, built: Collection[str]) -> Tests:
    facts = Facts(folder, readme)
    found = steps.python_test(facts) or Steps()
    data, tests, verify = _by_role(folder, found, built)
    tests = tuple(_with_folders(folder, run) for run in tests) or tuple(_of_the_tree(folder, built))
    runs = list(dict.fromkeys(each for run in tests for each in _each_case(folder, run, found)))
    found.rounds = [Round(() if index else data, run, ()) for index, run in enumerate(runs)]
    if runs:
        found.rounds[-1] = found.rounds[-1]._replace(verify=verify)
    if verify and len({run[1] for run in runs}) < len(runs):
        found.unrun_checks.append(f"{_name(verify[0])} is run only after the last of the cases; {_SETTLE}")
    told = Told(facts)
    for command in (it for it in told.commands if told.is_check(it) and not told.script_of(it)):
        if command.origin.file and command.origin.file.suffix == ".sh":
            found.unrun_checks.append(f"{command.origin.describe(folder)}: this check is not run; give commands.verify")
    named = (folder / word.removeprefix(_SOURCE) for run in runs for word in run if word.startswith(_SOURCE))
    files = [file for path in named for file in (_tests_below(path) if is_dir(path) else [path])]
    return Tests(readme, built, found, list(dict.fromkeys(files)))


def _is_pytest(command: Argv) -> bool:
    return command[:3] == _PYTEST[:3]


def _name(command: Argv) -> str:
    return command[1].removeprefix(_SOURCE)


def _uses(path: Path, built: Collection[str]) -> bool:
    parts = scripts.with_helpers(path)
    loads = any("load_library" in part.names or any(it.endswith(".so") for it in part.strings) for part in parts)
    return loads or any(part.modules.intersection(built) for part in parts)


def _by_role(folder: Path, found: Steps, built: Collection[str]) -> tuple[Commands, Commands, Commands]:
    """Generators, tests and checks. A run.sh also starts setup.py, and scripts that read a profiler's tables."""
    data, tests = [step for it in found.rounds for step in it.data], []
    verify = [step for it in found.rounds for step in it.verify]
    # What looks like a check among a package's tools is one of its sources, such as of their licence headers.
    others = [it for it in verify if it in found.guessed and _name(it).startswith("tools/")]
    for run in (it.run for it in found.rounds if Path(it.run[1]).name != "setup.py"):
        path = folder / _name(run)
        if _is_pytest(run) or PYTHON_TEST.fullmatch(path.name) or _uses(path, built):
            tests.append(run)
        else:
            (verify if script_roles.is_check(path) else data if script_roles.makes_data(path) else others).append(run)
    found.doubts += [f"{_name(it)} is not run; if it checks the result, give commands.verify" for it in others]
    return tuple(dict.fromkeys(data)), tuple(tests), tuple(it for it in dict.fromkeys(verify) if it not in others)


def _tests_below(folder: Path) -> list[Path]:
    return sorted({*folder.rglob("test_*.py"), *folder.rglob("*_test.py")})


def _with_folders(folder: Path, run: Argv) -> Argv:
    """A package's tests lie in folders below tests/ as well."""
    if not _is_pytest(run):
        return run
    below = (path for part in ("test", "tests") for path in entries(folder / part) if is_dir(path))
    return (*run, *(_SOURCE + os.path.relpath(path, folder) for path in below if _tests_below(path)))


def _of_the_tree(folder: Path, built: Collection[str]) -> Iterator[Argv]:
    """For an extension with no tests of its own: those of its repository that import it."""
    parents = up_to_repository_root(folder)
    for top in parents if os.path.lexists(parents[-1] / ".git") else parents[:1]:
        paths = [path for part in ("test", "tests") for path in entries(top / part)]
        for path in _tests_below(top / "tests") if top == folder else paths:
            if PYTHON_TEST.fullmatch(path.name) and scripts.read(path).modules.intersection(built):
                start = ("{python}",) if scripts.read(path).runs_itself else _PYTEST
                yield (*start, _SOURCE + os.path.relpath(path, folder))


def _each_case(folder: Path, run: Argv, found: Steps) -> list[Argv]:
    """A run.sh mostly shows the first case alone, or passes its own argument on."""
    if _is_pytest(run):
        return [run]
    path, shown = folder / _name(run), run[2:]
    script = scripts.read(path)
    positional = next((it for it in script.parameters if it.positional), None)
    if not script.argv_count and not (positional and "case" in positional.names[0].lower()):
        return [run]
    cases = list(positional.choices if positional else ()) or numbered_cases.arguments(read_text_or_empty(path))
    if cases is None:
        if not shown or shown[0].isdecimal():
            found.unrun_checks.append(f"{path.name} takes an argument, and its cases cannot be told; {_SETTLE}")
        return [run]
    found.doubts[:] = [it for it in found.doubts if "give commands.run" not in it]
    return [*((*run[:2], case, *shown[1:]) for case in cases), *[run] * bool(shown)]
