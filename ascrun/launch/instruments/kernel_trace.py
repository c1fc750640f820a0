"""The work of each kernel, as counted in the trace of a toolchain that has no clock."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ascrun.core.files import is_file

TRACE = "sim_log/trace.json"
_MAX_EVENT_BYTES = 1 << 20


@dataclass
class KernelWork:
    """Summed over a kernel's launches and blocks. The peak is that of any one block."""

    name: str
    launches: int = 0
    blocks: int = 0
    gm_bytes_read: int = 0
    gm_bytes_written: int = 0
    peak_ub_bytes: int = 0
    ub_bytes: int = 0
    instructions: Counter[str] = field(default_factory=Counter)
    pipes: Counter[str] = field(default_factory=Counter)

    def add(self, launch: dict[str, Any]) -> None:
        self.launches += 1
        self.blocks += launch["blocks"]
        self.gm_bytes_read += launch["gm_bytes_read"]
        self.gm_bytes_written += launch["gm_bytes_written"]
        self.peak_ub_bytes = max(self.peak_ub_bytes, launch["peak_ub_bytes"])
        self.ub_bytes = launch["ub_bytes"]
        self.instructions.update(launch["instructions"])
        self.pipes.update(launch["pipes"])


def read(run_dir: Path) -> list[KernelWork]:
    """From the totals that end each launch, which are whole even where the trace omits instructions."""
    kernels: dict[str, KernelWork] = {}
    if not is_file(run_dir / TRACE):
        return []
    with (run_dir / TRACE).open("rb") as file:
        while line := file.readline(_MAX_EVENT_BYTES):
            if b'"cat":"launch"' not in line:
                continue
            try:
                event = json.loads(line.rstrip(b",\n"))
            except ValueError:
                continue  # cut short, when the program was killed
            kernels.setdefault(event["name"], KernelWork(event["name"])).add(event["args"])
    return list(kernels.values())
