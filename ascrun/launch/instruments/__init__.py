"""The debuggers, sanitizers and profiler that a program can run under."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ascrun.core.mode import Mode
from ascrun.core.model import Case
from ascrun.launch.instruments.wrapper import Wrapper


def wrapper_for(case: Case, environment: Mapping[str, str], folder: Path) -> Wrapper:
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
