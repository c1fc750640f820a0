"""`ascrun sanitize`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ascrun.cli import options, output
from ascrun.cli.build import All, Fresh, Replay, ReplayFrom, Verbose
from ascrun.cli.options import Flags, Json, ProjectPath
from ascrun.cli.project_command import ProjectCommand
from ascrun.core.errors import HostError, UsageError, suggest
from ascrun.core.model import Case, Result
from ascrun.core.recipe import Argv

_CHECKS = ("memcheck", "racecheck", "initcheck", "synccheck")

Checks = Annotated[
    list[str] | None,
    typer.Option("--tool", metavar="NAME", help=f"{', '.join(_CHECKS)} or all. Default: memcheck.", show_default=False),
]
Leaks = Annotated[bool, typer.Option("--leak-check", help="Also report memory that is never freed.")]
ToolArguments = Annotated[
    list[str] | None,
    typer.Option("--tool-arg", metavar="OPTION", help="An option for the tool itself.", show_default=False),
]


@options.shared(*options.BUILDING, "strict")
def sanitize(
    context: typer.Context,
    flags: Flags,
    path: ProjectPath = Path(),
    checks: Checks = None,
    leaks: Leaks = False,
    tool_arguments: ToolArguments = None,
    everything: All = False,
    replay: Replay = False,
    replay_from: ReplayFrom = None,
    fresh: Fresh = False,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Run under mssanitizer, npuchk or the host compiler's sanitizers, and show each finding with its line."""
    chosen = _chosen(checks or [], leaks)
    command = ProjectCommand(options.request([path], flags, everything, context.obj))
    command.instrument("sanitize", lambda case: _tool_options(case, chosen, leaks, tool_arguments or []))
    command.replay(replay_from or replay)
    return command.conclude(command.execute(True, fresh, verbose), _findings)


def _chosen(given: list[str], leaks: bool) -> list[str]:
    names = [name.strip().lower() for text in given for name in text.split(",")]
    if unknown := [name for name in names if name not in (*_CHECKS, "all")]:
        raise UsageError(f"there is no tool {unknown[0]!r}", suggest(unknown[0], (*_CHECKS, "all")))
    # The leak check is a part of memcheck, and does nothing without it.
    names += ["memcheck"] * (leaks or not names)
    return [name for name in _CHECKS if name in names or "all" in names]


def _tool_options(case: Case, checks: list[str], leaks: bool, given: list[str]) -> Argv:
    from ascrun.launch.instruments import uses_npuchk

    if uses_npuchk(case):
        if given:
            raise UsageError("cpu mode is checked by npuchk, which takes no option", "Leave out --tool-arg.")
        return ()  # it makes every check in every run
    if case.toolchain.reaches_npu:
        return (*(f"--tool={name}" for name in checks), *["--leak-check=yes"] * leaks, *given)
    if checks != ["memcheck"]:
        raise HostError(
            f"{next(name for name in checks if name != 'memcheck')} needs real CANN and its mssanitizer",
            "Leave out --tool. This toolchain looks for hazards and unpaired flags in every run.",
        )
    return (*["detect_leaks=1"] * leaks, *given)


def _findings(result: Result) -> dict[str, Any]:
    from ascrun.launch.instruments import npuchk, sanitizer_report, uses_npuchk

    stage = next((it for it in reversed(result.stages) if it.name == "run"), None)
    if not (output.wants_json() and result.run_dir and stage and stage.log and stage.folder):
        return {"findings": []}
    if uses_npuchk(result.case):
        return {"findings": [asdict(it) for it in npuchk.read(result.run_dir, stage.folder, result.case).errors]}
    return {"findings": [asdict(it) for it in sanitizer_report.read(stage.log, result.case).findings]}
