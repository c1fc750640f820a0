"""From paths and options to cases. Planning reads, and changes nothing."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ascrun import kinds
from ascrun.cann import choose
from ascrun.core.chips import FALLBACK_ARCH, Chip, ChipTable
from ascrun.core.errors import NothingFound, UsageError, suggest
from ascrun.core.files import is_dir, is_file, real, shorten
from ascrun.core.model import MODES, Case, Toolchain
from ascrun.core.recipe import BUILT_IN_PLACEHOLDERS, PLACEHOLDER, Comparison, Markers, Recipe
from ascrun.devices import presence, select
from ascrun.planning import naming, refusals
from ascrun.project import schema
from ascrun.project.config import Configs
from ascrun.project.discover import Finder
from ascrun.project.settings import Settings, flag_layer

if TYPE_CHECKING:
    from ascrun.devices.probe import Survey

_TIMEOUTS = {**dict.fromkeys((*schema.STAGES, "inspect"), 600.0), "build": 3600.0, "device": 1800.0}
_SIMULATOR_RUN_SECONDS = 3600.0


@dataclass(frozen=True)
class Request:
    """`options` has the keys of ascrun.toml. `whole_matrix` asks for every case of a project, not just its default."""

    paths: Sequence[Path] = (Path(),)
    options: Mapping[str, Any] = field(default_factory=dict)
    whole_matrix: bool = False
    force: bool = False
    arguments: tuple[str, ...] = ()
    include_dirs: Sequence[Path] = ()
    libraries: Sequence[str] = ()
    toolchain: Toolchain | None = None  # one that is already chosen, whatever the options say


class Planner:
    """Asks the host about its toolchains and devices once, however many projects there are."""

    def __init__(self, request: Request, ignoring_config_in: Path | None = None) -> None:
        self.request = request
        self._flags = flag_layer(request.options)
        self._configs = Configs({ignoring_config_in: None} if ignoring_config_in else {})
        self._toolchains: dict[str | None, Toolchain] = {}
        self._defaults: dict[Path, bool] = {}
        self.notes: list[str] = []

    def settings(self, folder: Path) -> Settings:
        return Settings(self._flags, self._configs.chain(folder))

    @cached_property
    def _chips(self) -> ChipTable:
        first = real(self.request.paths[0])
        return self.settings(first if is_dir(first) else first.parent).chips

    @cached_property
    def survey(self) -> Survey:
        from ascrun.devices import probe

        return probe.survey(self._chips)

    def toolchain(self, wanted: str | None) -> Toolchain:
        if self.request.toolchain:
            return self.request.toolchain
        if wanted not in self._toolchains:
            self._toolchains[wanted] = choose.choose(wanted, presence.npu_sign())
        return self._toolchains[wanted]

    def finder(self) -> Finder:
        return Finder(self._chips, self._configs)

    def recipes(self) -> list[Recipe]:
        finder = self.finder()
        found = {recipe.path: recipe for path in self.request.paths for recipe in finder.find(path)}
        self.notes += finder.warnings
        if not found:
            places = ", ".join(str(real(path)) for path in self.request.paths)
            raise NothingFound(
                f"no Ascend C project in {places}" + (f" ({finder.warnings[0]})" if finder.warnings else ""),
                "Name a folder with a CMakeLists.txt, or an .asc file. `ascrun new NAME` starts a project.",
            )
        for operator in list(found.values()):
            # A caller has no chip of its own, and must come out on the same one as its operator.
            for caller in (found[path] for path in operator.callers if path in found):
                found[caller.path] = replace(
                    caller,
                    archs=caller.archs or operator.archs,
                    default_arch=operator.default_arch,
                    default_soc=operator.default_soc,
                )
        return [self._with_compiler_flags(recipe) for recipe in found.values()]

    def _with_compiler_flags(self, recipe: Recipe) -> Recipe:
        request = self.request
        if not request.include_dirs and not request.libraries:
            return recipe
        libraries = [os.path.abspath(name) if "/" in name else name for name in request.libraries]
        include_dirs = [Path(os.path.abspath(path)) for path in request.include_dirs]
        return kinds.backend(recipe).with_compiler_paths(recipe, include_dirs, libraries)

    def cases(self, recipes: Sequence[Recipe] | None = None) -> list[Case]:
        recipes = self.recipes() if recipes is None else recipes
        cases = [case for recipe in recipes for case in _ProjectPlan(self, recipe, alone=len(recipes) == 1).cases()]
        if not cases:
            raise NothingFound("no case matches the options", "`ascrun list` shows the cases.")
        return cases

    def is_machine_default(self, toolchain: Toolchain) -> bool:
        if toolchain.home not in self._defaults:
            self._defaults[toolchain.home] = choose.is_machine_default(toolchain)
        return self._defaults[toolchain.home]

    def device_chip(self, wanted: Sequence[int], chips: ChipTable) -> Chip | None:
        if presence.npu_sign() is None:
            return None
        card = next(iter(select.preferred(self.survey, wanted)), None)
        if card is None or card.arch is None:
            fault = self.survey.fault or (card and f"device {card.id} is an unknown chip, {card.soc or card.name!r}")
            note = f"{fault}; the arch is not taken from a device"
            self.notes += [note] * (bool(fault) and note not in self.notes)
            return None
        return chips.find(card.soc or "") or chips.default_chip(card.arch)


class _ProjectPlan:
    """The cases of one project. Among several projects, an option that does not apply to this one selects nothing."""

    def __init__(self, planner: Planner, recipe: Recipe, alone: bool) -> None:
        self._planner = planner
        self._request = planner.request
        self._recipe = recipe
        self._alone = alone
        self._backend = kinds.backend(recipe)
        self._settings = planner.settings(recipe.folder)
        self._chips = self._settings.chips
        own = self._settings.configs[:1]
        self._config = own[0].values if own and own[0].file.parent == recipe.folder else {}
        self._define_axes = self._settings.define_axes(self._request.whole_matrix)
        self._from_defines = self._take_switches()
        self._devices = self._settings.get("device", ())
        select.check_within_mask(self._devices)

    def _take_switches(self) -> dict[str, Any]:
        """`-D CMAKE_ASC_RUN_MODE=sim` is `--mode sim`: left as a define, it would build one thing and label another."""
        recipe = self._recipe
        meanings = dict(self._backend.option_variables)
        meanings.update(dict.fromkeys(recipe.arch_variables, "arch"), **dict.fromkeys(recipe.mode_variables, "mode"))
        meanings.update({recipe.scenario_variable: "scenario"} if recipe.scenario_variable else {})
        taken = {}
        for name in [name for name in self._define_axes if name.partition(":")[0] in meanings]:
            key, values = meanings[name.partition(":")[0]], self._define_axes.pop(name)
            try:
                value = schema.OPTIONS[key](values[0] if key == "soc" else list(values))
            except schema.Invalid as error:
                raise UsageError(f"-D {name}: {error.problem}", error.hint) from None
            layers = self._settings.layers
            defined_in = next(
                it
                for it in layers
                if name in {**it.values.get("defines", {}), **it.values.get("matrix", {}).get("defines", {})}
            )
            stated_in = self._settings.layer_of(key)
            if stated_in is defined_in and defined_in.values[key] != value:
                raise UsageError(f"-D {name}={values[0]} contradicts --{key}", f"Give only --{key}.")
            if stated_in is None or layers.index(defined_in) <= layers.index(stated_in):
                taken[key] = value
        return taken

    def _axis(self, key: str) -> tuple[str, ...]:
        values: tuple[str, ...] = self._from_defines.get(key) or self._settings.axis(key, self._request.whole_matrix)
        return values

    def cases(self) -> Iterator[Case]:
        define_sets = [
            dict(zip(self._define_axes, values, strict=True))
            for values in itertools.product(*self._define_axes.values())
        ]
        toolchains = {it.home: it for it in map(self._planner.toolchain, self._axis("cann") or (None,))}
        for toolchain, scenario in itertools.product(toolchains.values(), self._scenarios()):
            modes = self._axis("mode") or toolchain.modes[:1]
            axes = (
                MODES if "all" in modes else modes,
                self._chips_for(scenario, toolchain),
                define_sets,
                self._targets(),
            )
            for mode, chip, defines, target in itertools.product(*axes):
                yield self._case(
                    toolchain, mode, chip, scenario, defines, target, several_toolchains=len(toolchains) > 1
                )

    def _scenarios(self) -> Sequence[str | None]:
        recipe = self._recipe
        wanted = self._from_defines.get("scenario") or self._settings.get("scenario", ())
        keyword = (
            wanted[0].lower()
            if len(wanted) == 1
            else ""
            if wanted
            else "all"
            if self._request.whole_matrix
            else "default"
        )
        if keyword == "all":
            return recipe.scenarios or [None]
        if keyword == "default":
            return [recipe.default_scenario]
        if not recipe.scenario_variable and not recipe.scenarios:
            if self._alone:
                raise UsageError(
                    f"{shorten(recipe.path)} has no scenarios", "Leave out --scenario, or set a variable with -D."
                )
            return []
        known = {value.lower(): value for value in recipe.scenarios}
        chosen = [
            known.get((value.lstrip("0") or "0") if value.isdigit() else value.lower(), value) for value in wanted
        ]
        unknown = [value for value in chosen if value not in recipe.scenarios]
        if unknown and "scenarios" in recipe.origins and not self._request.force:
            if self._alone:
                raise UsageError(
                    f"there is no scenario {unknown[0]}",
                    f"{suggest(unknown[0], recipe.scenarios)} --force tries it anyway.",
                )
            return [value for value in chosen if value not in unknown]
        return chosen

    def _chips_for(self, scenario: str | None, toolchain: Toolchain) -> list[Chip]:
        recipe, chips, settings = self._recipe, self._chips, self._settings
        supported = recipe.archs_for(scenario)
        names = self._axis("arch")
        if "all" in (name.lower() for name in names):
            names = recipe.archs or toolchain.archs or (recipe.default_arch or FALLBACK_ARCH,)
        archs = list(dict.fromkeys(chips.arch(name) for name in names))
        if soc := self._from_defines.get("soc") or settings.get("soc"):
            chip = chips.chip(soc)
            nearest = settings.layer_of("soc", "arch")
            if not archs or chip.arch in archs or (nearest and "arch" not in nearest.values):
                return [
                    chip if arch == chip.arch else chips.default_chip(arch)
                    for arch in (archs if chip.arch in archs else [chip.arch])
                ]
            if nearest is None or "soc" in nearest.values:
                raise UsageError(f"{chip.soc} is {chip.arch}, not {archs[0]}", "Give only one of --soc and --arch.")
        # Only these builds depend on the SoC, so only they need the device when the arch is already given.
        by_soc = self._backend.depends_on_soc
        device = self._planner.device_chip(self._devices, chips) if not archs or by_soc else None
        if not archs:
            candidates = [
                arch
                for arch in (recipe.default_arch, *supported, FALLBACK_ARCH)
                if arch and arch in (supported or chips.archs)
            ]
            usable = [arch for arch in candidates if not toolchain.archs or arch in toolchain.archs]
            archs = [device.arch if device else (usable or candidates or [FALLBACK_ARCH])[0]]
        preferred = [chip for chip in (device, chips.find(recipe.default_soc or "")) if chip]
        return [
            next((chip for chip in preferred if chip.arch == arch), None) or chips.default_chip(chips.arch(arch))
            for arch in archs
        ]

    def _targets(self) -> Sequence[str | None]:
        if not self._backend.runs_program:
            return [None] if self._alone or not self._settings.get("target") else []
        known = self._recipe.executables
        wanted: tuple[str, ...] = self._settings.get("target", ())
        if wanted:
            return [name for name in wanted if self._alone or name in known]
        return known if len(known) > 1 else [None]

    def _case(
        self,
        toolchain: Toolchain,
        mode: str,
        chip: Chip,
        scenario: str | None,
        defines: dict[str, str],
        target: str | None,
        several_toolchains: bool,
    ) -> Case:
        recipe, settings = self._recipe, self._settings
        # A config that repeats what the README passes is still the plain case.
        defines = {
            name: value for name, value in defines.items() if recipe.defines.get(name) != value or self._in_matrix(name)
        }
        markers = [settings.collected("markers", kind) for kind in ("pass", "fail", "ignore")]
        is_default = self._planner.is_machine_default(toolchain)
        varying = {name: value for name, value in defines.items() if self._in_matrix(name)}
        case = Case(
            id=naming.case_id(recipe, target, mode, chip, scenario, varying, toolchain if several_toolchains else None),
            recipe=recipe,
            toolchain=toolchain,
            mode=mode,
            chip=chip,
            scenario=scenario,
            target=target,
            defines={**recipe.defines, **defines},
            build_dir=naming.build_root(recipe, settings.path("build_root"))
            / naming.build_folder(recipe, mode, chip, scenario, defines, None if is_default else toolchain),
            timeouts=settings.timeouts({**_TIMEOUTS, **({"run": _SIMULATOR_RUN_SECONDS} if mode == "sim" else {})}),
            markers=Markers(markers[0], markers[1], markers[2], settings.merged("markers").get("by_exit_code", False)),
            environment=settings.merged("env"),
            arguments=self._request.arguments,
            comparisons=tuple(Comparison(**table) for table in self._config.get("compare", ())),
            python=settings.python,
            warm_python=settings.get("warm_python", True),
            jobs=settings.get("jobs") or len(os.sched_getaffinity(0)),
            device_ids=self._devices,
            device_count=settings.get("device_count", 1),
            tags=settings.collected("tags"),
            strict=settings.get("strict", False),
            hint_rules=settings.hint_rules,
            ccache=settings.get("ccache", False),
            vendor=settings.get("vendor"),
            prefix=settings.path("prefix"),
        )
        self._check_placeholders(case)
        return replace(
            case, expected_failure=self._expected_failure(case), refusal=refusals.find(case, self._request.force)
        )

    def _in_matrix(self, name: str) -> bool:
        return any(name in layer.values.get("matrix", {}).get("defines", {}) for layer in self._settings.layers)

    def _expected_failure(self, case: Case) -> str:
        actual = {"mode": case.mode, "arch": case.arch, "scenario": case.scenario, "target": case.target}
        for entry in self._config.get("expected_failures", ()):
            same_defines = entry.get("defines", {}).items() <= case.defines.items()
            if same_defines and all(value in entry[key] for key, value in actual.items() if key in entry):
                return str(entry["reason"])
        return ""

    def _check_placeholders(self, case: Case) -> None:
        known = [*BUILT_IN_PLACEHOLDERS, *(name.partition(":")[0] for name in case.defines)]
        for key, commands in self._config.get("commands", {}).items():
            words = commands if key == "run" else [word for command in commands for word in command]
            # ${NAME} is for a shell that the command starts.
            for name in PLACEHOLDER.findall(re.sub(r"\$\{\w+\}", "", " ".join(words))):
                if name not in known:
                    raise self._settings.configs[0].invalid(
                        f"unknown placeholder {{{name}}}", "commands", key, hint=suggest(name, known)
                    )


def one_project(planner: Planner) -> list[Recipe]:
    """What `build` and `run` work on: one project, or all the parts of the one CMake tree or folder that was named."""
    recipes = planner.recipes()
    if not planner.request.whole_matrix:
        callers = {path for recipe in recipes for path in recipe.callers}
        recipes = [recipe for recipe in recipes if recipe.path not in callers]
    path = real(planner.request.paths[0])
    is_whole = is_file(path / "CMakeLists.txt") or all(recipe.folder == path for recipe in recipes)
    if len(recipes) > 1 and not is_whole and not planner.request.whole_matrix:
        names = ", ".join(shorten(recipe.path) for recipe in recipes[:4]) + ", ..." * (len(recipes) > 4)
        raise UsageError(f"{path} holds {len(recipes)} projects: {names}", "Name one of them, or pass --all.")
    return recipes
