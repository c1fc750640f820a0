"""A CMake project with no program, whose Python test loads its libraries."""

from __future__ import annotations

from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.model import Case
from ascrun.kinds.base import Backend
from ascrun.launch.built import Built


class Library(Backend):
    builds_with_python = True

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        spec = super().cmake_spec(case, python)
        pythons = dict.fromkeys(("Python3_EXECUTABLE", "Python_EXECUTABLE"), python) if python else {}
        # The test finds a library where the project puts it.
        return spec._replace(defines={**pythons, **spec.defines}, may_move_outputs=False)

    def for_run(self, case: Case, products: Products) -> Built:
        built = super().for_run(case, products)
        return built._replace(
            search_paths={"PYTHONPATH": built.search_paths["LD_LIBRARY_PATH"], **built.search_paths},
            files={library: library.name for library in products.libraries},
        )
