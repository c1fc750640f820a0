"""`ascrun explain` on a log of 1 GB, and on one with a line of 100 MB: linear time, and bounded memory."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.measuring import ASCRUN, Usage, usage

_MEGABYTE = 1_000_000
_LAST_LINE = b"\nerrorStr: The address for VEC to access UB is not aligned.\n"
_MESSAGES = (
    "[INFO] RUNTIME({0},demo):2026-03-02-10:11:12.{1:03}.678 [stream.cc:92]{0} Launch:task {2} is on stream {1}",
    "[DEBUG] DRV({0},demo):2026-03-02-10:11:12.{1:03}.678 [memory.c:410]{0} Alloc:size={2}, address=0x{2:x}",
    "[ERROR] RUNTIME({0},demo):2026-03-02-10:11:12.{1:03}.678 [api.cc:77]{0} Query:task {2} failed, ret=107019",
    "index {2}: expected {1}.5, actual {1}.25, error 0.25",
)


def _device_log(megabyte: int) -> bytes:
    lines = (_MESSAGES[line % 4].format(4000 + megabyte, line % 1000, line * 7919) for line in range(12_000))
    return "\n".join(lines).encode()[:_MEGABYTE]


def _endless_line(megabyte: int) -> bytes:
    return (b"value 0.25, error: none, address unknown; " * 25_000)[:_MEGABYTE]


def _explained(folder: Path, content: Callable[[int], bytes], megabytes: int) -> Usage:
    log, answer = folder / "large.log", folder / "answer.json"
    blocks = [content(index) for index in range(8)]
    with log.open("wb") as file:
        file.writelines(blocks[index % len(blocks)] for index in range(megabytes))
        file.write(_LAST_LINE)
    used = usage([ASCRUN, "explain", "--json", str(log)], answer)
    log.unlink()
    text = answer.read_text()
    if [hint["id"] for hint in json.loads(text[text.index('{\n  "schema"') :])["hints"]] != ["misaligned"]:
        raise RuntimeError(f"explain missed the log's last line: {text[:2000]}")
    return used


def measure(folder: Path) -> Iterator[Figure]:
    for name, content, megabytes in (("a log of 1 GB", _device_log, 1000), ("a line of 100 MB", _endless_line, 100)):
        small, large = (_explained(folder, content, size) for size in (megabytes // 10, megabytes))
        growth = large.processor_seconds / small.processor_seconds
        times = f"{large.processor_seconds:.1f} s of processor time against {small.processor_seconds:.1f} s"
        yield Figure(f"explain, {name}", growth, "× a tenth of it", at_most=12, detail=times)
        yield Figure(f"explain, {name}, peak memory", large.megabytes, "MB", at_most=100)
