"""A CMake project with no program, whose Python test loads its libraries."""

from __future__ import annotations

from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.mode import Mode
from ascrun.core.model import Case, Refusal
from ascrun.core.recipe import Recipe
from ascrun.kinds import python_tests
from ascrun.kinds.base import Backend
from ascrun.launch.built import Built


class Library(Backend):
    builds_with_python = True
    must_be_loaded = False  # otherwise its library may be one that only the device loads

    def variant(self, recipe: Recipe) -> Backend:
        if recipe.uses_asc_package or recipe.mode_variables[:1] != ("RUN_MODE",):
            return self
        from ascrun.kinds.legacy_library import LegacyLibrary

        return LegacyLibrary()

    def mode_refusal(self, case: Case) -> Refusal | None:
        if "torch_npu" in case.recipe.modules and (case.mode is Mode.CPU or not case.toolchain.reaches_npu):
            return python_tests.npu_refusal(case)
        return super().mode_refusal(case)

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        spec = super().cmake_spec(case, python)
        pythons = dict.fromkeys(("Python3_EXECUTABLE", "Python_EXECUTABLE"), python) if python else {}
        # The test finds a library where the project puts it.
        return spec._replace(defines={**pythons, **spec.defines}, may_move_outputs=False)

    def for_run(self, case: Case, products: Products) -> Built:
        built = super().for_run(case, products)
        folders = list(dict.fromkeys(library.parent for library in products.libraries))
        built = built._replace(
            search_paths={"PYTHONPATH": folders, **built.search_paths},
            files={library: library.name for library in products.libraries},
        )
        return python_tests.seen_to_load(built, products.libraries, self.must_be_loaded and bool(products.libraries))
