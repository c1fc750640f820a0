"""100 projects: the first night, the second, and a fresh checkout with ccache."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN
from benchmarks.workbench import Workbench, against, edit

_PROJECTS = 100
_JOBS = len(os.sched_getaffinity(0))


def measure(folder: Path) -> Iterator[Figure]:
    bench = Workbench(folder, compile_seconds=0)

    def night(projects: list[Path], *options: str) -> float:
        return bench.time(ASCRUN, "test", projects[0].parent, "--mode", "cpu", "--strict", "-j", _JOBS, *options)

    projects = bench.checkout("first", _PROJECTS)
    ours, recipe = night(projects), bench.by_hand(bench.checkout("by_hand", _PROJECTS), jobs=_JOBS)
    yield Figure("100 projects, first night", ours / recipe, "× the recipe", 0.9, detail=against(ours, recipe))

    # Last night's ccache, filled while compiling is still instant.
    night(bench.checkout("yesterday", _PROJECTS), "--ccache")
    fresh = bench.checkout("fresh", _PROJECTS)
    bench.environment["COMPILE_SECONDS"] = "2"
    for project in (*projects[::20], *fresh[::20]):
        edit(project / "main.asc")
    recipe = bench.by_hand(sorted((folder / "by_hand").glob("sample_*")), jobs=_JOBS)
    for work, target, ours in (
        ("second night, 5% changed", 8, night(projects)),
        ("the same in a fresh checkout, with --ccache", 3, night(fresh, "--ccache")),
    ):
        yield Figure(work, recipe / ours, "× as fast as the recipe", at_least=target, detail=against(ours, recipe))
