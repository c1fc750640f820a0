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

    def night(projects: list[Path], *options: str, launcher: tuple[str, ...] = ()) -> float:
        # With --strict, exit 0 means that every case passed.
        test = (ASCRUN, "test", projects[0].parent, "--mode", "cpu", "--strict", "-j", _JOBS)
        return bench.time(*launcher, *test, *options)

    def without_warm_python(projects: list[Path]) -> float:
        return night(projects, launcher=("env", "ASCRUN_WARM_PYTHON=0"))

    projects, cold, by_hand = (bench.checkout(name, _PROJECTS) for name in ("first", "cold", "by_hand"))
    ours, recipe = night(projects), bench.by_hand(by_hand, jobs=_JOBS)
    yield Figure("100 projects, first night", ours / recipe, "× the recipe", 0.9, detail=against(ours, recipe))
    ours = without_warm_python(cold)
    yield Figure("the same without the warm Python", ours / recipe, "× the recipe", detail=against(ours, recipe))

    # Last night's ccache, filled while compiling is still instant.
    night(bench.checkout("yesterday", _PROJECTS), "--ccache")
    fresh = bench.checkout("fresh", _PROJECTS)
    bench.environment["COMPILE_SECONDS"] = "2"
    for project in (*projects[::20], *cold[::20], *fresh[::20]):
        edit(project / "main.asc")
    recipe = bench.by_hand(by_hand, jobs=_JOBS)
    for work, target, ours in (
        ("second night, 5% changed", 12, night(projects)),
        ("the same without the warm Python", None, without_warm_python(cold)),
        ("second night in a fresh checkout, with --ccache", 3, night(fresh, "--ccache")),
    ):
        yield Figure(work, recipe / ours, "× as fast as the recipe", at_least=target, detail=against(ours, recipe))
