"""What happens in a run folder. Working it out has no side effects, so `--dry-run` shows the same."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.files import entries, is_file
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Origin, Recipe, fill
from ascrun.launch import mirror, replay, run_folder, variables
from ascrun.launch.built import Built
from ascrun.project import config, infer, scripts, sources

_KEPT_FILE = re.compile(
    r"(?i)(\./)?(?!.*(input|out|result|golden))(\w[\w.-]{0,80}/){0,4}\w[\w.-]{0,80}\.(?!py$)\w{1,5}"
)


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
    folders: Sequence[Path]  # made beforehand
    nest: Path  # the project's path in a copy of its surroundings, where its scripts reach above it


def lay_out(case: Case, built: Built, folder: Path, python: str | None) -> Layout:
    recipe, program = case.recipe, built.program_for(case)
    if not recipe.run:
        raise UsageError(
            "the project has no command to run", "Use `ascrun build`, or give commands.run in ascrun.toml."
        )
    literals = [text for source in sources.with_headers(built.sources, built.include_dirs) for text in source.strings]
    # A program that opens ../input is meant to be started one folder down.
    start_in = folder / "bin" if any(text.startswith(("../input", "../output")) for text in literals) else folder
    start_in = folder / recipe.step_folders.get(recipe.run, start_in)
    copied = _copied_scripts(recipe)
    mirrored = {path: place for it in copied.values() for path, place in it.items()}
    nest = mirror.nesting(mirrored.values(), recipe.folder)
    code = {path: place for path, place in mirrored.items() if path.suffix in (".py", ".sh")}
    files = {**_named_files(recipe), **mirrored, **recipe.files, **code}
    if program and (built.runs_from_copy or recipe.files):
        # It may look for its files beside its own binary.
        files[program] = str((start_in / program.name).relative_to(folder))
        program = start_in / program.name
    files.update(built.files)
    values = variables.placeholders(case, python=python, program=program, run=folder, log=folder / "run.log")
    moved = {str(it): str(run_folder.real_place(folder, nest) / it.relative_to(recipe.folder)) for it in copied}

    def steps_of(number: int, log: Path) -> Steps:
        def step(name: str, template: Argv, place: Path = folder) -> Step:
            argv = tuple(moved.get(word, word) for word in fill(template, {**values, "log": str(log)}))
            return Step(name, argv, folder / recipe.step_folders.get(template, place))

        templates = recipe.rounds[number]
        run = step("run", templates.run, start_in)
        if case.arguments:
            fixed = run.argv[:1] if templates.run[0] == "{program}" else run.argv
            run = run._replace(argv=(*fixed, *case.arguments))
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
    used = (step.folder for it in rounds for step in (*it.data, it.run, *it.verify))
    folders = {*used, *(folder / name for name in recipe.folders)} - {folder}
    return Layout(folder, files, rounds, values, literals, sorted(folders), nest)


def _copied_scripts(recipe: Recipe) -> dict[Path, dict[Path, str]]:
    """The scripts that run from a copy, not to read or write among the sources, each with what it needs there."""
    project, found = recipe.folder, {}
    is_inferred = recipe.origins.get("verify", Origin()).file not in [project / name for name in config.NAMES]
    checks = {word for it in recipe.rounds for step in it.verify for word in step}
    for word in dict.fromkeys(word for step in recipe.steps for word in step):
        script = Path(word.replace("{source}", str(project)))
        if script.suffix not in (".py", ".sh") or not script.is_relative_to(project):
            continue
        if script.suffix == ".sh" and word in checks and is_inferred:
            beside = (path for path in entries(script.parent) if path.suffix in (".py", ".sh"))
            found[script] = {path: str(path.relative_to(project)) for path in beside}
        elif script.suffix == ".py" and mirror.runs_from_copy(script):
            found[script] = mirror.files_for([script], project)
    return found


def _named_files(recipe: Recipe) -> dict[Path, str]:
    """Such as a table that a script opens by its path from the project's folder."""
    started = infer.script_paths(recipe.folder, recipe.steps)
    texts = (text for script in started for part in scripts.with_helpers(script) for text in part.strings)
    places = (os.path.normpath(text) for text in texts if _KEPT_FILE.fullmatch(text))
    return {recipe.folder / place: place for place in places if is_file(recipe.folder / place)}
