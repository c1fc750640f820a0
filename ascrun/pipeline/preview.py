"""What a case would run, for --dry-run."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ascrun import kinds
from ascrun.cmake import ccache, commands, folder, locate
from ascrun.core.locks import MARKER
from ascrun.core.mode import Mode
from ascrun.core.model import Case, Result, Stage, Status
from ascrun.core.recipe import fill
from ascrun.devices import select
from ascrun.kinds.build_systems import CMakeBuild, CommandBuild
from ascrun.launch import run_folder, variables
from ascrun.launch.layout import lay_out
from ascrun.launch.python import interpreter
from ascrun.pipeline.execute import refused
from ascrun.pipeline.host import Host, needs_python

_PROGRAM_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONPATH")


def preview(case: Case, host: Host, launch: bool) -> tuple[Result, list[str]]:
    """The planned stages, and the same as lines that can be pasted into a shell."""
    environment = host.environment(case)
    if not kinds.backend(case.recipe).runs_program:
        return _operator(case, environment)
    chosen = (
        interpreter.choose(case.python, case.recipe.modules, environment).program
        if needs_python(case, launch)
        else None
    )
    stages = _build_stages(case, environment, chosen)
    lines = [f'eval "$(ascrun env --cann {shlex.quote(str(case.toolchain.home))})"']
    lines += [f"export {name}={shlex.quote(environment[name])}" for name in (*case.environment, "ASCRUN_CHIP")]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in ccache.variables(case, environment).items()]
    made = [case.build_dir, *([case.build_dir / "bin"] if not kinds.backend(case.recipe).owns_folder else [])]
    # With the marker, ascrun can take the folder over later; it then builds from scratch.
    lines += [_join("mkdir", "-p", *made), _join("touch", case.build_dir / MARKER), _join("cd", case.build_dir)]
    lines += [shlex.join(stage.command) for stage in stages]
    run_dir = None
    if launch:
        run_dir = run_folder.next_path(case.build_dir / folder.RUNS)
        run_stages, run_lines = _run_stages(case, run_dir, chosen)
        stages, lines = stages + run_stages, lines + run_lines
    return Result(case, Status.PLANNED, stages=tuple(stages), run_dir=run_dir, python=chosen), lines


def _operator(case: Case, environment: Mapping[str, str]) -> tuple[Result, list[str]]:
    from ascrun.deploy import packaging

    stages = packaging.planned(case, environment)
    lines = [f'eval "$(ascrun env --cann {shlex.quote(str(case.toolchain.home))})"']
    lines += [shlex.join(stage.command) for stage in stages]
    return Result(case, Status.PLANNED, stages=tuple(stage for stage in stages if stage.name)), lines


def _join(*words: object) -> str:
    return shlex.join(map(str, words))


def _build_stages(case: Case, environment: Mapping[str, str], chosen_python: str | None) -> list[Stage]:
    system = kinds.backend(case.recipe).build_system(case, chosen_python)
    if isinstance(system, CommandBuild):
        return [Stage("build", argv, folder=case.build_dir) for argv in system.commands]
    assert isinstance(system, CMakeBuild)
    cmake = locate.find(environment)
    steps = {
        "configure": commands.configure(case, system.spec, cmake),
        **commands.build(case, system.spec, cmake, list(system.expected.programs)),
    }
    return [Stage(name, argv, folder=case.build_dir) for name, argv in steps.items()]


def _run_stages(case: Case, run_dir: Path, chosen_python: str | None) -> tuple[list[Stage], list[str]]:
    backend = kinds.backend(case.recipe)
    products = backend.expected_products(case)
    built = backend.for_run(case, products._replace(libraries=[case.build_dir / "lib"] * backend.builds_with_python))
    layout = lay_out(case, replace(built, files={}), run_dir, chosen_python)
    # With an empty environment the search paths hold only what the case adds.
    added = variables.for_program(case, built, {}, run_dir)
    if case.mode is Mode.NPU and case.device_ids:
        added.update(select.mask_for(case.device_ids[: case.device_count]))
    prefix = "".join(
        f"{name}={shlex.quote(value)}" + (f"${{{name}:+:${name}}} " if name in _PROGRAM_VARIABLES else " ")
        for name, value in added.items()
    )
    folders = [run_dir / name for name in ("input", "output", *(["sim_log"] if case.mode is Mode.SIM else []))]
    places = {(run_dir / place).parent for place in layout.files.values() if place != "."} - {run_dir}
    lines = [_join("mkdir", "-p", *folders, *sorted(places)), _join("cd", run_dir)]
    lines += [
        _join("cp", "-R", f"{source}/." if source.is_dir() else source, place) for source, place in layout.files.items()
    ]
    steps = [*layout.data, layout.run, *layout.verify]
    for step in steps:
        line = (prefix if step.name == "run" else "") + shlex.join(step.argv)
        if step.name == "run" and any(layout.placeholders["log"] in later.argv for later in layout.verify):
            line += " 2>&1 | tee run.log"
        lines.append(line if step.folder == run_dir else f"({_join('cd', step.folder)} && {line})")
    return [Stage(step.name, step.argv, folder=step.folder) for step in steps], lines


def outline(case: Case) -> Result:
    """The case as `list` shows it: its own commands filled in, without asking any tool."""
    recipe = case.recipe
    name = case.target or next(iter(recipe.executables), None)
    program = kinds.backend(recipe).expected_program(case, name) if name else None
    values = variables.placeholders(case, python=case.python or "python3", program=program, run=".", log="run.log")
    templates = {
        "build": recipe.build,
        "data": recipe.data,
        "run": [recipe.run] * bool(recipe.run),
        "verify": recipe.verify,
    }
    stages = tuple(Stage(stage, fill(template, values)) for stage, steps in templates.items() for template in steps)
    result = refused(case, as_skip=True) if case.refusal else Result(case, Status.PLANNED)
    return replace(result, stages=stages, executables=(program,) if program else ())
