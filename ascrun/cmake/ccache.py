"""Compiling through ccache."""

from __future__ import annotations

from ascrun.core.model import Case


def defines(case: Case) -> dict[str, str]:
    return dict.fromkeys(("CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"), "ccache") if case.ccache else {}
