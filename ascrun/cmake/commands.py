"""The command lines that configure, build and install a CMake project."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ascrun.cmake import ccache, trace
from ascrun.cmake.locate import CMake
from ascrun.cmake.spec import CMakeSpec
from ascrun.core.model import Case
from ascrun.core.recipe import Argv

SHIPPED = Path(__file__).resolve().parent  # where ascrun's own CMake files are


def defines(case: Case, spec: CMakeSpec, add_arch: bool = False, keep_inside: Sequence[str] = ()) -> dict[str, str]:
    """`add_arch` is for a project that seemed to forward the arch, and was found not to."""
    values = {**spec.switches, **spec.defines}
    lacks_arch = spec.may_add_arch and (add_arch or not case.recipe.forwards_arch)
    additions = {"ASCRUN_NPU_ARCH": case.arch} if lacks_arch else {}
    if case.ccache and spec.has_sub_builds:
        values = {**dict.fromkeys(ccache.LAUNCHER_VARIABLES, "ccache"), **values}
    elif case.ccache:
        additions["ASCRUN_COMPILE_LAUNCHER"] = str(ccache.LAUNCHER)
    keep_inside = (*spec.keep_inside, *keep_inside)
    additions.update({"ASCRUN_KEEP_INSIDE": ";".join(keep_inside)} if keep_inside else {})
    if additions:
        if "CMAKE_PROJECT_INCLUDE" in values:
            values["ASCRUN_PROJECT_INCLUDE"] = values["CMAKE_PROJECT_INCLUDE"]
        values.update(additions, CMAKE_PROJECT_INCLUDE=str(SHIPPED / "after_project.cmake"))
    return values


def configure(
    case: Case, spec: CMakeSpec, cmake: CMake, add_arch: bool = False, keep_inside: Sequence[str] = ()
) -> Argv:
    values = defines(case, spec, add_arch, keep_inside)
    if cmake.generator == "Ninja":
        values["CMAKE_MAKE_PROGRAM"] = cmake.build_program
    places = ("-S", str(spec.source), "-B", str(case.build_dir), "-G", cmake.generator)
    options = ("--no-warn-unused-cli", *(trace.options(case.build_dir) if cmake.can_trace else ()))
    return (cmake.program, *places, *(f"-D{name}={value}" for name, value in values.items()), *options)


def build(case: Case, spec: CMakeSpec, cmake: CMake, targets: Sequence[str], verbose: bool = False) -> dict[str, Argv]:
    """What follows configuring, by stage."""
    chosen = ("--target", *targets) if targets and not spec.builds_everything else ()
    # Ninja deletes dependency files by default, and they are how an edit with an old date is noticed.
    native = ("--", "-d", "keepdepfile") if cmake.generator == "Ninja" else ()
    options = (*chosen, "-j", str(case.jobs), *(("-v",) * verbose), *native)
    steps: dict[str, Argv] = {"build": (cmake.program, "--build", str(case.build_dir), *options)}
    if spec.install_to:
        # --prefix, because many projects force CMAKE_INSTALL_PREFIX into their source folder.
        steps["install"] = (cmake.program, "--install", str(case.build_dir), "--prefix", str(spec.install_to))
    return steps
