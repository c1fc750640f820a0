"""`ascrun build` and `ascrun run`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ascrun.cli import options, output
from ascrun.cli.options import Flags, Json, ProjectPath

if TYPE_CHECKING:
    from ascrun.core.model import Case, Result
    from ascrun.pipeline.execute import Host
    from ascrun.pipeline.plan import Request

All = Annotated[bool, typer.Option("--all", help="Every scenario and matrix entry, of every project at PATH.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Build from scratch.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Print the commands, and run nothing.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show each command and all of its output.")]


@options.shared(*options.BUILDING)
def build(
    flags: Flags,
    path: ProjectPath = Path(),
    everything: All = False,
    fresh: Fresh = False,
    dry_run: DryRun = False,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Configure and compile a project. Needs no device."""
    return _carry_out(options.request([path], flags, everything), False, fresh, dry_run, verbose)


@options.shared(*options.BUILDING, "strict")
def run(
    context: typer.Context,
    flags: Flags,
    path: ProjectPath = Path(),
    everything: All = False,
    fresh: Fresh = False,
    dry_run: DryRun = False,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Build, generate the data, run and verify. Arguments after -- go to the program."""
    return _carry_out(options.request([path], flags, everything, context.obj), True, fresh, dry_run, verbose)


def _carry_out(request: Request, launch: bool, fresh: bool, dry_run: bool, verbose: bool) -> int:
    from ascrun.cli.progress import Progress
    from ascrun.core import model, process_tree
    from ascrun.pipeline import plan, refusals
    from ascrun.pipeline.execute import Host, execute

    process_tree.adopt_orphans()
    planner = plan.Planner(request)
    cases = planner.cases(plan.one_project(planner))
    refusals.require_one_supported(cases)
    for note in (*planner.notes, *_remarks(cases, request)):
        output.note(note)
    with Progress(verbose) as progress:
        host = Host(lambda: planner.survey, progress.listener)
        results = [
            _preview(case, host, launch) if dry_run else execute(case, host, launch=launch, fresh=fresh)
            for case in cases
        ]
    if len(results) > 1 and not dry_run:
        counts = Counter(result.status.value for result in results)
        output.say((", ".join(f"{number} {status}" for status, number in counts.items()), "bold"))
    output.document({"cases": [result.to_json() for result in results]})
    return model.exit_code(results)


def _remarks(cases: Sequence[Case], request: Request) -> list[str]:
    remarks = [f"unsure: {doubt}" for case in cases for doubt in case.recipe.doubts]
    first, scenarios = cases[0], cases[0].recipe.scenarios
    if len(scenarios) > 1 and len({case.scenario for case in cases}) == 1 and not request.options.get("scenario"):
        remarks.append(
            f"scenario {first.scenario}, of {len(scenarios)} scenarios ({', '.join(scenarios)}); see --scenario"
        )
    return list(dict.fromkeys(remarks))


def _preview(case: Case, host: Host, launch: bool) -> Result:
    from ascrun.pipeline.execute import refused
    from ascrun.pipeline.preview import preview

    if case.refusal:
        output.note(f"{case.id}: {case.refusal.reason}")
        return refused(case)
    result, lines = preview(case, host, launch)
    output.say((f"# {case.id} with {case.toolchain.label}".replace("\n", " "), "dim"))
    output.verbatim(lines)
    return result
