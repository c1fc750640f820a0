"""Whatever stops a case, as its result."""

from __future__ import annotations

import errno
from dataclasses import replace

from ascrun.core.errors import BuildError, HostError, describe
from ascrun.core.model import Result, Status, next_step
from ascrun.core.stages import Stop

STOPS = (Stop, HostError, BuildError, OSError)


def stopped(result: Result, error: Stop | HostError | BuildError | OSError, option: str = "--build-root") -> Result:
    """`option` names another place to write to."""
    if isinstance(error, OSError):
        error = _as_host_error(error, option)
    if not isinstance(error, Stop):
        error = Stop(Status.ERROR if isinstance(error, HostError) else Status.BUILD_FAILED, error.message, error.hint)
    hints = next_step(error.reason, error.hint)
    return replace(result, status=error.status, reason=error.reason, hints=hints, detail=error.detail, log=error.log)


def _as_host_error(error: OSError, option: str) -> HostError:
    fixes = {errno.ENOSPC: "Free some space (`ascrun clean`), or choose", errno.EDQUOT: "Free some space, or choose"}
    return HostError(describe(error), f"{fixes.get(error.errno or 0, 'Choose')} another place with {option}.")
