"""`ascrun run` on a program that prints 1 GB, against the same program redirected to a file."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN, usage

_ROUNDS = 2
_SOURCE = r"""
#include <cstdio>
#include <string>

int main(int, char** argv)
{
    const std::string style = argv[1], line = "the quick brown fox jumps over the lazy dog [block ";
    std::string block;
    while (block.size() < 65536) block += line + std::to_string(block.size()) + "]\n";
    for (long bytes = 0, index = 0; bytes < 1000000000; ++index) {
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
    (program,) = _case(answer)["executables"]
    for title, style, status in _ROWS:
        plain, ours = [], []
        for _ in range(_ROUNDS):
            plain.append(usage([program, style, status], folder / "redirected.log"))
            (folder / "redirected.log").unlink()
            ours.append(usage([ASCRUN, "run", *project, "--", style, status], answer))
            case = _case(answer)
            shutil.rmtree(case["run_dir"])
            if case["status"] != status:
                raise RuntimeError(f"the run should have {status}: {case['reason']}")
        baseline, seconds = (min(it.seconds for it in runs) for runs in (plain, ours))
        work = f"a program that prints 1 GB {title}"
        yield Figure(
            work, seconds / baseline, "× redirected", at_most=3, detail=f"{seconds:.1f} s against {baseline:.1f} s"
        )
        yield Figure(f"{work}, peak memory", max(it.megabytes for it in ours), "MB", at_most=100)
