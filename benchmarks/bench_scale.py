"""Listing many projects, and comparing large files."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN, usage
from benchmarks.workbench import EMPTY_COMMAND, Workbench, against, side_by_side


def measure(folder: Path) -> Iterator[Figure]:
    bench = Workbench(folder, compile_seconds=0)
    few, many = (bench.checkout(str(size), size)[0].parent for size in (200, 2000))
    large, small = side_by_side(lambda: bench.time(ASCRUN, "list", many), lambda: bench.time(ASCRUN, "list", few), 3)
    yield Figure("list 2,000 projects", large / small, "× 200 projects", 12, detail=against(large, small))

    (folder / "empty.py").write_text(EMPTY_COMMAND)
    ours, empty = side_by_side(
        lambda: bench.time(ASCRUN, "list", few), lambda: bench.time(sys.executable, "empty.py"), 7
    )
    yield Figure("list 200 projects", ours / empty, "× an empty Typer command", 25, detail=against(ours, empty))

    piece = np.random.default_rng(0).random(1 << 22, dtype=np.float32).tobytes()
    for name in ("output.bin", "golden.bin"):
        with (folder / name).open("wb") as file:
            file.writelines([piece] * 64)
    files = [str(folder / name) for name in ("output.bin", "golden.bin")]
    used = usage([ASCRUN, "compare", *files, "--dtype", "float32"], folder / "compare.log")
    if used.exit_code:
        raise RuntimeError((folder / "compare.log").read_text())
    yield Figure("compare two 1 GiB files", used.megabytes, "MB", 200, detail=f"{used.seconds:.3g} s")
