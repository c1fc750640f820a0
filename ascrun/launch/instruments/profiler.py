"""Running under `msprof op`, and reading the times that it measured."""

from __future__ import annotations

import csv
import math
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ascrun.core import logs
from ascrun.core.files import is_dir, read_text_or_empty, real
from ascrun.core.mode import Mode
from ascrun.core.model import KernelTime, Stage, Status
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stop
from ascrun.core.text import printable
from ascrun.launch.instruments.wrapper import Wrapper
from ascrun.launch.run_folder import OUR_FILES, PROFILE

LAUNCHES = 20  # msprof's own default is the first launch only
UNNAMED = "kernel"
# At the level of a warning it is the program. As an error, it is one of msprof's own helpers.
_CHILD = re.compile(r"\[WARN\].* Child process (?:exited with (?:return value|status) (\d+)|killed by signal (\d+))")
_TROUBLE = ("Profiling data parse failed", "Profiling kernels result is", "Profiling results are empty")
_CORE_ROW = re.compile(r"core\d+\S*?core\d\s*(\S+)\s+\S+\s*$")
_TABLE_START = "duration_time(us)"


class Msprof(Wrapper):
    """It exits 0 whenever its arguments parse, whatever became of the program and of the measurement."""

    own_lines = ("[ERROR] Child process exited with return value", "[ERROR] Child process killed by signal")

    def locate(self) -> Argv:
        program = self.from_toolchain("msprof", "msopprof")
        return (program, "op") if program.endswith("/msprof") else (program,)

    def command(self, program: Argv, working_folder: Path) -> Argv:
        # Older releases refuse a folder that others may write to.
        (self.folder / PROFILE).mkdir(mode=0o750, exist_ok=True)
        simulator = ("simulator", f"--soc-version={self._simulated_soc()}") if self.case.mode is Mode.SIM else ()
        counted = any(option.startswith("--launch-count") for option in self.options)
        launches = () if counted else (f"--launch-count={LAUNCHES}",)
        words = self._without_spaces(program, working_folder)
        return (*self.start, *simulator, f"--output={self.folder / PROFILE}", *launches, *self.options, *words)

    def _without_spaces(self, program: Argv, working_folder: Path) -> Argv:
        """It joins the program's words, and splits them again at spaces. A relative path leaves out most folders."""
        first = _relative(working_folder / program[0], working_folder) if " " in program[0] else program[0]
        if all(word and " " not in word for word in (first, *program[1:])):
            return (first, *program[1:])
        script = self.folder / f"{OUR_FILES}-program"
        script.write_text(f"#!/bin/sh\nexec {shlex.join(program)}\n", errors="surrogateescape")
        script.chmod(0o700)
        return (_relative(script, working_folder),)

    def withheld(self) -> tuple[str, ...]:
        # It adds its own value behind an inherited one, and the simulator takes the first.
        return ("CAMODEL_LOG_PATH",)

    def _simulated_soc(self) -> str:
        """It takes only the name of a simulator folder, and some installs have none for Ascend910B4-1."""
        soc = self.case.chip.soc
        names = (soc, soc.partition("-")[0])
        return next((name for name in names if is_dir(self.case.toolchain.home / "tools/simulator" / name)), soc)

    def ending(self, stage: Stage) -> Stage:
        assert stage.log is not None
        if helper := next(logs.lines_with(stage.log, *self.own_lines), None):
            self.warnings.append(f"a helper of msprof failed: {printable(helper.strip())}")
        for line in logs.lines_with(stage.log, "Child process "):
            if child := _CHILD.search(line):
                return replace(stage, exit_code=-int(child[2]) if child[2] else int(child[1]) or 1)
        if stage.exit_code != 0 and not any((self.folder / PROFILE).iterdir()):
            reason = f"msprof did not start the program, and exited with code {stage.exit_code}"
            raise Stop(Status.ERROR, reason, detail=logs.last_lines(stage.log), log=stage.log)
        if any(logs.lines_with(stage.log, "Running task failed")):
            return replace(stage, exit_code=stage.exit_code or 1)
        return stage

    def confirm(self, stage: Stage) -> str:
        assert stage.log is not None
        trouble = next(logs.lines_with(stage.log, *_TROUBLE), None)
        if trouble or not kernel_times(self.folder, stage.log):
            raise Stop(
                Status.ERROR,
                f"the profile is incomplete: {printable(trouble.strip())}" if trouble else "msprof timed no kernel",
                "Make sure that the program launches a kernel, and that nobody else is profiling on this card.",
                detail=logs.last_lines(stage.log),
                log=stage.log,
            )
        return ""


def _relative(file: Path, folder: Path) -> str:
    return f"./{os.path.relpath(real(file.parent) / file.name, real(folder))}"


def kernel_times(run_dir: Path, log: Path) -> tuple[KernelTime, ...]:
    top = run_dir / PROFILE
    tables = sorted(top.rglob("OpBasicInfo*.csv"), key=_in_launch_order)
    if tables:
        return tuple(time for table in tables for time in device_times(read_text_or_empty(table)))
    if not (folders := _simulated_launches(top)):
        return ()
    times = list(simulated_times(logs.lines_with(log, _TABLE_START, "core")))
    # The log has no names, and only the folders have. Without a folder for each table, a name would be a guess.
    names = [_kernel_of(it) for it in folders] if len(folders) == len(times) else [UNNAMED] * len(times)
    return tuple(map(KernelTime, names, times))


def traces(run_dir: Path) -> list[Path]:
    """The timelines, else the files that MindStudio Insight opens."""
    top = run_dir / PROFILE
    timelines = [path for path in top.rglob("trace.json") if not path.parent.name.startswith("core")]
    return sorted(timelines or top.rglob("visualize_data.bin"), key=_in_launch_order)


def device_times(table: str) -> Iterator[KernelTime]:
    """The rows of an OpBasicInfo.csv. Its columns differ between chips, and a value can be NA."""
    try:
        header, *rows = [row for row in csv.reader(table.splitlines()) if row] or [[]]
    except csv.Error:
        return
    for row in rows:
        cells = {re.sub(r"\s", "", title).lower(): cell.strip() for title, cell in zip(header, row, strict=False)}
        if (time := _duration(cells.get("taskduration(us)", ""))) and cells.get("opname"):
            yield KernelTime(printable(cells["opname"]), time)


def simulated_times(lines: Iterable[str]) -> Iterator[float]:
    """The simulator writes no OpBasicInfo.csv. It prints a table of cores for each launch, and the slowest counts."""
    slowest: float | None = None
    for line in chain(lines, [_TABLE_START]):
        if _TABLE_START in line:
            if slowest:
                yield slowest
            slowest = 0.0
        elif slowest is not None and (row := _CORE_ROW.match(line)):
            slowest = max(slowest, _duration(row[1]))


def _duration(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        return 0.0
    return value if math.isfinite(value) and value > 0 else 0.0


def _simulated_launches(top: Path) -> list[Path]:
    """In the order of the log's tables. msprof takes the kernels in no fixed order, and writes each as it goes."""
    folders = [path for path in top.rglob("simulator") if is_dir(path)]
    return sorted(folders, key=lambda path: (path.stat().st_mtime_ns, path))


def _kernel_of(simulator: Path) -> str:
    """KERNEL/N/simulator. For a single launch, msprof drops the two folders and with them the name."""
    return printable(simulator.parent.parent.name) if simulator.parent.name.isdecimal() else UNNAMED


def _in_launch_order(path: Path) -> list[str]:
    return [part.zfill(8) if part.isdecimal() else part for part in path.parts]
