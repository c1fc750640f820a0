"""How well a night fills eight stand-in cards with cases of uneven length."""

from __future__ import annotations

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.stand_in_host import night, npu_host
from benchmarks.workbench import against
from tests.machine import program

_CARDS = 8
_CASES = 48


def measure(folder: Path) -> Iterator[Figure]:
    host, chance = npu_host(folder, _CARDS), random.Random(1)
    # Many short cases and a few long ones, with the longest last by name.
    lengths = sorted(min(30.0, chance.lognormvariate(1.4, 0.9)) for _ in range(_CASES))
    for number, seconds in enumerate(lengths):
        source = program(f'usleep({seconds * 1e6:.0f}); puts("test pass!");')
        host.project({"main.asc": source}, name=f"case_{number:02}")
    bound = max(sum(lengths) / _CARDS, max(lengths))
    night(host, "--build-only")
    without, _ = night(host)
    yield Figure("eight cards, no history", without / bound, "× the lower bound", detail=against(without, bound))
    seconds, _ = night(host)
    yield Figure(
        "eight cards, with history", seconds / bound, "× the lower bound", 1.10, detail=against(seconds, bound)
    )
