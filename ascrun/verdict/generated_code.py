"""Code that a project's script generates for its build. ascrun has it written in the run folder, after the build."""

from __future__ import annotations

import filecmp
from pathlib import Path

from ascrun.core.files import is_file
from ascrun.core.model import Status
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.core.stages import Stop
from ascrun.project import sources
from ascrun.verdict.run import Run


def require_current(run: Run) -> None:
    for path in sorted(it for it in run.made if it.suffix in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES) and is_file(it)):
        built = run.case.recipe.folder / run.name(path)
        if is_file(built) and not _is_same_code(path, built):
            reason = f"the project's script generates another {run.name(path)} than the one that was built"
            raise Stop(Status.UNCHECKED, reason, f"Copy {path} over it, and run again.")


def _is_same_code(first: Path, second: Path) -> bool:
    """People add comments to the copy that is checked in, and editors change its spaces."""
    if filecmp.cmp(first, second, shallow=False):
        return True
    one, other = sources.read(first), sources.read(second)
    return not (one.problem or other.problem) and one.strings == other.strings and _words(one) == _words(other)


def _words(source: sources.Source) -> list[list[str]]:
    return [line.split() for line in source.code.splitlines() if line.strip()]
