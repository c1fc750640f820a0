"""Build, run and check Ascend C operators.

result = ascrun.run("examples/add", mode="sim")
assert result.status is ascrun.Status.PASSED, result.reason
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascrun.core.resources import VERSION as __version__

if TYPE_CHECKING:
    from ascrun.core.errors import AscrunError
    from ascrun.core.model import Case, Result, Status
    from ascrun.pipeline.api import build, plan, run

__all__ = ["AscrunError", "Case", "Result", "Status", "__version__", "build", "plan", "run"]

_MODULES = {"AscrunError": "core.errors", **dict.fromkeys(("Case", "Result", "Status"), "core.model")}


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command starts quickly."""
    import importlib

    if name not in __all__:
        raise AttributeError(f"module 'ascrun' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ascrun.{_MODULES.get(name, 'pipeline.api')}"), name)
