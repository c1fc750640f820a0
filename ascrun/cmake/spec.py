"""All that CMake's side needs to know of a project's kind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

KEPT_INSIDE = "_out"  # in the build folder, for what a project would write elsewhere


class CMakeSpec(NamedTuple):
    source: Path
    switches: Mapping[str, str]  # the mode, arch and SoC. Always passed, since CMake remembers the last ones
    defines: Mapping[str, str]
    binding: Mapping[str, str]  # those of the defines that name the case, and that the project must not override
    target: str | None = None  # the one that was asked for
    targets_in: Path | None = None  # only this folder's targets are built
    install_to: Path | None = None
    has_sub_builds: bool = False  # never incremental, and only its variables can be checked
    may_add_arch: bool = True  # to a compile that lacks --npu-arch
    may_move_outputs: bool = True  # into the build folder
    keep_inside: Sequence[str] = ()  # the targets that are moved there from the first

    @property
    def builds_everything(self) -> bool:
        """An install needs all of a project."""
        return not self.targets_in and (not self.target or bool(self.install_to))
