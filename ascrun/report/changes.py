"""What is different from the last comparable run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ascrun.core.model import Status
from ascrun.suite import history, slowdowns
from ascrun.suite.history import History
from ascrun.suite.store import Record, Run, is_bad

_RIGHT = (Status.PASSED, Status.UNCHECKED)
_NOT_TESTED = (Status.SKIPPED, Status.BUILT)
# A program's wall time on a shared host is far noisier than a profiler's figure.
_WALL_PERCENT = 50.0
_WALL_SECONDS = 1.0


@dataclass
class Changes:
    """Each entry has a case's `id` and `status`, and a `text` that says what happened."""

    baseline: Run | None
    newly_failing: list[Record] = field(default_factory=list)
    still_failing: list[Record] = field(default_factory=list)
    fixed: list[Record] = field(default_factory=list)
    flaky: list[Record] = field(default_factory=list)
    slower: list[Record] = field(default_factory=list)
    missing: list[Record] = field(default_factory=list)
    added: list[Record] = field(default_factory=list)
    surroundings: list[dict[str, str]] = field(default_factory=list)  # what, before, now

    @property
    def groups(self) -> dict[str, list[Record]]:
        """Those that have entries, by their titles, in the order of their urgency."""
        titled = {
            "Newly failing" if self.baseline else "Failing": self.newly_failing,
            "Fixed": self.fixed,
            "Flaky": self.flaky,
            "Slower": self.slower,
            "Missing": self.missing,
            "Still failing": self.still_failing,
            "New": self.added,
        }
        return {title: entries for title, entries in titled.items() if entries}

    def to_json(self) -> dict[str, Any]:
        names = ("newly_failing", "still_failing", "fixed", "flaky", "slower", "missing", "added")
        listed = {name: [entry["id"] for entry in getattr(self, name)] for name in names}
        return {"baseline": self.baseline and self.baseline.id, **listed, "surroundings": self.surroundings}


def compare(header: Mapping[str, Any], cases: Sequence[Record], baseline: Run | None, past: History) -> Changes:
    changes = Changes(baseline)
    before = {name: (row.status, row.bad) for name, row in history.rows(baseline).items()} if baseline else {}
    for case in cases:
        status, (was, was_bad) = case["status"], before.get(case["id"], (None, False))

        def entry(text: str, case: Record = case) -> Record:
            return {"id": case["id"], "status": case["status"], "text": text}

        if status == Status.FLAKY:
            changes.flaky.append(entry(case["reason"]))
        elif is_bad(case):
            is_old = was_bad and was != Status.FLAKY
            (changes.still_failing if is_old else changes.newly_failing).append(entry(case["reason"]))
        elif was_bad and (status in _RIGHT or (was, status) == (Status.BUILD_FAILED, Status.BUILT)):
            changes.fixed.append(entry(f"was {was}"))
        elif status in _NOT_TESTED and was not in (None, status, Status.SKIPPED):
            changes.missing.append(entry(f"was {was}, now {status}: {case['reason']}"))
        elif status == Status.UNCHECKED and was in (Status.PASSED, Status.FLAKY):
            changes.missing.append(entry(f"was {was}, and now nothing checks its result"))
        elif baseline and baseline.is_finished and was is None and status != Status.PLANNED:
            changes.added.append(entry(status))
        if text := "; ".join(map(slowdowns.describe, case["slowdowns"])) or _slower_program(case, past):
            changes.slower.append(entry(text))
    if baseline:
        gone = before.keys() - {case["id"] for case in cases} if header["whole"] else ()
        changes.missing += [
            {"id": name, "status": None, "text": f"was {before[name][0]}, and is no longer found"}
            for name in sorted(gone)
            if before[name][0] != Status.SKIPPED
        ]
        old, new = _surroundings(baseline.header["facts"]), _surroundings(header["facts"])
        changes.surroundings = [
            {"what": what, "before": old[what] or "none", "now": new[what] or "none"}
            for what in new
            if old[what] != new[what]
        ]
    return changes


def _slower_program(case: Record, past: History) -> str:
    now = case["run_seconds"]
    if not now or case["times"]:
        return ""
    rows = (it.row for it in past.alike(case["id"], case["soc"], case["defines"]))
    usual = history.usual([it.run_seconds for it in rows if it.run_seconds], _WALL_PERCENT)
    if usual is None or now <= max(usual.limit, usual.median + _WALL_SECONDS):
        return ""
    return f"the program took {now:.1f} s, against its usual {usual.median:.1f} s"


def _surroundings(facts: Mapping[str, Any]) -> dict[str, str]:
    hosts = facts["hosts"].values()
    return {
        "Commit": facts.get("commit", "")[:10] + (" with edits" if facts.get("edits") else ""),
        "Toolchain": ", ".join(sorted({label for host in hosts for label in host["toolchains"]})),
        "Driver": ", ".join(sorted({host["driver"] for host in hosts} - {""})),
    }
