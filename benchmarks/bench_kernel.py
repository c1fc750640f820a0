"""How fast the bundled toolchain computes, with all its checks."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figure import Figure
from benchmarks.workbench import against, side_by_side

_HERE = Path(__file__).parent
_SIDE = 8192


def measure(folder: Path) -> Iterator[Figure]:
    environment = {**os.environ, "ASCRUN_TOOLCHAIN_PYTHON": sys.executable, "XDG_CACHE_HOME": str(folder)}
    compiler = [str(_HERE.parent / "toolchain/bin/bisheng"), "--npu-arch=dav-2201", "--run-mode=cpu"]
    subprocess.run([*compiler, str(_HERE / "matrix_add.asc"), "-o", "add"], cwd=folder, env=environment, check=True)
    generator = np.random.default_rng(0)
    x, y = (generator.uniform(1, 100, (_SIDE, _SIDE)).astype(np.float16) for _ in range(2))
    x.tofile(folder / "x")
    y.tofile(folder / "y")
    total = x + y

    def kernel() -> float:
        return float(subprocess.check_output([folder / "add", "x", "y", "sum"], cwd=folder))

    def with_numpy() -> float:
        started = time.perf_counter()
        np.add(x, y, out=total)
        return time.perf_counter() - started

    ours, theirs = side_by_side(kernel, with_numpy, 5)
    if (folder / "sum").read_bytes() != total.tobytes():
        raise RuntimeError("the kernel's sum is not NumPy's")
    yield Figure(
        "add two 8192 × 8192 half matrices, bundled", ours / theirs, "× NumPy", 3, detail=against(ours, theirs)
    )
