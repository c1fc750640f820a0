"""`python -m benchmarks [NAME...]` measures each figure beside its baseline, and exits 1 when one misses its target."""

from __future__ import annotations

import importlib
import sys
import tempfile
from pathlib import Path


def main() -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"no benchmark {unknown.pop()!r}; choose from: {', '.join(known)}")
    missed = False
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory(prefix="ascrun-bench-") as folder:
            for figure in importlib.import_module(f"benchmarks.bench_{name}").measure(Path(folder)):
                print(figure, flush=True)
                missed |= not figure.holds
    return int(missed)


sys.exit(main())
