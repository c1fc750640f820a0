"""Which tool serves a case's instrument."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ascrun.core.model import Case
from ascrun.launch.tool import Tool


def for_case(case: Case, environment: Mapping[str, str], folder: Path) -> Tool:
    if case.instrument is None:
        return Tool(case, environment, folder)
    from ascrun.launch.debugger import Gdb, Msdebug
    from ascrun.launch.profiler import Msprof
    from ascrun.launch.sanitizer import HostSanitizers, Mssanitizer

    on_device = case.toolchain.reaches_npu and case.mode != "cpu"
    choices: dict[str, type[Tool]] = {
        "debug": Msdebug if on_device else Gdb,
        "sanitize": Mssanitizer if on_device else HostSanitizers,
        "profile": Msprof if on_device else Tool,
    }
    return choices[case.instrument.name](case, environment, folder)
