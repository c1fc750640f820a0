"""What a case would run, for --dry-run."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ascrun.cmake import ccache, commands, folder, locate
from ascrun.cmake.builder import builds_one_target
from ascrun.core.locks import MARKER
from ascrun.core.model import Case, Result, Stage, Status
from ascrun.core.recipe import Kind, fill
from ascrun.devices import select
from ascrun.launch import run_folder, variables
from ascrun.launch.launcher import Program, lay_out
from ascrun.launch.python import interpreter
from ascrun.pipeline import building
from ascrun.pipeline.execute import refused
from ascrun.pipeline.host import Host, needs_python

_PROGRAM_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONPATH")


def preview(case: Case, host: Host, launch: bool) -> tuple[Result, list[str]]:
    """The planned stages, and the same as lines that can be pasted into a shell."""
    environment = host.environment(case)
    if case.recipe.kind is Kind.OPERATOR:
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
    made = [case.build_dir, *([commands.bare_program(case).parent] if case.recipe.kind is Kind.SOURCE else [])]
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
    if not commands.uses_cmake(case):
        return [Stage("build", argv, folder=case.build_dir) for argv in building.own_steps(case, chosen_python)]
    cmake = locate.find(environment)
    targets = ([case.target] if case.target else list(case.recipe.executables)) if builds_one_target(case) else []
    steps = {
        "configure": commands.configure(case, cmake, not case.recipe.forwards_arch, chosen_python),
        "build": commands.build(case, cmake, targets),
        **({"install": commands.install(case, cmake)} if case.recipe.kind is Kind.LEGACY else {}),
    }
    return [Stage(name, argv, folder=case.build_dir) for name, argv in steps.items()]


def _expected_program(case: Case) -> Program:
    """CMake's own answer where the folder has been configured; before that, where the project's text says."""
    recipe = case.recipe
    name = case.target or next(iter(recipe.executables), "PROGRAM")
    if recipe.kind is Kind.SOURCE:
        return Program(commands.bare_program(case), sources=recipe.sources)
    configured = folder.State(case.build_dir).get("configured") or {"model": {"targets": {}}}
    if artifacts := configured["model"]["targets"].get(name, {}).get("artifacts"):
        return Program(Path(artifacts[0]))
    return Program(case.build_dir / recipe.program_places.get(name, name))


def _run_stages(case: Case, run_dir: Path, chosen_python: str | None) -> tuple[list[Stage], list[str]]:
    layout = lay_out(case, _expected_program(case), run_dir, chosen_python)
    libraries = [case.build_dir / "lib"] if case.recipe.kind is Kind.LIBRARY else []
    # With an empty environment the search paths hold only what the case adds.
    added = variables.for_program(case, {}, run_dir, libraries)
    if case.mode == "npu" and case.device_ids:
        added.update(select.mask_for(case.device_ids[: case.device_count]))
    prefix = "".join(
        f"{name}={shlex.quote(value)}" + (f"${{{name}:+:${name}}} " if name in _PROGRAM_VARIABLES else " ")
        for name, value in added.items()
    )
    folders = [run_dir / name for name in ("input", "output", *(["sim_log"] if case.mode == "sim" else []))]
    places = {(run_dir / place).parent for place in layout.files.values() if place != "."} - {run_dir}
    lines = [_join("mkdir", "-p", *folders, *sorted(places)), _join("cd", run_dir)]
    lines += [
        _join("cp", "-R", f"{source}/." if source.is_dir() else source, place) for source, place in layout.files.items()
    ]
    steps = [*layout.data, layout.run, *layout.verify]
    for step in steps:
        line = (prefix if step.name == "run" else "") + shlex.join(step.argv)
        if step.name == "run" and any(layout.values["log"] in later.argv for later in layout.verify):
            line += " 2>&1 | tee run.log"
        lines.append(line if step.folder == run_dir else f"({_join('cd', step.folder)} && {line})")
    return [Stage(step.name, step.argv, folder=step.folder) for step in steps], lines


def outline(case: Case) -> Result:
    """The case as `list` shows it: its own commands filled in, without asking any tool."""
    recipe = case.recipe
    name = case.target or next(iter(recipe.executables), None)
    program = case.build_dir / recipe.program_places.get(name, name) if name else None
    if recipe.kind is Kind.SOURCE:
        program = commands.bare_program(case)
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
