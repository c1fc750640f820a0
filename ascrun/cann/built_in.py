"""The operators that come with an install."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from pathlib import Path

from ascrun.core.files import entries, is_dir, read_json

_CORE = "opp/built-in/op_impl/ai_core/tbe"
# The toolkit describes them all, and a kernels package has its own index. From 8.5 on both are split by library.
_LISTS = (
    "config/*/aic-*-ops-info*.json",
    "kernel/config/*/binary_info_config.json",
    "kernel/config/*/*/binary_info_config.json",
)


def units_with_kernels(home: Path) -> list[str]:
    """The compute units whose kernels package is installed. The toolkit itself has none."""
    top = home / _CORE / "kernel"
    folders = (path for path in (*entries(top), *entries(top / "config")) if path.name != "config" and is_dir(path))
    return sorted({path.name for path in folders if entries(path)})


def among(names: Collection[str], home: Path) -> set[str]:
    """Those of the names that a built-in operator has, on any chip."""
    found: set[str] = set()
    for path in (path for pattern in _LISTS for path in (home / _CORE).glob(pattern)):
        with contextlib.suppress(OSError):
            # The lists have megabytes, and most names are in none.
            content = path.read_bytes()
            if mentioned := {name for name in names if name not in found and f'"{name}"'.encode() in content}:
                found |= mentioned & read_json(path).keys()
    return found
