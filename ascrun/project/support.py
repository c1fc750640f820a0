"""The scenarios, archs and modes that a project supports."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ascrun.core.chips import ChipTable, spell_arch
from ascrun.core.mode import MODES, Mode
from ascrun.core.recipe import Origin
from ascrun.project.cmake.view import View
from ascrun.project.readme import Readme, archs_named
from ascrun.project.scripts import Script

SCENARIO_NAME = re.compile(r"(?i)-*(scenario|scene)[_-]?(num|number|id|no|index)?")
_MAX_SCENARIO = 256
_MAX_GAP = 6
_RANGE = re.compile(r"(?<![\w.-])(\d{1,3})\s*(?:-|–|~|～|\.\.|to|到|至)\s*(\d{1,3})(?![\d.])", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,2}(?![\w.])", re.ASCII)
_MODE = re.compile(r"(?<![A-Za-z_])(npu|cpu|sim)(?![A-Za-z_])")
_ONLY_FOR = re.compile(
    r"""(?ix) (?:场景|scenarios?|scenario_num\s*=|case) \s* (?P<which>\d[\d\s,、/和及~-]{0,30} (?:and\s\d+)?)
    (?:时，)? [^\d,，。;；|]{0,12}? (?: (?P<negated>不支持|not\ssupport\w*) | 仅 | 只 | only\b )
    (?P<what>[^,，。;；|]{0,80})"""
)

Stated = tuple[tuple[str, ...], Origin]


@dataclass(eq=False)
class Support:
    """Where `archs` or `modes` is empty, the project does not say."""

    scenario_variable: str | None = None
    scenarios: tuple[str, ...] = ()
    default_scenario: str | None = None
    archs: tuple[str, ...] = ()
    modes: tuple[Mode, ...] = ()
    scenario_archs: dict[str, tuple[str, ...]] = field(default_factory=dict)
    scenario_modes: dict[str, tuple[Mode, ...]] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def numbers_in(text: str) -> tuple[str, ...]:
    """The values in `1-4`, `0, 1 or 2` or `1=copy, 2=add`."""
    spans = [range(int(low), int(high) + 1) for low, high in _RANGE.findall(text)]
    values = {number for span in spans for number in span} | set(map(int, _NUMBER.findall(_RANGE.sub(" ", text))))
    return tuple(str(value) for value in sorted(values))


def infer(view: View, readme: Readme, generator: Script | None, chips: ChipTable) -> Support:
    support = Support()
    _scenarios(support, view, readme, generator)
    variable = support.scenario_variable
    settings: dict[str | None, dict[str, str]] = {value: {str(variable): value} for value in support.scenarios}
    settings = settings or {None: {}}

    stated_archs = _stated_archs(view, readme)
    candidates = stated_archs[0] if stated_archs else chips.archs
    archs = {name: view.accepted(candidates, view.with_arch, fixed) for name, fixed in settings.items()}
    support.archs, support.scenario_archs = _combine(support, "archs", chips.archs, stated_archs, archs)
    if not support.scenario_archs:
        _limit_by_prose(support, readme, chips)

    modes = {}
    for name, fixed in settings.items():
        arch = (support.scenario_archs.get(name or "") or support.archs or (view.default_arch or "dav-2201",))[0]
        modes[name] = view.accepted(MODES, view.with_mode, {**fixed, **view.with_arch(arch)})
    overall, narrower = _combine(support, "modes", MODES, _stated_modes(view, readme), modes)
    support.modes = tuple(map(Mode, overall))
    support.scenario_modes = {scenario: tuple(map(Mode, values)) for scenario, values in narrower.items()}
    return support


def _combine(
    support: Support,
    what: str,
    possible: Sequence[str],
    stated: Stated | None,
    accepted: Mapping[str | None, Stated | None],
) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]]]:
    """What the documents state, narrowed by what the CMake files accept in each scenario."""
    if stated:
        support.origins[what] = stated[1]
    base = stated[0] if stated else tuple(possible)
    each = {}
    for scenario, guard in accepted.items():
        each[scenario] = (tuple(value for value in base if value in guard[0]) or guard[0]) if guard else base
        if guard and each[scenario] != base:
            support.origins.setdefault(what, guard[1])
            support.origins[f"{what} of scenario {scenario}"] = guard[1]
    overall = tuple(value for value in possible if any(value in values for values in each.values()))
    narrower = {name: values for name, values in each.items() if name and set(values) != set(overall)}
    return (() if stated is None and len(overall) == len(possible) else overall), narrower


def _scenarios(support: Support, view: View, readme: Readme, generator: Script | None) -> None:
    names = sorted(name for name in view.variables if SCENARIO_NAME.fullmatch(name))
    if not names:
        return
    variable = support.scenario_variable = names[0]
    default = view.default(variable)
    shown = [command.variables[variable] for command in readme.commands if variable in command.variables]
    stated = next((found for found in _scenario_statements(variable, view, readme, generator) if found[0]), None)
    if stated:
        support.scenarios, support.origins["scenarios"] = stated
    else:
        support.scenarios = tuple(filter(None, [default.value] if default else shown[:1]))
        support.doubts.append(f"the range of {variable} is not stated; give scenarios.values in ascrun.toml")
    preferred = [*([default.value] if default else []), *shown, *support.scenarios]
    support.default_scenario = next((value for value in preferred if value in support.scenarios), None)


def _scenario_statements(variable: str, view: View, readme: Readme, generator: Script | None) -> Iterable[Stated]:
    """Each place that may give the range, the most binding first."""
    if choices := view.choices(variable):
        yield tuple(choices.value.split(";")), choices.origin
    if guarded := _guarded_scenarios(variable, view):
        yield guarded
    default = view.default(variable)
    if default and len(values := numbers_in(default.description)) > 1:
        yield values, default.origin
    if row := readme.option_row(variable):
        yield next((values for cell in row[0] if len(values := numbers_in(cell)) > 1), ()), row[1]
    for parameter in generator.parameters if generator else ():
        if any(SCENARIO_NAME.fullmatch(name) for name in parameter.names):
            yield parameter.choices, parameter.origin
    mentions = [(value, origin) for line, origin in readme.prose for value in re.findall(rf"{variable}=(\d+)", line)]
    if len(values := numbers_in(" ".join(value for value, _ in mentions))) > 1:
        yield values, mentions[0][1]


def _guarded_scenarios(variable: str, view: View) -> Stated | None:
    """The numbers that the CMake files let through on some arch, if they stop the others."""
    if not view.can_reject:
        return None
    # What is held against a number that no project means is the range check.
    checks = [(arch, view.objections({**arch, variable: "999"})) for arch in view.each_arch({})]
    values: list[str] = []
    place = None
    for number in range(_MAX_SCENARIO):
        if number > (int(values[-1]) if values else 0) + _MAX_GAP:
            break
        for arch, beyond_range in checks:
            found = view.objections({**arch, variable: str(number)}) if beyond_range else beyond_range
            if beyond_range - found:
                place = place or min(beyond_range - found, key=lambda origin: origin.line)
                values.append(str(number))
                break
            if found and found == beyond_range:
                break
    return (tuple(values), place) if place else None


def _stated_archs(view: View, readme: Readme) -> Stated | None:
    """A README may narrow what the build files allow. Where it contradicts them it is a copy of another's."""
    choices = next(filter(None, map(view.choices, view.arch_variables)), None)
    allowed = tuple(filter(None, map(spell_arch, choices.value.split(";")))) if choices else ()
    shared = tuple(sorted(arch for arch in readme.products if arch in allowed or not allowed))
    if choices and allowed and not shared:
        return allowed, choices.origin
    if shared and view.fixed_arch and view.fixed_arch not in shared:
        return (view.fixed_arch,), view.mentions("--npu-arch") or Origin()
    if shared:
        return shared, next(iter(readme.products.values()))[1]
    for variable in view.arch_variables:
        row = readme.option_row(variable)
        if row and (archs := next(filter(None, map(archs_named, row[0])), None)):
            return tuple(sorted(archs)), row[1]
    return None


def _stated_modes(view: View, readme: Readme) -> Stated | None:
    for variable in view.mode_variables:
        if choices := view.choices(variable):
            return _modes_in(choices.value), choices.origin
        uses = [command for command in readme.commands if command.program == "cmake"]
        settings = [re.search(rf"-D{variable}=(\w+)", " ".join(command.words)) for command in uses]
        shown = " ".join(setting[1] if setting else "npu" for setting in settings)
        if (row := readme.option_row(variable)) and (modes := _modes_in(" ".join([*row[0], shown]))):
            return modes, row[1]
        # A README that lists its supported products is complete: a mode that it never shows is not supported.
        if readme.products and uses:
            mentioned = " ".join(line for line, _ in readme.prose if variable in line)
            return _modes_in(f"{shown} {mentioned}") or ("npu",), uses[0].origin
        default = view.default(variable)
        if default and "e.g" not in default.description and len(modes := _modes_in(default.description)) > 1:
            return modes, default.origin
    return None


def _modes_in(text: str) -> tuple[str, ...]:
    named = set(_MODE.findall(text))
    return tuple(mode for mode in MODES if mode in named)


def _limit_by_prose(support: Support, readme: Readme, chips: ChipTable) -> None:
    """Sentences such as "scenario 3 only supports dav-3510"."""
    for line, origin in readme.prose if support.scenarios else ():
        for match in _ONLY_FOR.finditer(line.replace("*", "").replace("`", "")):
            named = archs_named(match["what"])
            for scenario in set(numbers_in(match["which"])) & set(support.scenarios) if named else ():
                current = support.scenario_archs.get(scenario) or support.archs or chips.archs
                narrowed = tuple(arch for arch in current if (arch in named) != bool(match["negated"]))
                if narrowed and narrowed != current:
                    support.scenario_archs[scenario] = narrowed
                    support.origins[f"archs of scenario {scenario}"] = origin
