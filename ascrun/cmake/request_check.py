"""Whether the requested mode and arch took effect, read from the real compile and link commands.

Configure and build exit 0 when they did not: CANN 8.5 ignores both cpu and sim, 9.0.0-beta.1 ignores cpu, and
projects hard-code an arch.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ascrun.cmake.file_api import Compile, Model, Target
from ascrun.cmake.spec import CMakeSpec
from ascrun.core.chips import spell_arch
from ascrun.core.errors import AscrunError, BuildError, HostError
from ascrun.core.mode import Mode
from ascrun.core.model import Case
from ascrun.project.cmake.model import Reader
from ascrun.project.cmake.view import View

_ARCH_FLAG = re.compile(r"(?<![\w-])--(?:npu-arch|cce-aicore-arch)[= ]\"?([\w-]+)")
_MODE_FLAG = re.compile(r"(?<![\w-])--run-mode[= ](\w+)")
_SIMULATOR = re.compile(r"(-l|/lib)runtime_camodel\b")
_CPU_LIBRARY = re.compile(r"(-l|/lib)(cpudebug|tikcpp_debug|tikicpulib)")
_LINKED = ("EXECUTABLE", "SHARED_LIBRARY", "MODULE_LIBRARY")


def _kernels(targets: Sequence[Target]) -> list[Compile]:
    compiles = [entry for target in targets for entry in target.compiles]
    return [entry for entry in compiles if entry.language in ("ASC", "CCE") or _ARCH_FLAG.search(entry.command)]


def lacks_arch(targets: Sequence[Target]) -> Compile | None:
    return next((entry for entry in _kernels(targets) if not _ARCH_FLAG.search(entry.command)), None)


def check(case: Case, spec: CMakeSpec, model: Model, names: list[str]) -> None:
    targets = model.with_needs(names)
    if spec.has_sub_builds:
        _check_switches(case, spec, model)
    _check_arch(case, targets)
    linked = [name for name in names if model.targets[name].type in _LINKED]
    # ascendc_library() leaves the simulator to whatever links the library, so that is where sim mode shows.
    users = [model.with_needs([name])[1:] for name in linked if case.mode is Mode.SIM]
    left_to_others = {it.name for needed in users for it in needed if it.type != "EXECUTABLE"}
    for name in (name for name in names if name not in left_to_others):
        parts = model.with_needs([name])
        # An archive has no link line, so only the flags of its kernels can tell a mode, and they tell only cpu.
        if model.targets[name].type in _LINKED or (case.mode is not Mode.SIM and _kernels(parts)):
            _check_mode(case, spec, model, parts)


def check_defines(case: Case, spec: CMakeSpec, model: Model) -> None:
    """Otherwise one scenario would be built, and reported under the names of all."""
    recipe, wanted = case.recipe, spec.binding
    if not wanted:
        return
    fixed = View(Reader(), spec.source, spec.targets_in or spec.source, ()).forced(list(wanted))
    for name, value in wanted.items():
        actual = fixed[name].value if name in fixed else model.cache.get(name, value)
        # CMake makes a PATH entry absolute, and a project may add to a list.
        is_extended = not value.isalnum() and os.path.normpath(value).lstrip("./") in actual
        if _meaning(actual) != _meaning(value) and not is_extended and value not in actual.split(";"):
            where = fixed[name].origin.describe(recipe.folder) if name in fixed else "the project"
            raise BuildError(f"{where} overrides {name}={value}: it sets {actual}", "Make that a CACHE default.")


def _meaning(value: str) -> str:
    return {"on": "1", "true": "1", "yes": "1", "off": "0", "false": "0", "no": "0"}.get(value.lower(), value.lower())


def _overridden(case: Case, spec: CMakeSpec, model: Model, value: str) -> str | None:
    """How the project replaced one of our switches that carry `value`, if it did."""
    for name, wanted in spec.switches.items():
        if wanted == value and model.cache.get(name, wanted).lower() != wanted.lower():
            return f"it forces {name} to {model.cache[name]}"
        if wanted == value and (override := case.recipe.overridden.get(name)) and override[0].lower() != wanted.lower():
            return f"{override[1].describe(case.recipe.folder)} sets {name} to {override[0]}"
    return None


def _check_switches(case: Case, spec: CMakeSpec, model: Model) -> None:
    """CMake does not describe the compiles of a sub-build, so only the variables can be checked."""
    for value in (case.mode, spec.switches.get("SOC_VERSION", case.chip.soc)):
        if how := _overridden(case, spec, model, value):
            raise BuildError(f"the project overrides the requested {value}: {how}", "Make that a CACHE default.")


def _check_arch(case: Case, targets: Sequence[Target]) -> None:
    for entry in _kernels(targets):
        source = os.path.basename(entry.source)
        passed = [spell_arch(name) or name for name in _ARCH_FLAG.findall(entry.command)]
        if not passed and entry.language == "CCE":
            raise BuildError(
                f"{source} would be compiled without --cce-aicore-arch",
                f"The project's CMake modules do not know {case.chip.soc}, or its core type: give that with -D.",
            )
        if not passed:
            raise BuildError(
                f"{source} would be compiled without --npu-arch, and the project drops the one that ascrun adds",
                "Add --npu-arch=${CMAKE_ASC_ARCHITECTURES} to its compile options.",
            )
        # Which of two different values the compiler takes is not documented, so any other value is refused.
        if other := next((arch for arch in passed if arch != case.arch), None):
            raise BuildError(
                f"the project overrides the requested arch: {source} is compiled for {other}, not {case.arch}",
                f"Use --arch {other}, or have CMakeLists.txt pass --npu-arch=${{CMAKE_ASC_ARCHITECTURES}}.",
            )


def _modes_seen(targets: Sequence[Target]) -> set[Mode]:
    links = " ".join(target.link for target in targets)
    linked = Mode.CPU if _CPU_LIBRARY.search(links) else Mode.SIM if _SIMULATOR.search(links) else Mode.NPU
    kernels = _kernels(targets)
    if not kernels:
        return {linked}
    simulated = _SIMULATOR.search(links) or "sim" in _MODE_FLAG.findall(links)
    on_cpu = ("cpu" in _MODE_FLAG.findall(entry.command) for entry in kernels)
    return {Mode.CPU if cpu else Mode.SIM if simulated else Mode.NPU for cpu in on_cpu}


def _check_mode(case: Case, spec: CMakeSpec, model: Model, targets: Sequence[Target]) -> None:
    seen = _modes_seen(targets)
    if seen == {case.mode}:
        return
    if seen == {Mode.NPU} and not _kernels(targets) and not case.toolchain.reaches_npu:
        return  # host code alone, and a toolchain that cannot reach an NPU
    raise _refusal(
        case, spec, model, next(iter(seen - {case.mode})), has_asc=any(it.language != "CCE" for it in _kernels(targets))
    )


def _refusal(case: Case, spec: CMakeSpec, model: Model, actual: Mode, has_asc: bool) -> AscrunError:
    """Only for ASC sources is it the install that carries out a mode, and not the project."""
    outcome = f"the result would be {'an' if actual is Mode.NPU else 'a'} {actual} binary"
    if how := _overridden(case, spec, model, case.mode):
        return BuildError(
            f"the project overrides {case.mode} mode ({how}): {outcome}",
            f"Use --mode {actual}, or make that a CACHE default.",
        )
    if actual is not Mode.NPU:
        return BuildError(f"the project's own flags override {case.mode} mode: {outcome}", f"Use --mode {actual}.")
    if spec.has_sub_builds or not has_asc:
        return BuildError(
            f"the project has no {case.mode} mode with {case.toolchain.label}: {outcome}", "Use --mode npu."
        )
    return HostError(
        f"{case.toolchain.label} ignores {case.mode} mode: {outcome}",
        f"Use --mode npu, CANN 9.0.1 or newer, or --cann bundled for {case.mode} mode without CANN.",
    )
