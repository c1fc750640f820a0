"""One project: a build with nothing to do, a run after an edit, and a return to an earlier mode."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN
from benchmarks.workbench import EMPTY_COMMAND, Workbench, against, edit, side_by_side

_HELLO = '#include <iostream>\nint main() { std::cout << "hello" << std::endl; }\n'


def measure(folder: Path) -> Iterator[Figure]:
    bench = Workbench(folder, compile_seconds=2)
    (project,) = bench.checkout("one", 1)

    def ascrun(verb: str, mode: str = "cpu") -> float:
        return bench.time(ASCRUN, verb, project, "--mode", mode)

    ascrun("build")
    (folder / "empty.py").write_text(EMPTY_COMMAND)
    ours, empty = side_by_side(lambda: ascrun("build"), lambda: bench.time(sys.executable, "empty.py"), 21)
    yield Figure("build, nothing changed", ours / empty, "× an empty Typer command", 2.3, detail=against(ours, empty))

    def after_an_edit() -> float:
        edit(project / "main.asc")
        return ascrun("run")

    ours, kept = side_by_side(after_an_edit, lambda: bench.by_hand([project], wipe=False), 7)
    yield Figure("run after one edit", ours / kept, "× the recipe in a kept folder", 1.05, detail=against(ours, kept))

    def back_again() -> float:
        ascrun("run", "sim")
        return ascrun("run", "cpu")

    ours, wiped = side_by_side(back_again, lambda: bench.by_hand([project]), 7)
    yield Figure(
        "run back in an earlier mode", wiped / ours, "× as fast as the recipe", at_least=5, detail=against(ours, wiped)
    )
    yield _bundled_compile(bench)


def _bundled_compile(bench: Workbench) -> Figure:
    checkout = Path(__file__).parent.parent
    source = Path(shutil.copy(checkout / "examples/add/add.asc", bench.folder))
    (bench.folder / "hello.cpp").write_text(_HELLO)
    bench.environment["ASCRUN_TOOLCHAIN_PYTHON"] = sys.executable

    def example() -> float:
        edit(source)
        return bench.time(
            checkout / "toolchain/bin/bisheng", source, "--npu-arch=dav-2201", "--run-mode=cpu", "-o", "add"
        )

    ours, hello = side_by_side(example, lambda: bench.time("g++", "hello.cpp", "-o", "hello"), 7)
    return Figure("compile examples/add, bundled", ours / hello, "× g++ on hello world", 3, detail=against(ours, hello))
