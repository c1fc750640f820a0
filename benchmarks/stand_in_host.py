"""The tests' scratch machine, for benchmarks of whole nights."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

from tests.machine import Machine
from tests.standins.npu_smi import cards


def npu_host(folder: Path, number_of_cards: int) -> Any:
    os.environ.setdefault("ASCRUN_TEST_CACHE", str(folder / "cache"))
    machine = Machine(folder)
    machine.add_cann()
    machine.add_npus(cards(number_of_cards))
    return machine


def night(machine: Any, *options: object) -> tuple[float, dict[str, Any]]:
    """The seconds of the whole command, and its JSON."""
    started = time.perf_counter()
    reply = machine("test", *options)
    seconds = time.perf_counter() - started
    if reply.code:
        raise RuntimeError(f"ascrun test exited with {reply.code}:\n{reply.err[-2000:]}")
    return seconds, reply.json
