"""What happens in a run folder. Working it out has no side effects, so `--dry-run` shows the same."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, fill
from ascrun.launch import variables
from ascrun.launch.built import Built
from ascrun.project import scripts, sources

_DATA_PATH = re.compile(r"(^|/)(input|output)(/|$)|\.(bin|npy)$")


class Step(NamedTuple):
    name: str
    argv: Argv
    folder: Path


class Layout(NamedTuple):
    folder: Path
    files: Mapping[Path, str]  # copied in, to the given place
    data: Sequence[Step]
    run: Step
    verify: Sequence[Step]
    placeholders: Mapping[str, str]
    literals: Sequence[str]  # the strings in the program's sources


def lay_out(case: Case, built: Built, folder: Path, python: str | None) -> Layout:
    recipe, program = case.recipe, built.program_for(case)
    if not recipe.run:
        raise UsageError(
            "the project has no command to run", "Use `ascrun build`, or give commands.run in ascrun.toml."
        )
    literals = [text for source in sources.with_headers(built.sources, built.include_dirs) for text in source.strings]
    # A program that opens ../input is meant to be started one folder down.
    start_in = folder / "bin" if any(text.startswith(("../input", "../output")) for text in literals) else folder
    files = dict(recipe.files)
    if program and (built.runs_from_copy or files):
        # It may look for its files beside its own binary.
        files[program] = str((start_in / program.name).relative_to(folder))
        program = start_in / program.name
    files.update(built.files)
    values = variables.placeholders(case, python=python, program=program, run=folder, log=folder / "run.log")

    def step(name: str, template: Argv, place: Path = folder) -> Step:
        argv = tuple(_relocate(word, recipe.folder, folder, files) for word in fill(template, values))
        return Step(name, argv, place)

    run = step("run", recipe.run, start_in)
    if case.arguments:
        fixed = run.argv[:1] if recipe.run[0] == "{program}" else run.argv
        run = Step("run", (*fixed, *case.arguments), start_in)
    data = [step("data", template) for template in recipe.data]
    verify = [step("verify", template) for template in recipe.verify]
    return Layout(folder, files, data, run, verify, values, literals)


def _relocate(word: str, project: Path, folder: Path, files: dict[Path, str]) -> str:
    """A script that finds its data from its own place runs from a copy, not to read or write among the sources."""
    script = Path(word)
    if script.suffix != ".py" or not script.is_relative_to(project):
        return word
    parts = scripts.with_helpers(script)
    names = {name for part in parts for name in part.names}
    knows_its_place = "__file__" in names or {"argv", "chdir"} <= names
    if not knows_its_place or not any(_DATA_PATH.search(text) for part in parts for text in part.strings):
        return word
    files.update({part.path: str(part.path.relative_to(project)) for part in parts})
    return str(folder / script.relative_to(project))
