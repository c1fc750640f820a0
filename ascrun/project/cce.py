"""Kernel launch projects that teach CMake the CCE language."""

from __future__ import annotations

from ascrun.core.chips import ChipTable
from ascrun.core.recipe import Recipe
from ascrun.project.cmake.view import View


def recipe(view: View, chips: ChipTable) -> Recipe | None:
    return None
