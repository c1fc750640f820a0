"""Device-bound cases on one and on two Ray workers, and what a case costs the driver."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.figure import Figure
from benchmarks.stand_in_host import night
from benchmarks.workbench import against
from tests.lab import Lab, isolated
from tests.nights import PASS, scripted
from tests.standins.npu_smi import cards

_CARDS = 2
_CASES = 60
_CASE_SECONDS = 8
# Prints the driver's own processor time as it exits.
_TIMED_DRIVER = (
    "import atexit, sys, time; atexit.register(lambda: print(time.process_time(), file=sys.stderr)); "
    "from ascrun.cli.main import main; main()"
)


def measure(folder: Path) -> Iterator[Figure]:
    command = isolated([sys.executable, "-m", __name__, str(folder)])
    if command is None:
        raise RuntimeError("no network namespace can be made here, and Ray is not started without one")
    subprocess.run(command, cwd=Path(__file__).parent.parent, check=True)
    yield from (Figure(**fields) for fields in json.loads((folder / "figures.json").read_text()))


def _driver_seconds(lab: Any, cases: int) -> float:
    driver = lab.machine(lab.folder / f"driver-{cases}")
    for number in range(cases // 10):
        scripted(driver, f"op_{number}", cases=10)
    reply = driver("test", "--ray", lab.address, command=(sys.executable, "-c", _TIMED_DRIVER))
    if reply.code:
        raise RuntimeError(reply.err[-2000:])
    return float(reply.err.split()[-1])


def _figures(lab: Any) -> Iterator[Figure]:
    driver = lab.machine(lab.folder / "driver")
    scripted(driver, body=f"sleep {_CASE_SECONDS}; {PASS}", cases=_CASES)
    lab.join("first", cards(_CARDS))
    one, _ = night(driver, "--ray", lab.address, "--results", lab.folder / "alone")
    lab.join("second", cards(_CARDS))
    two, before = night(driver, "--ray", lab.address, "--results", lab.folder / "results")
    yield Figure("two workers", one / two, "× as fast as one", at_least=1.8, detail=against(two, one))

    _, after = night(driver, "--ray", lab.address, "--results", lab.folder / "results")
    stayed = sum(old["host"] == new["host"] for old, new in zip(before["cases"], after["cases"], strict=True))
    yield Figure("cases that return to their warm host", 100 * stayed / _CASES, "%")

    cost = (_driver_seconds(lab, 1100) - _driver_seconds(lab, 100)) / 1000
    yield Figure("the driver's processor time for each case", 1000 * cost, "ms")
    yield Figure("cards that one driver can feed", 10 / cost, "at 10 s a case")


if __name__ == "__main__":
    place = Path(sys.argv[1])
    os.environ.setdefault("ASCRUN_TEST_CACHE", str(place / "cache"))
    with Lab(place / "lab") as started:
        (place / "figures.json").write_text(json.dumps([asdict(figure) for figure in _figures(started)]))
