"""Source files with no project. For the NPU one line compiles them; the other modes need CMake's ASC package."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ascrun.cann import tools
from ascrun.cmake import commands
from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.mode import Mode
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Kind, Recipe
from ascrun.kinds.base import Backend, Flags
from ascrun.kinds.build_systems import BuildSystem, CommandBuild

_BUILD_TYPE_FLAGS = {"debug": ("-O0", "-g"), "release": ("-O3", "-DNDEBUG")}


class BareSource(Backend):
    has_cmake_project = False
    owns_folder = False

    def with_compiler_paths(self, recipe: Recipe, include_dirs: Sequence[Path], libraries: Sequence[str]) -> Recipe:
        every_library = tuple(dict.fromkeys((*libraries, *recipe.libraries)))
        return replace(recipe, include_dirs=(*include_dirs, *recipe.include_dirs), libraries=every_library)

    def needs_asc_package(self, case: Case) -> bool:
        return case.mode is not Mode.NPU

    def expected_program(self, case: Case, name: str) -> Path:
        return _program(case)

    def expected_products(self, case: Case) -> Products:
        program = _program(case)
        return Products({program.name: program}, sources=case.recipe.sources, include_dirs=case.recipe.include_dirs)

    def cmake_spec(self, case: Case, python: str | None) -> CMakeSpec:
        recipe, spec = case.recipe, super().cmake_spec(case, python)
        defines = {name: value for name, value in spec.defines.items() if name.startswith("CMAKE_")}
        lists = {"SOURCES": recipe.sources, "INCLUDE_DIRS": recipe.include_dirs, "LIBRARIES": recipe.libraries}
        defines.update({f"ASCRUN_{name}": ";".join(map(str, items)) for name, items in lists.items()})
        defines.update(ASCRUN_NAME=recipe.executables[0], ASCRUN_DEFINES=";".join(self._macros(case)))
        return CMakeSpec(commands.SHIPPED / "bare_source", spec.switches, defines, binding={}, may_add_arch=False)

    def build_system(self, case: Case, python: str | None) -> BuildSystem:
        if case.mode is not Mode.NPU:
            return super().build_system(case, python)
        return CommandBuild([self._compile(case)], self.expected_products(case), folders=[_program(case).parent])

    def with_flags(self, case: Case, flags: Flags) -> Case:
        # As the CMake project that it is in cpu mode: the one-line build for the NPU takes no flags.
        spec = self.cmake_spec(case, None)
        recipe = replace(case.recipe, kind=Kind.CMAKE, root=spec.source, forwards_arch=True)
        defines = {**case.defines, **commands.defines(case, spec)}
        return super().with_flags(replace(case, recipe=recipe, defines=defines), flags)

    def _macros(self, case: Case) -> list[str]:
        """There is no CMake project to receive -D values, so they go to the compiler."""
        defines = super().cmake_spec(case, None).defines
        return [f"{name}={value}" for name, value in defines.items() if not name.startswith("CMAKE_")]

    def _compile(self, case: Case) -> Argv:
        """The vendor's documented one-line build."""
        recipe, home = case.recipe, case.toolchain.home
        language = () if all(source.suffix == ".asc" for source in recipe.sources) else ("-x", "asc")
        return (
            str(tools.compiler(home) or "bisheng"),
            *language,
            *map(str, recipe.sources),
            *("-o", str(_program(case)), f"--npu-arch={case.arch}"),
            *_BUILD_TYPE_FLAGS.get(case.defines.get("CMAKE_BUILD_TYPE", "").lower(), ()),
            *(f"-D{macro}" for macro in self._macros(case)),
            *(f"-I{folder}" for folder in recipe.include_dirs),
            f"-L{home / 'lib64'}",
            *(library if "/" in library else f"-l{library}" for library in recipe.libraries),
        )


def _program(case: Case) -> Path:
    return case.build_dir / "bin" / case.recipe.executables[0]
