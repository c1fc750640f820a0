"""What an operator and its callers have in common."""

from __future__ import annotations

from ascrun.core.errors import HostError
from ascrun.core.mode import Mode
from ascrun.core.model import Case, Refusal
from ascrun.kinds.base import Backend


class Packaged(Backend):
    is_packaged = True
    depends_on_soc = True

    def mode_refusal(self, case: Case) -> Refusal | None:
        toolchain = case.toolchain
        if case.mode is Mode.NPU or not toolchain.reaches_npu:
            return None
        reason = f"{toolchain.label} builds operator packages for the NPU alone, and has no {case.mode} mode for them"
        return Refusal(reason, f"Use --mode npu, or --cann bundled for {case.mode} mode.", HostError.exit_code)
