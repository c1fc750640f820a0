"""What happens in a run folder. Working it out has no side effects, so `--dry-run` shows the same."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.files import entries
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Origin, fill
from ascrun.launch import replay, variables
from ascrun.launch.built import Built
from ascrun.project import config, scripts, sources

_DATA_PATH = re.compile(r"(^|/)(input|output)(/|$)|\.(bin|npy)$")


class Step(NamedTuple):
    name: str
    argv: Argv
    folder: Path


class Steps(NamedTuple):
    """One of the recipe's rounds."""

    number: int
    data: Sequence[Step]
    run: Step
    verify: Sequence[Step]
    guessed: Sequence[Argv]
    variables: Mapping[str, str]
    log: Path  # the program's


class Layout(NamedTuple):
    folder: Path
    files: Mapping[Path, str]  # copied in, to the given place
    rounds: Sequence[Steps]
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

    def steps_of(number: int, log: Path) -> Steps:
        def step(name: str, template: Argv, place: Path = folder) -> Step:
            filled = fill(template, {**values, "log": str(log)})
            return Step(name, tuple(_relocate(word, case, folder, files, name) for word in filled), place)

        templates = recipe.rounds[number]
        run = step("run", templates.run, start_in)
        if case.arguments:
            fixed = run.argv[:1] if templates.run[0] == "{program}" else run.argv
            run = Step("run", (*fixed, *case.arguments), start_in)
        data, verify = [step("data", it) for it in templates.data], [step("verify", it) for it in templates.verify]
        guessed = [
            step(name, it).argv
            for name, own in (("data", templates.data), ("verify", templates.verify))
            for it in own
            if it in recipe.guessed
        ]
        own = {name: fill((value,), values)[0] for name, value in templates.variables if name not in case.environment}
        return Steps(number, data, run, verify, guessed, own, log)

    # The user's own arguments, or an earlier run's inputs, are for one start of the program.
    numbers = [replay.kept(case.replay).round] if case.replay else [0] if case.arguments else range(len(recipe.rounds))
    logs = (folder / (f"run-{index + 1}.log" if index else "run.log") for index in range(len(numbers)))
    rounds = [steps_of(min(number, len(recipe.rounds) - 1), log) for number, log in zip(numbers, logs, strict=True)]
    return Layout(folder, files, rounds, values, literals)


def _relocate(word: str, case: Case, folder: Path, files: dict[Path, str], stage: str) -> str:
    """A script that finds its data from its own place runs from a copy, not to read or write among the sources."""
    script, project = Path(word), case.recipe.folder
    is_inferred = case.recipe.origins.get(stage, Origin()).file not in [project / name for name in config.NAMES]
    if script.suffix == ".sh" and script.is_relative_to(project) and stage == "verify" and is_inferred:
        beside = (path for path in entries(script.parent) if path.suffix in (".py", ".sh"))
        files.update({path: str(path.relative_to(project)) for path in beside})
        return str(folder / script.relative_to(project))
    if script.suffix != ".py" or not script.is_relative_to(project):
        return word
    parts = scripts.with_helpers(script)
    names = {name for part in parts for name in part.names}
    knows_its_place = "__file__" in names or {"argv", "chdir"} <= names
    if not knows_its_place or not any(_DATA_PATH.search(text) for part in parts for text in part.strings):
        return word
    files.update({part.path: str(part.path.relative_to(project)) for part in parts})
    return str(folder / script.relative_to(project))
