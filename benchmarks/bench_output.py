"""`ascrun run` on a program that prints 1 GB: linear time, and bounded memory."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN, Usage, usage

_SOURCE = r"""
#include <cstdio>
#include <cstdlib>
#include <string>

int main(int, char** argv)
{
    const std::string style = argv[1], line = "the quick brown fox jumps over the lazy dog [block ";
    std::string block;
    while (block.size() < 65536) block += line + std::to_string(block.size()) + "]\n";
    for (long bytes = 0, index = 0, most = atol(argv[3]); bytes < most; ++index) {
        if (style == "values") bytes += printf("index %ld: expected %ld, actual 0, error %ld\n", index, index, index);
        if (style == "complaints") bytes += printf("compare failed at %ld: expected %ld, actual 0\n", index, index);
        if (style == "blocks") bytes += fwrite(block.data(), 1, block.size(), stdout);
    }
    puts(argv[2][0] == 'p' ? "test pass!" : "test failed!");
}
"""
_ROWS = (
    ("line by line, and passes", "values", "passed"),
    ("line by line, and fails", "values", "failed"),
    ("with `failed` in every line, and fails", "complaints", "failed"),
    ("in large blocks, and passes", "blocks", "passed"),
    ("in large blocks, and fails", "blocks", "failed"),
)


def _case(answer: Path) -> dict[str, Any]:
    text = answer.read_text()
    case: dict[str, Any] = json.loads(text[text.index('{\n  "schema"') :])["cases"][0]
    return case


def measure(folder: Path) -> Iterator[Figure]:
    (folder / "flood.asc").write_text(_SOURCE)
    project, answer = ["flood.asc", "--cann", "bundled", "--json"], folder / "answer.json"
    usage([ASCRUN, "build", *project], answer)

    def run(style: str, status: str, size: int) -> Usage:
        used, case = usage([ASCRUN, "run", *project, "--", style, status, str(size)], answer), _case(answer)
        shutil.rmtree(case["run_dir"])
        if case["status"] != status:
            raise RuntimeError(f"the run should have {status}: {case['reason']}")
        return used

    run("blocks", "passed", 1)  # the first run after a toolchain's first build compiles once more
    for title, style, status in _ROWS:
        small, large = (run(style, status, size) for size in (10**8, 10**9))
        work, times = f"a program that prints 1 GB {title}", f"{large.seconds:.1f} s against {small.seconds:.1f} s"
        yield Figure(work, large.seconds / small.seconds, "× a tenth of it", at_most=12, detail=times)
        yield Figure(f"{work}, peak memory", large.megabytes, "MB", at_most=100)
