"""Source files with no project. For the NPU one line compiles them; the other modes need CMake's ASC package."""

from __future__ import annotations

from dataclasses import replace

from ascrun.cann import tools
from ascrun.cmake import commands
from ascrun.core.mode import Mode
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Kind
from ascrun.kinds.base import Flags
from ascrun.kinds.build_systems import BuildSystem, CommandBuild
from ascrun.kinds.without_project import WithoutProject

_BUILD_TYPE_FLAGS = {"debug": ("-O0", "-g"), "release": ("-O3", "-DNDEBUG")}


class BareSource(WithoutProject):
    shipped_project = "bare_source"

    def needs_asc_package(self, case: Case) -> bool:
        return case.mode is not Mode.NPU

    def build_system(self, case: Case, python: str | None) -> BuildSystem:
        if case.mode is not Mode.NPU:
            return super().build_system(case, python)
        return CommandBuild([self._compile(case)], self.expected_products(case), folders=[self.program(case).parent])

    def with_flags(self, case: Case, flags: Flags) -> Case:
        # As the CMake project that it is in cpu mode: the one-line build for the NPU takes no flags.
        spec = self.cmake_spec(case, None)
        recipe = replace(case.recipe, kind=Kind.CMAKE, root=spec.source, forwards_arch=True)
        defines = {**case.defines, **commands.defines(case, spec)}
        return super().with_flags(replace(case, recipe=recipe, defines=defines), flags)

    def _compile(self, case: Case) -> Argv:
        """The vendor's documented one-line build."""
        recipe, home = case.recipe, case.toolchain.home
        language = () if all(source.suffix == ".asc" for source in recipe.sources) else ("-x", "asc")
        return (
            str(tools.compiler(home) or "bisheng"),
            *language,
            *map(str, recipe.sources),
            *("-o", str(self.program(case)), f"--npu-arch={case.arch}"),
            *_BUILD_TYPE_FLAGS.get(case.defines.get("CMAKE_BUILD_TYPE", "").lower(), ()),
            *(f"-D{macro}" for macro in self.macros(case)),
            *(f"-I{folder}" for folder in recipe.include_dirs),
            f"-L{home / 'lib64'}",
            *(library if "/" in library else f"-l{library}" for library in recipe.libraries),
        )
