"""What a failed case's logs say of its cause."""

from __future__ import annotations

import re
from dataclasses import replace

from ascrun.core.files import read_tail
from ascrun.core.model import Hint, Result, Status

_UNSUPPORTED = re.compile(r"^\[\w+\] (needs real CANN: .*)$", re.MULTILINE)


def explained(result: Result) -> Result:
    if result.log and (match := _UNSUPPORTED.search(read_tail(result.log))):
        hint = Hint("needs-real-cann", match[1], "Install CANN, or name it with --cann PATH.", "environment")
        return replace(result, status=Status.ERROR, reason=match[1], hints=(hint,), detail="", unsupported=True)
    return result
