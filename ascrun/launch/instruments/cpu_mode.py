"""CANN's cpu mode. Each core is a child process, and the program goes on whatever becomes of them."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from ascrun.core import logs
from ascrun.core.files import entries, system_path
from ascrun.core.model import Stage, Status
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stop
from ascrun.core.text import count, printable
from ascrun.launch.instruments import npuchk, sanitizer_report
from ascrun.launch.instruments.wrapper import Wrapper

_WORDS = ("[ERROR]", "[NPUCHECK ERROR]", "[SUCCESS][", " Signal (")
_DIED = re.compile(r"\[ERROR\]\[(\w+)\]\[pid \d+\] error happened!")
_ENDED = re.compile(r"\[SUCCESS\]\[([A-Z]+_)(\d{1,9})\]\[pid \d+\] exit success!")
_COMPLAINT = re.compile(r"\[ERROR\]\S")  # programs and the runtime put a space there, and the checks do not
_SIGNAL = re.compile(r"(SIG[A-Z]+) Signal \(")
_MAX_WARNINGS = 10


def fault_of_cores(lines: Iterable[str]) -> tuple[Status, str] | None:
    """A check of the API prints its complaint and aborts the core."""
    complaint, dead, ended = "", "", Counter[tuple[str, int]]()
    for line in lines:
        if dead:
            if signal := _SIGNAL.match(line):
                # Only an abort comes of a check. Before another signal, an [ERROR] line is about something else.
                why = f": {complaint}" * bool(complaint and signal[1] == "SIGABRT")
                return Status.CRASHED, f"{dead} died of {signal[1]}{why}"
        elif died := _DIED.search(line):
            dead = f"core {died[1]}"
        elif "[NPUCHECK ERROR]" in line:
            return Status.FAILED, f"npuchk stopped a core: {printable(line.strip())}"
        elif success := _ENDED.search(line):
            ended[success[1], int(success[2])] += 1
        elif _COMPLAINT.search(line):
            complaint = complaint or printable(line.strip())
    if dead:
        return Status.CRASHED, f"{dead} died" + f": {complaint}" * bool(complaint)
    # One that was killed, or ran out of stack, says nothing. Every launch numbers its cores from 0.
    silent = (
        f"{unit}{number - 1}" for (unit, number), times in ended.items() if number and ended[unit, number - 1] < times
    )
    return next(((Status.CRASHED, f"core {name} did not reach its end, and later ones did") for name in silent), None)


class CpuMode(Wrapper):
    """No tool is started: the checks are part of the program."""

    def command(self, program: Argv, working_folder: Path) -> Argv:
        # Those of an earlier round, or copied in with the project's files.
        for log in npuchk.logs_in(self.folder):
            log.unlink()
        return program

    def ending(self, stage: Stage) -> Stage:
        assert stage.log is not None and stage.folder is not None
        report = npuchk.read(self.folder, stage.folder, self.case)
        self.warnings += [f"npuchk: {finding}" for finding in report.suspicions[:_MAX_WARNINGS]]
        detail = sanitizer_report.listing(report.errors)
        if fault := fault_of_cores(logs.lines_with(stage.log, *_WORDS)):
            fix = "`ascrun debug --mode cpu --replay` opens the kernel in gdb."
            raise Stop(*fault, fix, detail=detail or logs.last_lines(stage.log), log=stage.log)
        if report.errors and (stage.exit_code or 0) >= 0:
            reason = f"npuchk found {count(len(report.errors), 'fault')}"
            fix = "Its logs are in the run folder's npuchk/. For a false alarm, add the [Error...] to markers.ignore."
            raise Stop(Status.FAILED, reason, fix, detail=detail, log=stage.log)
        return stage

    def confirm(self, stage: Stage) -> str:
        if self.case.instrument is None:
            return ""
        if not (found := npuchk.logs_in(self.folder)):
            fix = "Make sure that the program launches one, and is not built with ASCENDC_NPUCHK_OFF."
            raise Stop(Status.ERROR, "npuchk checked no kernel", fix, log=stage.log)
        return f" (npuchk found no fault in {count(len(found), 'log')})"

    def clean_up(self, pids: Collection[int], started: float) -> None:
        """Each allocation is a file in /tmp, named by the monotonic clock and the pid. Only freeing removes it."""
        for path in entries(system_path("/tmp")):
            name = re.fullmatch(r"tmpfile_([0-9]{1,18})_([0-9]{1,9})", path.name)
            if name and int(name[2]) in pids and int(1000 * started) <= int(name[1]) <= 1000 * time.monotonic():
                with contextlib.suppress(OSError):
                    if path.lstat().st_uid == os.getuid():
                        path.unlink()
