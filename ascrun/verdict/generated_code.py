"""Code that a project's script generates for its build. ascrun has it written in the run folder, after the build."""

from __future__ import annotations

from pathlib import Path

from ascrun.core.files import is_file
from ascrun.core.model import Status
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.core.stages import Stop
from ascrun.verdict.run import Run


def require_current(run: Run) -> None:
    for path in sorted(it for it in run.made if it.suffix in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES) and is_file(it)):
        built = run.case.recipe.folder / run.name(path)
        if is_file(built) and _lines(path) != _lines(built):
            reason = f"the project's script generates another {run.name(path)} than the one that was built"
            raise Stop(Status.UNCHECKED, reason, f"Copy {path} over it, and run again.")


def _lines(path: Path) -> list[bytes]:
    """Editors and git change the ends of lines in the copy that is checked in."""
    return [line.rstrip() for line in path.read_bytes().splitlines()]
