"""`ascrun profile`."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ascrun.cli import options, output
from ascrun.cli.build import All, Fresh, Verbose
from ascrun.cli.options import Flags, Json, ProjectPath
from ascrun.cli.project_command import ProjectCommand
from ascrun.cli.sanitize import ToolArguments
from ascrun.core.errors import UsageError
from ascrun.core.files import shorten
from ascrun.core.mode import Mode
from ascrun.core.model import Case, Result
from ascrun.core.recipe import Argv

if TYPE_CHECKING:
    from ascrun.launch.instruments.kernel_trace import KernelWork

_TRACES_SHOWN = 5

Launches = Annotated[
    int | None,
    typer.Option(min=1, max=5000, metavar="N", help="Time the first N launches. Default: 20.", show_default=False),
]
Kernel = Annotated[
    str | None, typer.Option(metavar="PREFIX", help="Only kernels whose name starts so.", show_default=False)
]


@options.shared(*options.BUILDING, "strict")
def profile(
    context: typer.Context,
    flags: Flags,
    path: ProjectPath = Path(),
    launches: Launches = None,
    kernel: Kernel = None,
    tool_arguments: ToolArguments = None,
    everything: All = False,
    fresh: Fresh = False,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Run under msprof and show each kernel's time. The bundled toolchain counts its bytes and instructions."""
    request = options.request([path], flags, everything, context.obj)
    command = ProjectCommand(request)
    if not flags["mode"] and not any(case.toolchain.reaches_npu for case in command.cases):
        command = ProjectCommand(replace(request, options={**request.options, "mode": "sim"}))

    def tool_options(case: Case) -> Argv:
        if not case.toolchain.reaches_npu and (launches or tool_arguments):
            raise UsageError("--launches and --tool-arg are for msprof, which needs real CANN", "Leave them out.")
        given = {"launch-count": launches, "kernel-name": kernel}
        return (*(f"--{name}={value}" for name, value in given.items() if value), *(tool_arguments or ()))

    command.instrument("profile", tool_options)
    results = command.execute(True, fresh, verbose)
    return command.conclude(
        results,
        lambda result: _show(result, kernel or "", launches, titled=sum(it.run_dir is not None for it in results) > 1),
    )


def _show(result: Result, prefix: str, launches: int | None, titled: bool) -> dict[str, Any]:
    """Returns the same figures for the JSON document."""
    from ascrun.launch.instruments import kernel_trace, profiler

    if result.run_dir is None:
        return {"work": [], "traces": []}
    counted = kernel_trace.read(result.run_dir)
    wanted = [it for it in counted if it.name.startswith(prefix)]
    traces = [result.run_dir / kernel_trace.TRACE] if counted else profiler.traces(result.run_dir)
    if counted or result.kernels:
        output.say(("\n" + result.case.id if titled else "", "bold"))
    if result.kernels:
        _show_times(result)
        if len(result.kernels) == (launches or profiler.LAUNCHES):
            output.note("any later launches were not timed; see --launches")
    elif wanted:
        _show_work(wanted)
    elif not result.status.exit_code():
        output.note(f"the program launched no kernel{f' that starts with {prefix!r}' * bool(prefix)}")
    for trace in traces[:_TRACES_SHOWN]:
        output.say(("trace: ", "cyan"), shorten(trace))
    if len(traces) > _TRACES_SHOWN:
        output.say((f"... and {len(traces) - _TRACES_SHOWN} more beside them", "dim"))
    if (counted or result.kernels) and result.status.exit_code():
        output.note("these figures come from a run that did not pass")
    return {"work": [vars(it) for it in wanted], "traces": [str(trace) for trace in traces]}


def _show_times(result: Result) -> None:
    from statistics import median

    times: dict[str, list[float]] = {}
    for launch in result.kernels:
        times.setdefault(launch.name, []).append(launch.microseconds)
    rows = [
        [name, str(len(each)), *(f"{pick(each):,.2f}" for pick in (median, min, max, sum))]
        for name, each in sorted(times.items(), key=lambda item: -sum(item[1]))
    ]
    output.table(["kernel", "launches", "median us", "min us", "max us", "total us"], rows)
    if result.case.mode is Mode.SIM:
        output.say(("The times are the simulator's, not a device's.", "dim"))


def _show_work(kernels: list[KernelWork]) -> None:
    rows = [
        [
            it.name,
            *(f"{number:,}" for number in (it.launches, it.blocks, it.gm_bytes_read, it.gm_bytes_written)),
            f"{sum(it.instructions.values()):,}",
            f"{it.peak_ub_bytes:,} ({it.peak_ub_bytes / it.ub_bytes:.0%})",
        ]
        for it in kernels
    ]
    output.table(["kernel", "launches", "blocks", "GM read", "GM written", "instructions", "peak UB"], rows)
    for it in kernels:
        if it.instructions:
            output.say((f"{it.name} by pipe: ", "dim"), _listed(it.pipes))
            output.say((f"{it.name} by name: ", "dim"), _listed(it.instructions))
    output.say(("Sizes are in bytes. There is no device time: no NPU was involved.", "dim"))


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.most_common())
