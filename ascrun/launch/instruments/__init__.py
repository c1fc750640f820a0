"""The debuggers, sanitizers and profiler that a program can run under."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ascrun.core.mode import Mode
from ascrun.core.model import Case
from ascrun.launch.instruments.wrapper import Wrapper


def uses_npuchk(case: Case) -> bool:
    """Whether it runs in CANN's own cpu mode."""
    return case.toolchain.reaches_npu and case.mode is Mode.CPU


def wrapper_for(case: Case, environment: Mapping[str, str], folder: Path) -> Wrapper:
    name = case.instrument and case.instrument.name
    if uses_npuchk(case) and name in (None, "sanitize"):
        from ascrun.launch.instruments.cpu_mode import CpuMode

        return CpuMode(case, environment, folder)
    if case.instrument is None:
        return Wrapper(case, environment, folder)
    from ascrun.launch.instruments.debugger import Gdb, Msdebug
    from ascrun.launch.instruments.profiler import Msprof
    from ascrun.launch.instruments.sanitizer import HostSanitizers, Mssanitizer

    on_device = case.toolchain.reaches_npu and case.mode is not Mode.CPU
    choices: dict[str, type[Wrapper]] = {
        "debug": Msdebug if on_device else Gdb,
        "sanitize": Mssanitizer if on_device else HostSanitizers,
        "profile": Msprof if on_device else Wrapper,
    }
    return choices[case.instrument.name](case, environment, folder)
