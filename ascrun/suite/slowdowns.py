"""Holding a night's kernel times against those of earlier nights on the same chip."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ascrun.core.model import Status
from ascrun.project.settings import SuiteSettings
from ascrun.suite.history import History, UsualTime, usual
from ascrun.suite.jobs import Job
from ascrun.suite.store import Record


class SlowdownDetector:
    def __init__(self, history: History, settings: SuiteSettings) -> None:
        self._history = history
        self._percent = settings.slowdown_percent
        self._fails = settings.fail_on_slowdown

    def _usual(self, case_id: str, soc: str, defines: Mapping[str, str]) -> dict[str, UsualTime]:
        earlier = defaultdict(list)
        for past in self._history.alike(case_id, soc, defines):
            for name, value in past.row.times.items():
                earlier[name].append(value)
        return {name: found for name, values in earlier.items() if (found := usual(values, self._percent))}

    def limits(self, job: Job) -> dict[str, float]:
        return {name: it.limit for name, it in self._usual(job.id, job.case.chip.soc, job.case.defines).items()}

    def judged(self, record: Record) -> Record:
        found = [
            {"kernel": name, "microseconds": record["times"][name], "median": it.median, "limit": it.limit}
            for name, it in self._usual(record["id"], record["soc"], record["defines"]).items()
            if record["times"].get(name, 0) > it.limit
        ]
        if found and self._fails and not record["quarantine"]:
            record = {**record, "status": Status.FAILED.value, "reason": "; ".join(map(describe, found))}
        return {**record, "slowdowns": found}


def describe(slowdown: Mapping[str, Any]) -> str:
    now, median = slowdown["microseconds"], slowdown["median"]
    return f"{slowdown['kernel']} took {now:.4g} µs, {now / median - 1:.0%} more than its usual {median:.4g} µs"
