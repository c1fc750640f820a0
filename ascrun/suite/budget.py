"""The cores and memory that all the cases of a run share."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

from ascrun.core.files import system_path


def _numbers(path: str, pattern: str = r"\A(\d+)") -> list[int]:
    try:
        match = re.search(pattern, system_path(path).read_text())
    except OSError:
        return []
    return [int(group) for group in match.groups()] if match else []


def _container_memory(limit: str, used: str, statistics: str) -> list[int]:
    place = Path("/sys/fs/cgroup")
    cache = sum(_numbers(str(place / statistics), r"inactive_file (\d+)"))
    pairs = zip(_numbers(str(place / limit)), _numbers(str(place / used)), strict=False)
    return [(most - taken + cache) >> 20 for most, taken in pairs]


def free_memory_mb() -> int | None:
    """A container's own limit does not show in /proc/meminfo."""
    return min(
        [
            *(kilobytes >> 10 for kilobytes in _numbers("/proc/meminfo", r"MemAvailable:\s*(\d+)")),
            *_container_memory("memory.max", "memory.current", "memory.stat"),
            *_container_memory("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
        ],
        default=None,
    )


def default_jobs(memory_per_job_mb: int) -> int:
    limits = [len(os.sched_getaffinity(0))]
    quota = _numbers("/sys/fs/cgroup/cpu.max", r"\A(\d+) (\d+)") or [
        *_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
        *_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
    ]
    if len(quota) == 2:
        limits.append(-(-quota[0] // quota[1]))
    if memory_per_job_mb and (free := free_memory_mb()) is not None:
        limits.append(free // memory_per_job_mb)
    return max(1, min(limits))


class Cores:
    """The part of the budget that one case has. It gives that up while it waits for a card or runs on one."""

    number = 1  # for its build

    def release(self) -> None: ...

    def acquire(self) -> None: ...


class Budget:
    def __init__(self, jobs: int, memory_per_job_mb: int, on_free: Callable[[], None]) -> None:
        self.jobs = jobs
        self._memory_per_job_mb = memory_per_job_mb
        self._on_free = on_free
        self._free = jobs
        self._returning = 0
        self._changed = threading.Condition()

    def admit(self, most: int, cases_waiting: int) -> Cores | None:
        """Cores for a new case, unless one that is under way needs them. The last cases get several."""
        with self._changed:
            if self._free <= self._returning or not self._has_memory():
                return None
            number = max(1, min(most, (self._free - self._returning) // cases_waiting))
            self._free -= number
        return _Share(self, number)

    def _has_memory(self) -> bool:
        # With nothing running, waiting would free none.
        free = None if self._free == self.jobs else free_memory_mb()
        return free is None or free >= self._memory_per_job_mb

    def take_one(self) -> None:
        with self._changed:
            self._returning += 1
            self._changed.wait_for(lambda: self._free > 0)
            self._returning -= 1
            self._free -= 1

    def give(self, number: int) -> None:
        with self._changed:
            self._free += number
            self._changed.notify(number)
        self._on_free()


class _Share(Cores):
    def __init__(self, budget: Budget, number: int) -> None:
        self._budget = budget
        self.number = self._held = number

    def release(self) -> None:
        held, self._held = self._held, 0
        if held:
            self._budget.give(held)

    def acquire(self) -> None:
        if not self._held:
            self._budget.take_one()
            self.number = self._held = 1
