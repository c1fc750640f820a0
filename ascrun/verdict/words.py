"""What one stage says of the result. Whatever is worse than a doubt is raised as a Stop."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.logs import last_lines, read_tail
from ascrun.core.model import Stage, Status
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stop, describe_exit, toolchain_warnings
from ascrun.project import scripts
from ascrun.verdict.markers import Findings, Scanner, python_test_summary
from ascrun.verdict.run import Run

_NOT_ITS_FAULT = re.compile(r"error while loading shared libraries: .*|ModuleNotFoundError: .*")
_WRONG_CALL = re.compile(r"(?im)^(FileNotFoundError|IndexError: list index|usage:|\S+: error: ).*|.*No such file.*")


class Word(NamedTuple):
    passed: str | None = None  # its pass line
    doubted: str | None = None  # a line that speaks of a failure, and cannot be read
    misfired: str | None = None  # how a guessed command showed that the guess was wrong
    says_nothing_else: bool = False  # it printed nothing, or only `True`


def findings(scanner: Scanner, stage: Stage, strings: Sequence[str]) -> Findings:
    assert stage.log is not None
    found, summary = scanner.scan(stage.log, strings), python_test_summary(stage.log)
    return Findings(summary.passed or found.passed, found.failed or summary.failed, found.doubted)


def of_data_step(scanner: Scanner, stage: Stage, is_guessed: bool) -> None:
    """Its pass line, if it prints one, says nothing of the result."""
    assert stage.log is not None
    if is_guessed and stage.exit_code and _WRONG_CALL.search(last_lines(stage.log)):
        reason = "the generator's arguments could not be read, and it needs some; give commands.data in ascrun.toml"
        raise Stop(Status.UNCHECKED, reason, log=stage.log)
    _word(stage, findings(scanner, stage, ()), is_due=False)


def program_strings(run: Run) -> list[str]:
    started = (part for path in run.scripts_of_program for part in scripts.with_helpers(path))
    return [*run.literals, *run.strings_of(run.program), *(text for part in started for text in part.strings)]


def of_program(run: Run, stage: Stage) -> Word:
    assert stage.log is not None
    run.warnings.extend(toolchain_warnings(stage.log))
    strings = program_strings(run)
    is_due = _has_tests([*run.scripts_in(run.program), *run.scripts_of_program]) or run.scanner.holds_pass_line(strings)
    return _word(stage, findings(run.scanner, stage, strings), is_due)


def of_verifier(run: Run, stage: Stage) -> Word:
    assert stage.log is not None
    strings = run.strings_of(stage.command)
    is_due = _has_tests(run.scripts_in(stage.command)) or run.scanner.holds_pass_line(strings)
    wrong_call = stage.command in run.guessed and stage.exit_code and _WRONG_CALL.search(last_lines(stage.log))
    if wrong_call and run.written:
        return Word(misfired=wrong_call[0])
    word = _word(stage, findings(run.scanner, stage, strings), is_due)
    _require_fresh_output(run, stage.command)
    return word


def _word(stage: Stage, found: Findings, is_due: bool) -> Word:
    """`is_due` says that its code holds a pass line or tests, so that silence means that it never got there."""
    assert stage.log is not None and stage.exit_code is not None
    if stage.exit_code == 0 and not found.failed and (found.passed or not is_due):
        return Word(found.passed, found.doubted, says_nothing_else=set(read_tail(stage.log).split()) <= {"True"})
    tail, status = last_lines(stage.log), Status.FAILED
    if stage.exit_code < 0:
        status, reason = Status.CRASHED, describe_exit(stage)
        reason += f", after printing {found.passed!r}" if found.passed else ""
    elif stage.exit_code and (missing := _NOT_ITS_FAULT.search(tail)) and _only_raised(found):
        status, reason = Status.ERROR, f"{stage.name} could not start: {missing[0]}"
    elif stage.exit_code and "No space left on device" in tail and _only_raised(found):
        status, reason = Status.ERROR, f"{stage.name} found no space left on device"
    elif found.failed and not (stage.exit_code and _only_raised(found)):
        reason = f"{stage.name} printed: {found.failed}"
    elif stage.exit_code:
        reason = describe_exit(stage)
    else:
        reason = f"no verdict: {stage.name} has a pass line in its code, but did not print it"
        reason += f". It printed: {found.doubted}" if found.doubted else ""
    raise Stop(status, reason, detail=tail, log=stage.log)


def _only_raised(found: Findings) -> bool:
    return found.failed is None or found.failed.startswith("Traceback")


def _has_tests(paths: Sequence[Path]) -> bool:
    return any(part.test_functions for path in paths for part in scripts.with_helpers(path))


def _require_fresh_output(run: Run, verifier: Argv) -> None:
    """A verifier sees only files, and passes just as well on an output that the program never touched."""
    given = run.files_in(verifier)
    for path in given:
        is_output = re.match(r"(?i)(npu_)?out", path.name) and not re.search(r"(?i)golden|expect|ref|cpu", path.name)
        if is_output and path.suffix != ".py" and path in run.made and path not in run.written:
            raise Stop(Status.FAILED, f"stale output: the program did not write {run.name(path)}")
    reads_log = Path(run.placeholders["log"]) in given
    if not reads_log and all(run.folder / "sim_log" in path.parents for path in run.written):
        raise Stop(Status.FAILED, "stale output: the program wrote no file in the run folder for verify to check")
