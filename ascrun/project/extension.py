"""PyTorch extensions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ascrun.core.chips import ChipTable
from ascrun.core.recipe import Recipe
from ascrun.project.cmake.model import Reader


def recipe(folder: Path, names: Sequence[str], reader: Reader, chips: ChipTable) -> Recipe | None:
    return None
