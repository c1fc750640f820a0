"""A case, changed so that it runs under the debugger, a sanitizer or the profiler."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ascrun.cmake import commands
from ascrun.core.errors import UsageError
from ascrun.core.model import Case, Instrument
from ascrun.core.recipe import Argv, Kind
from ascrun.core.resources import preset_data

_INCLUDE = Path(__file__).resolve().with_name("instrument.cmake")


@dataclass(frozen=True)
class _Flags:
    kernel: Argv
    host: Argv = ()
    link: Argv = ()


def obstacle(case: Case, name: str) -> UsageError | None:
    """Why the instrument has nothing to work on in this case."""
    modes: tuple[str, ...]
    if case.toolchain.reaches_npu:
        modes = ("npu", "cpu") if name == "debug" else ("npu", "sim")
    else:
        modes = ("sim",) if name == "profile" else case.toolchain.modes
    if case.mode in modes or case.mode not in case.toolchain.modes:
        return None
    return UsageError(
        f"{case.toolchain.label} cannot {name} a kernel in {case.mode} mode", f"Use --mode {' or --mode '.join(modes)}."
    )


def instrumented(case: Case, name: str, options: Argv = ()) -> Case:
    """`name` is "debug", "sanitize" or "profile". With an obstacle, the case stays as it is."""
    if obstacle(case, name):
        return case
    if case.recipe.kind is not Kind.OPERATOR:  # which is only built, and runs in its callers
        case = replace(case, instrument=Instrument(name, options))
    if name == "profile":
        return case  # the very binary that `run` makes
    # An expected wrong result must not excuse what a sanitizer finds.
    case = replace(case, build_dir=case.build_dir.with_name(f"{case.build_dir.name}-{name}"), expected_failure="")
    if name == "sanitize":
        return _with_flags(case, _sanitizer_flags(case))
    flags = tuple(preset_data("instruments")["debug"]["flags"])
    return _with_flags(replace(case, defines={**case.defines, "CMAKE_BUILD_TYPE": "Debug"}), _Flags(flags, flags))


def _sanitizer_flags(case: Case) -> _Flags:
    data = preset_data("instruments")
    if not case.toolchain.reaches_npu:
        flags = tuple(data["host_sanitizers"]["flags"])
        return _Flags(flags, flags, flags)
    table = data["mssanitizer"]
    # The legacy route's own link step does not bring in the sanitizer's stubs.
    if case.arch in table["plain_archs"] or case.recipe.kind is Kind.LEGACY:
        return _Flags(tuple(table["plain_flags"]))
    if case.recipe.kind is Kind.OPERATOR:
        return _Flags(tuple(table["operator_flags"]))
    is_unoptimised = case.defines.get("CMAKE_BUILD_TYPE", "").lower() == "debug"
    return _Flags((*table["flags"], *table["unoptimised_flags"] * is_unoptimised))


def _with_flags(case: Case, flags: _Flags) -> Case:
    if case.recipe.kind is Kind.OPERATOR:
        # Its host libraries are also loaded by the build's own tools, which cannot load a sanitizer's runtime.
        flags = _Flags(flags.kernel)
    if case.recipe.kind is Kind.COMMANDS:
        added = {"ASCFLAGS": flags.kernel, "CXXFLAGS": flags.host, "LDFLAGS": flags.link}
        joined = {
            key: " ".join((case.environment.get(key, f"${key}"), *words)) for key, words in added.items() if words
        }
        return replace(case, environment={**case.environment, **joined})
    if case.recipe.kind is Kind.SOURCE:
        # As the CMake project that it is in cpu mode: the one-line build for the NPU takes no flags.
        recipe = replace(case.recipe, kind=Kind.CMAKE, root=commands.source_dir(case), forwards_arch=True)
        case = replace(case, recipe=recipe, defines={**case.defines, **commands.defines(case, add_arch=False)})
    defines = {
        "ASCRUN_OWN_PROJECT_INCLUDE": case.defines.get("CMAKE_PROJECT_INCLUDE", ""),
        "CMAKE_PROJECT_INCLUDE": str(_INCLUDE),
        "ASCRUN_KERNEL_FLAGS": ";".join(flags.kernel),
        "ASCRUN_IS_OPERATOR": "ON" * (case.recipe.kind is Kind.OPERATOR),
        "ASCRUN_HOST_FLAGS": ";".join(flags.host),
        "ASCRUN_LINK_FLAGS": ";".join(flags.link),
    }
    return replace(case, defines={**case.defines, **{key: value for key, value in defines.items() if value}})
