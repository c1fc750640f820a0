"""Why a case is not worth attempting."""

from __future__ import annotations

from collections.abc import Sequence

from ascrun import kinds
from ascrun.cann import version
from ascrun.core.errors import HostError, UsageError
from ascrun.core.model import Case, Refusal

_FORCE = "--force tries anyway."


def find(case: Case, force: bool) -> Refusal | None:
    backend = kinds.backend(case.recipe)
    return (
        _by_toolchain(case)
        or backend.mode_refusal(case)
        or (None if force else _by_project(case))
        or backend.install_refusal(case)
    )


def _by_toolchain(case: Case) -> Refusal | None:
    toolchain = case.toolchain
    real_cann = "Install CANN, or name it with --cann PATH"
    if case.mode not in toolchain.modes:
        return Refusal(
            f"{case.mode} mode needs a real CANN, and the toolchain is {toolchain.label} ({toolchain.found_by})",
            f"{real_cann}; or use --mode {' or '.join(toolchain.modes)}.",
            HostError.exit_code,
        )
    if toolchain.archs and case.arch not in toolchain.archs:
        reason = f"{case.arch} needs a real CANN: the {toolchain.label} toolchain has {', '.join(toolchain.archs)}"
        return Refusal(reason, f"{real_cann}.", HostError.exit_code)
    return None


def _by_project(case: Case) -> Refusal | None:
    recipe = case.recipe

    def unsupported(what: str, value: str, supported: tuple[str, ...], per_scenario: bool) -> Refusal:
        subject = f"scenario {case.scenario}" if per_scenario else "the project"
        origin = recipe.origins.get(f"{what}s of scenario {case.scenario}" if per_scenario else f"{what}s")
        where = f", says {origin.describe(recipe.folder)}" if origin else ""
        reason = f"{subject} does not support {value}: only {', '.join(supported)}{where}"
        return Refusal(reason, f"Use --{what} {supported[0]}. {_FORCE}", UsageError.exit_code)

    if recipe.needs:
        return Refusal(recipe.needs, _FORCE if recipe.run else "", UsageError.exit_code)
    if (archs := recipe.archs_for(case.scenario)) and case.arch not in archs:
        return unsupported("arch", case.arch, archs, case.scenario in recipe.scenario_archs)
    if recipe.compute_units and case.chip.compute_unit not in recipe.compute_units:
        file, unit = recipe.origins["compute_units"].describe(recipe.folder), case.chip.compute_unit
        reason = f"{case.chip.soc} is {unit}, and {file} has only {', '.join(recipe.compute_units)}"
        return Refusal(reason, f'Add AddConfig("{unit}") there, or use another --soc. {_FORCE}', UsageError.exit_code)
    # A package has no mode of its own: it runs wherever its toolchain runs packages.
    modes = () if kinds.backend(recipe).is_packaged else recipe.modes_for(case.scenario)
    if modes and case.mode not in modes:
        return unsupported("mode", f"{case.mode} mode", modes, case.scenario in recipe.scenario_modes)
    minimum = recipe.min_cann.get(case.arch) or recipe.min_cann.get("*")
    if minimum and not version.satisfies(case.toolchain.cann_version, minimum):
        needed = f"a CANN newer than {minimum[1:]}" if minimum.startswith(">") else f"CANN {minimum} or newer"
        reason = f"the project needs {needed} on {case.arch}, and this is {case.toolchain.label}"
        return Refusal(reason, f"Choose another install with --cann. {_FORCE}", UsageError.exit_code)
    return None


def require_one_supported(cases: Sequence[Case]) -> None:
    """Among several cases an unsupported one is skipped. When that is all there is, the request was wrong."""
    refused = [case.refusal for case in cases if case.refusal and case.refusal.exit_code == UsageError.exit_code]
    if len(refused) == len(cases):
        raise UsageError(refused[0].reason, refused[0].hint)
