"""A bisheng-compatible compiler driver on top of the host's C++ compiler.

It starts once per source file, so its modules avoid the imports that are slow to load (dataclasses, pathlib, typing).
"""

import os

HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
INCLUDE = os.path.join(HOME, "include")
CHIP_TABLE = os.path.join(os.path.dirname(HOME), "presets", "chips.toml")

# The values of --npu-arch, each with the number that __CCE_AICORE__ has for it.
ARCHS = {"dav-2201": 220, "dav-3510": 310, "dav-2002": 200, "dav-3002": 300}


class DriverError(Exception):
    """A request that cannot be served. The message says why."""


class ToolFailed(Exception):
    """A tool exited with a failure, and has already printed its own diagnostics."""

    def __init__(self, exit_code: int) -> None:
        super().__init__(exit_code)
        self.exit_code = exit_code


class NeedsRealCann(Exception):
    """The program uses a part of CANN that is not implemented. The message is the line to print."""


def arch_number(arch: str) -> int:
    return int(arch.removeprefix("dav-"))
