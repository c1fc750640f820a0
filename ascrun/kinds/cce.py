"""A kernel launch project that compiles with ccec, as the vendor's samples did before ascendc.cmake."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from ascrun.cmake.spec import KEPT_INSIDE, CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.chips import Chip
from ascrun.core.errors import HostError, UsageError
from ascrun.core.files import first_file
from ascrun.core.mode import Mode
from ascrun.core.model import Case, Refusal
from ascrun.core.recipe import Argv, fill
from ascrun.kinds import kernel_launch, whole_install
from ascrun.kinds.base import Backend
from ascrun.kinds.build_systems import BuildSystem
from ascrun.launch.built import Built
from ascrun.project import cce

_COMPILER_FOLDERS = ("compiler/ccec_compiler/bin", "tools/ccec_compiler/bin", "bin")


class CceProject(Backend):
    depends_on_soc = True
    option_variables: ClassVar = {**Backend.option_variables, "ASCEND_PRODUCT_TYPE": "soc", "product_type": "soc"}

    def chip_variant(self, chip: Chip) -> str:
        return chip.soc

    def mode_refusal(self, case: Case) -> Refusal | None:
        recipe = case.recipe
        if case.mode is Mode.CPU or not (command := recipe.origins.get(cce.OWN_COMMAND)):
            return None
        reason = (
            f"in {case.mode} mode its own ccec command ({command.describe(recipe.folder)}) makes the program, "
            "which ascrun can neither check nor keep out of the sources"
        )
        return Refusal(
            reason, "Use --mode cpu, or give the build under [commands] in ascrun.toml.", UsageError.exit_code
        )

    def install_refusal(self, case: Case) -> Refusal | None:
        if first_file(case.toolchain.home / folder / "ccec" for folder in _COMPILER_FOLDERS):
            return None
        reason = f"{case.toolchain.label} has no ccec, which a CCE project needs"
        return Refusal(reason, "Choose another install with --cann, or use --cann bundled.", HostError.exit_code)

    def expected_program(self, case: Case, name: str) -> Path:
        return case.build_dir / KEPT_INSIDE / case.recipe.program_places.get(f"{name}_{case.mode.value}", name)

    def expected_products(self, case: Case) -> Products:
        name, target = _chosen(case)
        return Products({target: self.expected_program(case, name)}, sources=case.recipe.target_sources.get(target, ()))

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        recipe, spec = case.recipe, super().cmake_spec(case, python)
        facts = {"cann": str(case.toolchain.home), "soc": kernel_launch.soc_name(case)}
        chosen = {
            name: values.get(case.mode.value) or values.get(case.arch) or values.get(cce.OTHERWISE)
            for name, values in recipe.switches.items()
        }
        return spec._replace(
            switches={name: fill((value,), facts)[0] for name, value in chosen.items() if value},
            defines={**kernel_launch.defines(case), **spec.defines},
            target=_chosen(case)[1],
            keep_inside=tuple(recipe.target_sources),
            may_add_arch=False,
        )

    def build_system(self, case: Case, python: str | None) -> BuildSystem:
        return whole_install.build_system(case, self.cmake_spec(case, python), self.expected_products(case))

    def for_run(self, case: Case, products: Products) -> Built:
        """ccec links with no RPATH."""
        built = super().for_run(case, products)
        # The libraries are those of the product that it was built for, which stands for a family of chips.
        products_named = [it for it in self.cmake_spec(case, None).switches.values() if it.startswith("Ascend")]
        of_mode = kernel_launch.library_folders(case, *products_named)
        return built._replace(search_paths={"LD_LIBRARY_PATH": [*built.search_paths["LD_LIBRARY_PATH"], *of_mode]})

    def mssanitizer_flags(self, case: Case, known: Mapping[str, Any]) -> Argv:
        # Its own link rule does not bring in the sanitizer's stubs.
        return tuple(known["plain_flags"])


def _chosen(case: Case) -> tuple[str, str]:
    """The program's name, and its target in the case's mode."""
    name = case.target or next(iter(case.recipe.executables), "")
    return name, cce.target_for(name, case.mode, case.recipe.target_sources)
