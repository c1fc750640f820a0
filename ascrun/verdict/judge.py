"""From the stages of a run to its verdict. Whatever is worse than `unchecked` is raised as a Stop."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ascrun.core.logs import last_lines
from ascrun.core.model import Stage, Status
from ascrun.core.stages import Stop, describe_exit
from ascrun.project import scripts
from ascrun.verdict import outputs
from ascrun.verdict.markers import Findings, Scanner, python_test_summary
from ascrun.verdict.run import Check, Run

# What every run is held to, in this order, after the project's own checks.
CHECKS: tuple[Check, ...] = (outputs.run_comparisons, outputs.reject_nan)


def data_step(scanner: Scanner, stage: Stage, python: str | None) -> None:
    """Its pass line, if it prints one, says nothing of the result."""
    _pass_line(scanner, stage, python, is_due=False)


def program(run: Run, stage: Stage) -> str | None:
    is_due = _promises_verdict(run.scanner, [*run.scripts_in(run.program), *run.scripts_of_program], run.literals)
    return _pass_line(run.scanner, stage, run.placeholders.get("python"), is_due)


def verify_step(run: Run, stage: Stage) -> str | None:
    is_due = _promises_verdict(run.scanner, run.scripts_in(stage.command))
    line = _pass_line(run.scanner, stage, run.placeholders.get("python"), is_due)
    _require_fresh_output(run, stage)
    return line


def conclude(run: Run, said: Sequence[str | None], more: Sequence[Check] = ()) -> tuple[Status, str]:
    """`said` is what the program and each verifier gave, and `more` are the checks of the project's kind."""
    passes = [line for line in (*said, *(check(run) for check in (*CHECKS, *more))) if line]
    if passes:
        return Status.PASSED, passes[-1]
    if _promises_verdict(run.scanner, run.scripts_in(*run.data), tests_count=False):
        raise Stop(Status.FAILED, "no verdict: the data script has a pass line, but no check of the output gave one")
    if run.case.markers.by_exit_code:
        return Status.PASSED, "every stage exited 0, which markers.by_exit_code takes for a pass"
    if run.verify:
        return Status.UNCHECKED, "the verify step has no known pass line; set markers.pass or markers.by_exit_code"
    return Status.UNCHECKED, "it ran cleanly, but nothing checks its result"


def _pass_line(scanner: Scanner, stage: Stage, python: str | None, is_due: bool) -> str | None:
    """The stage's pass line, if it gave one and nothing speaks against it."""
    assert stage.log is not None and stage.exit_code is not None
    found = scanner.scan(stage.log)
    summary = python_test_summary(stage.log) if python in stage.command else Findings()
    failed, passed = found.failed or summary.failed, found.passed or summary.passed
    if stage.exit_code == 0 and not failed and (passed or not is_due):
        return passed
    tail = last_lines(stage.log)
    if stage.exit_code < 0:
        status, reason = Status.CRASHED, describe_exit(stage) + (f", after printing {passed!r}" if passed else "")
    elif failed:
        status, reason = Status.FAILED, f"{stage.name} printed: {failed}"
    elif stage.exit_code != 0:
        status, reason = _after_failing_exit(stage, tail)
    else:
        status, reason = Status.FAILED, f"no verdict: {stage.name} has a pass line in its code, but did not print it"
    raise Stop(status, reason, detail=tail, log=stage.log)


def _after_failing_exit(stage: Stage, tail: str) -> tuple[Status, str]:
    if missing := re.search(r"error while loading shared libraries: .*|ModuleNotFoundError: .*", tail):
        return Status.ERROR, f"{stage.name} could not start: {missing[0]}"
    return Status.FAILED, describe_exit(stage)


def _promises_verdict(
    scanner: Scanner, paths: Sequence[Path], literals: Sequence[str] = (), tests_count: bool = True
) -> bool:
    """Whether this code holds a pass line or tests, so that silence means that it never got there."""
    parts = [part for path in paths for part in scripts.with_helpers(path)]
    if tests_count and any(part.test_functions for part in parts):
        return True
    return scanner.holds_pass_line([*literals, *(text for part in parts for text in part.strings)])


def _require_fresh_output(run: Run, verifier: Stage) -> None:
    """A verifier sees only files, and passes just as well on an output that the program never touched."""
    named = [path for word in verifier.command[1:] if (path := Path(os.path.normpath(run.folder / word))).is_file()]
    for path in named:
        is_output = re.match(r"(?i)(npu_)?out", path.name) and not re.search(r"(?i)golden|expect|ref|cpu", path.name)
        if is_output and path.suffix != ".py" and path not in run.written:
            raise Stop(Status.FAILED, f"stale output: the program did not write {os.path.relpath(path, run.folder)}")
    reads_log = run.placeholders["log"] in verifier.command or "run.log" in verifier.command
    if not reads_log and all(run.folder / "sim_log" in path.parents for path in run.written):
        raise Stop(Status.FAILED, "stale output: the program wrote no file in the run folder for verify to check")
