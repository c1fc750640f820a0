"""A folder that a larger CMake tree adds. The root is configured, and only this folder is built."""

from __future__ import annotations

from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.model import Case
from ascrun.kinds.base import Backend
from ascrun.launch.built import Built


class Leaf(Backend):
    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        return super().cmake_spec(case, python)._replace(targets_in=case.recipe.folder)

    def for_run(self, case: Case, products: Products) -> Built:
        # Such a program is written to run where the tree installs it, and may write beside its own binary.
        return super().for_run(case, products)._replace(runs_from_copy=True)
