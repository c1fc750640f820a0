"""The command lines that configure and build a case. `--dry-run` prints the very same."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ascrun.cann import tools
from ascrun.cmake import ccache
from ascrun.cmake.locate import CMake
from ascrun.core.model import Case
from ascrun.core.recipe import Argv, Kind

_HERE = Path(__file__).resolve().parent
_BUILD_TYPE_FLAGS = {"debug": ("-O0", "-g"), "release": ("-O3", "-DNDEBUG")}
BARE_TARGET = "program"


def uses_cmake(case: Case) -> bool:
    kind = case.recipe.kind
    return kind is not Kind.COMMANDS and not (kind is Kind.SOURCE and case.mode == "npu")


def source_dir(case: Case) -> Path:
    return _HERE / "bare_source" if case.recipe.kind is Kind.SOURCE else case.recipe.root


def install_dir(case: Case) -> Path:
    return case.build_dir / "out"


def bare_program(case: Case) -> Path:
    return case.build_dir / "bin" / case.recipe.executables[0]


def switches(case: Case) -> dict[str, str]:
    """The variables that carry the mode and the arch. Both are always passed, since CMake remembers the last ones."""
    recipe = case.recipe
    if recipe.kind is Kind.LEGACY:
        modes, archs, soc = (
            recipe.mode_variables or ("RUN_MODE",),
            recipe.arch_variables,
            {"SOC_VERSION": case.chip.soc},
        )
    else:
        modes, archs, soc = (
            ("CMAKE_ASC_RUN_MODE", *recipe.mode_variables),
            ("CMAKE_ASC_ARCHITECTURES", *recipe.arch_variables),
            {},
        )
    return {**dict.fromkeys(modes, case.mode), **dict.fromkeys(archs, case.arch), **soc}


def scenario_define(case: Case) -> dict[str, str]:
    variable = case.recipe.scenario_variable
    return {variable: case.scenario} if variable and case.scenario is not None else {}


def _macros(case: Case) -> list[str]:
    """For a bare source there is no CMake project to receive -D values, so they go to the compiler."""
    defines = {**case.defines, **scenario_define(case)}
    return [f"{name}={value}" for name, value in defines.items() if not name.startswith("CMAKE_")]


def defines(case: Case, add_arch: bool, python: str | None = None, keep_inside: Sequence[str] = ()) -> dict[str, str]:
    recipe = case.recipe
    values = {**case.defines, **scenario_define(case)}
    if recipe.kind is Kind.SOURCE:
        values = {name: value for name, value in values.items() if name.startswith("CMAKE_")}
        lists = {"SOURCES": recipe.sources, "INCLUDE_DIRS": recipe.include_dirs, "LIBRARIES": recipe.libraries}
        values.update({f"ASCRUN_{name}": ";".join(map(str, items)) for name, items in lists.items()})
        values.update(ASCRUN_NAME=recipe.executables[0], ASCRUN_DEFINES=";".join(_macros(case)))
    elif recipe.kind is Kind.LEGACY:
        # Debug is what the run.sh of these projects passes.
        fixed = {"ASCEND_CANN_PACKAGE_PATH": str(case.toolchain.home), "CMAKE_INSTALL_PREFIX": str(install_dir(case))}
        values = {"CMAKE_BUILD_TYPE": "Debug", **values, **fixed}
    additions = {"ASCRUN_NPU_ARCH": case.arch} if add_arch and recipe.kind not in (Kind.SOURCE, Kind.LEGACY) else {}
    additions.update({"ASCRUN_COMPILE_LAUNCHER": str(ccache.LAUNCHER)} if case.ccache else {})
    additions.update({"ASCRUN_KEEP_INSIDE": ";".join(keep_inside)} if keep_inside else {})
    if additions:
        if "CMAKE_PROJECT_INCLUDE" in values:
            values["ASCRUN_PROJECT_INCLUDE"] = values["CMAKE_PROJECT_INCLUDE"]
        values.update(additions, CMAKE_PROJECT_INCLUDE=str(_HERE / "after_project.cmake"))
    if recipe.kind is Kind.LIBRARY and python:
        values = {"Python3_EXECUTABLE": python, "Python_EXECUTABLE": python, **values}
    return {**switches(case), **values}


def configure(case: Case, cmake: CMake, add_arch: bool, python: str | None, keep_inside: Sequence[str] = ()) -> Argv:
    values = defines(case, add_arch, python, keep_inside)
    if cmake.generator == "Ninja":
        values["CMAKE_MAKE_PROGRAM"] = cmake.build_program
    places = ("-S", str(source_dir(case)), "-B", str(case.build_dir), "-G", cmake.generator)
    return (cmake.program, *places, *(f"-D{name}={value}" for name, value in values.items()), "--no-warn-unused-cli")


def build(case: Case, cmake: CMake, targets: list[str], verbose: bool = False) -> Argv:
    chosen = ("--target", *targets) if targets else ()
    # Ninja deletes dependency files by default, and they are how an edit with an old date is noticed.
    native = ("--", "-d", "keepdepfile") if cmake.generator == "Ninja" else ()
    return (cmake.program, "--build", str(case.build_dir), *chosen, "-j", str(case.jobs), *(("-v",) * verbose), *native)


def install(case: Case, cmake: CMake) -> Argv:
    # --prefix, because many legacy projects force CMAKE_INSTALL_PREFIX into their source folder.
    return (cmake.program, "--install", str(case.build_dir), "--prefix", str(install_dir(case)))


def compile_bare_source(case: Case) -> Argv:
    """The vendor's documented one-line build."""
    recipe, home = case.recipe, case.toolchain.home
    language = () if all(source.suffix == ".asc" for source in recipe.sources) else ("-x", "asc")
    return (
        str(tools.compiler(home) or "bisheng"),
        *language,
        *map(str, recipe.sources),
        *("-o", str(bare_program(case)), f"--npu-arch={case.arch}"),
        *_BUILD_TYPE_FLAGS.get(case.defines.get("CMAKE_BUILD_TYPE", "").lower(), ()),
        *(f"-D{macro}" for macro in _macros(case)),
        *(f"-I{folder}" for folder in recipe.include_dirs),
        f"-L{home / 'lib64'}",
        *(library if "/" in library else f"-l{library}" for library in recipe.libraries),
    )
