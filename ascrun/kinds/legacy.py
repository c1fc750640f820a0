"""A kernel launch project of CANN 7 and 8, which includes ascendc.cmake."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from ascrun.cann import tools
from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.chips import Chip
from ascrun.core.errors import HostError
from ascrun.core.model import Case, Refusal
from ascrun.core.recipe import Argv
from ascrun.kinds import kernel_launch, whole_install
from ascrun.kinds.base import Backend
from ascrun.kinds.build_systems import BuildSystem
from ascrun.launch.built import Built


class LegacyProject(Backend):
    depends_on_soc = True
    option_variables: ClassVar = {**Backend.option_variables, "RUN_MODE": "mode", "SOC_VERSION": "soc"}

    def chip_variant(self, chip: Chip) -> str:
        return chip.soc

    def install_refusal(self, case: Case) -> Refusal | None:
        if tools.legacy_package(case.toolchain.home):
            return super().install_refusal(case)
        reason = f"{case.toolchain.label} has no ascendc.cmake, which this project includes"
        return Refusal(reason, "Choose another install with --cann, or use --cann bundled.", HostError.exit_code)

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        recipe, spec, installed = case.recipe, super().cmake_spec(case, python), _install_dir(case)
        switches = {
            **dict.fromkeys(recipe.mode_variables or ("RUN_MODE",), case.mode.value),
            **dict.fromkeys(recipe.arch_variables, case.arch),
            "SOC_VERSION": kernel_launch.soc_name(case),
        }
        defines = {
            "CMAKE_BUILD_TYPE": "Debug",  # what the run.sh of these projects passes
            **kernel_launch.defines(case),
            **spec.defines,
            "ASCEND_CANN_PACKAGE_PATH": str(case.toolchain.home),
            "CMAKE_INSTALL_PREFIX": str(installed),
        }
        return spec._replace(
            switches=switches, defines=defines, install_to=installed, has_sub_builds=True, may_add_arch=False
        )

    def build_system(self, case: Case, python: str | None) -> BuildSystem:
        return whole_install.build_system(case, self.cmake_spec(case, python), self.expected_products(case))

    def for_run(self, case: Case, products: Products) -> Built:
        """Its CMake files set no RPATH."""
        built = super().for_run(case, products)
        installed = [_install_dir(case) / name for name in ("lib", "lib64")]
        folders = [*built.search_paths["LD_LIBRARY_PATH"], *installed, *kernel_launch.library_folders(case)]
        return built._replace(search_paths={"LD_LIBRARY_PATH": folders})

    def mssanitizer_flags(self, case: Case, known: Mapping[str, Any]) -> Argv:
        # Its own link step does not bring in the sanitizer's stubs.
        return tuple(known["plain_flags"])


def _install_dir(case: Case) -> Path:
    return case.build_dir / "out"
