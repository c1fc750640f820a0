"""Planning, scheduling and reporting 5,000 cases that do next to nothing, beside 500, each with a full history."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascrun.suite.history import DEPTH
from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN, Usage, usage
from benchmarks.stand_in_host import night, npu_host
from benchmarks.workbench import against
from tests.nights import FAIL, PASS, scripted

_SCENARIOS = 10


def _with_history(folder: Path, cases: int) -> Any:
    host = npu_host(folder, 8)
    for number in range(cases // _SCENARIOS):
        scripted(host, f"group_{number // 50}/op_{number:03}", cases=_SCENARIOS)
    first = Path(night(host)[1]["run"]["folder"])
    header = json.loads((first / "run.json").read_text())
    for age in range(1, DEPTH):
        copy = shutil.copytree(
            first, first.with_name(f"earlier-{age}"), ignore=shutil.ignore_patterns("logs", "*.html")
        )
        (copy / "run.json").write_text(json.dumps({**header, "id": copy.name, "started": header["started"] - age}))
    for number in range(0, cases // _SCENARIOS, 5):
        scripted(host, f"group_{number // 50}/op_{number:03}", f'[ "$1" != 1 ] || {FAIL}; {PASS}', _SCENARIOS)
    return host


def _night(host: Any, cases: int) -> Usage:
    reports = ["--junit", "junit.xml", "--markdown", "summary.md", "--json"]
    variables = [f"{name}={value}" for name, value in host.env.items()]
    used = usage(["env", "-i", *variables, ASCRUN, "test", *reports], host.work / "output.log")
    if f'"failed": {cases // 50},' not in (host.work / "output.log").read_text():
        raise RuntimeError((host.work / "output.log").read_text()[-2000:])
    return used


def measure(folder: Path) -> Iterator[Figure]:
    hosts = {cases: _with_history(folder / str(cases), cases) for cases in (500, 5000)}
    # The short night before and after the long one, so that both meet the same machine.
    before, many, after = (_night(hosts[cases], cases) for cases in (500, 5000, 500))
    few = (before.seconds + after.seconds) / 2
    yield Figure("test 5,000 cases", many.seconds / few, "× 500 cases", 12, detail=against(many.seconds, few))
    yield Figure("test 5,000 cases, memory", many.megabytes, "MB", 300)
