"""Which of a configured project's targets a case builds, and what comes of them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.cmake.file_api import Model
from ascrun.cmake.spec import CMakeSpec
from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import is_file, real
from ascrun.core.model import Case, Status
from ascrun.core.stages import Stop

_LIBRARIES = ("SHARED_LIBRARY", "MODULE_LIBRARY")


class Products(NamedTuple):
    programs: Mapping[str, Path]
    libraries: Sequence[Path] = ()
    sources: Sequence[Path] = ()
    include_dirs: Sequence[Path] = ()

    @property
    def missing(self) -> Path | None:
        return next((path for path in self.programs.values() if not is_file(path)), None)

    def confirmed(self) -> Products:
        """After a build that exited 0."""
        if missing := self.missing:
            raise Stop(
                Status.BUILD_FAILED, f"the build succeeded, but did not produce {missing}", "Name it with --target."
            )
        return self


def chosen(case: Case, spec: CMakeSpec, model: Model) -> list[str]:
    folder = spec.targets_in
    own = [it for it in model.targets.values() if not folder or real(Path(it.folder)) == real(folder)]
    if spec.target:
        named = [it.name for it in own if spec.target in (it.name, *map(os.path.basename, it.artifacts))]
        if not named:
            raise UsageError(
                f"there is no target {spec.target!r} for {case.arch}", suggest(spec.target, [it.name for it in own])
            )
        return [spec.target] if spec.target in named else named[:1]  # another target's file may have its name
    if folder and not own:
        raise UsageError(f"the tree defines no target in {folder} for {case.arch}", "Try another --arch.")
    return [target.name for target in own if target.type != "UTILITY"]


def products(case: Case, model: Model, names: list[str]) -> Products:
    targets = model.with_needs(names)
    programs = [model.targets[name] for name in names if model.targets[name].type == "EXECUTABLE"]
    include_dirs = dict.fromkeys(Path(path) for target in targets for path in target.include_dirs)
    return Products(
        programs={target.name: Path(target.artifacts[0]) for target in programs},
        libraries=[Path(it.artifacts[0]) for it in targets if it.type in _LIBRARIES and it.artifacts],
        sources=[Path(entry.source) for target in targets for entry in target.compiles],
        include_dirs=[path for path in include_dirs if not path.is_relative_to(case.toolchain.home)],
    )
