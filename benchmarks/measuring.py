"""Timing one command, with the peak memory of its process tree."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ASCRUN = str(Path(sys.executable).with_name("ascrun"))


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    exit_code: int
    processor_seconds: float


def usage(argv: list[str], output: Path) -> Usage:
    with output.open("wb") as sink:
        started = time.perf_counter()
        child = subprocess.Popen(argv, cwd=output.parent, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        _, status, resources = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    working = resources.ru_utime + resources.ru_stime
    return Usage(time.perf_counter() - started, resources.ru_maxrss / 1024, child.returncode, working)
