"""Kernel launch projects that teach CMake the CCE language, or that start ccec themselves.

Such a project builds each program twice, as NAME_cpu and as NAME_npu, and the second also serves sim mode.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ascrun.core.chips import FALLBACK_ARCH, Chip, ChipTable
from ascrun.core.files import first_file, read_text_or_empty
from ascrun.core.mode import MODES, Mode
from ascrun.core.recipe import HEADER_SUFFIXES, Kind, Origin, Recipe
from ascrun.core.resources import preset_data
from ascrun.project import cce_script, infer, scripts, sources
from ascrun.project import readme as readme_reader
from ascrun.project.cce_script import Script
from ascrun.project.cmake.condition import UNKNOWN
from ascrun.project.cmake.model import Target
from ascrun.project.cmake.view import View
from ascrun.project.step_arguments import Facts

OWN_COMMAND = "ccec command"  # among a recipe's origins, for a project whose NPU program is no target of CMake's
OTHERWISE = "*"

_LANGUAGE = r"(?i:project|enable_language)\s*\([^)]*\bCCE\b"
_COMMAND = r"\bCOMMAND\s+\S*\bccec\s"
_MODULE = "CMakeDetermineCCECompiler.cmake"
_NAME_VARIABLE = r"(?i:add_executable)\s*\(\s*\$\{(\w+)\}_[cn]pu\b"
# The vendor's first samples have these in lower case and without ASCEND_.
_ROLES = re.compile(r"(?i)\b(?:[a-z]\w*_)?(run_mode|product_type|core_type|install_path)\b")
# Those samples build their cpu program whatever the mode is.
_MODE_SPELLINGS = {
    Mode.NPU: ("npu", "ONBOARD"),
    Mode.SIM: ("sim", "SIMULATOR"),
    Mode.CPU: ("cpu", "CPU", "ONBOARD"),
}

Switches = dict[str, dict[str, str]]


def target_for(name: str, mode: Mode, targets: Iterable[str]) -> str:
    twin = f"{name}_{'cpu' if mode is Mode.CPU else 'npu'}"
    return twin if twin in targets else name


def recipe(view: View, chips: ChipTable) -> Recipe | None:
    language = view.mentions(_LANGUAGE)
    command = None if language or view.uses_asc else view.mentions(_COMMAND)
    why = language or command
    if why is None:
        return None
    folder = view.folder
    readme = readme_reader.read(folder)
    script = cce_script.parse(read_text_or_empty(folder / "run.sh"), folder / "run.sh", readme)
    project = _Project(view, script, chips)
    targets = {mode: project.targets(mode) for mode in MODES}
    every = {name: target for found in targets.values() for name, target in found.items()}
    programs = [name for name, target in every.items() if target.executable]
    twins = dict.fromkeys(name[:-4] for name in programs if name.endswith(("_cpu", "_npu")))
    if command and not twins:
        return None
    names = tuple(filter(script.builds, twins)) or tuple(twins or programs)
    chosen = {target_for(name, mode, every) for name in names for mode in MODES}
    others = [name for name in programs if name not in chosen]
    places = {
        f"{name}_{mode.value}": os.path.basename(target.place)
        for mode in project.modes(has_twins=bool(twins))
        for name in names
        if (target := targets[mode].get(target_for(name, mode, every)))
    }
    modes = tuple(mode for mode in MODES if any(f"{name}_{mode.value}" in places for name in names))
    own_sources = sources.with_headers(path for target in every.values() for path in target.sources)
    started = [f"{name}_{mode.value}" for name in names for mode in MODES] if twins else names
    default, archs = project.chips()
    found = Recipe(
        path=folder,
        folder=folder,
        kind=Kind.CCE,
        root=folder,
        executables=names,
        archs=archs or tuple(sorted(readme.products)),
        modes=modes,
        default_arch=default.arch if default else None,
        default_soc=default.soc if default else None,
        mode_variables=project.mode_variables,
        switches=project.switches,
        program_places=places,
        target_sources={name: target.sources for name, target in every.items() if target.executable},
        files=infer.settings_files(folder, own_sources),
        reads_environment=view.environment,
        doubts=(*project.doubts, *(f"the program {name} is neither built nor run" for name in others)),
        origins={
            "kind": why,
            "modes": why,
            **({"archs": project.chips_origin} if archs else {}),
            **({"executables": every[programs[0]].origin} if programs else {}),
            **({OWN_COMMAND: command} if command else {}),
            **{f"defines.{name}": script.origin for name in project.defines},
        },
    )
    facts = Facts(folder, readme, started, own_sources, environment=view.environment)
    found = infer.with_steps(found, facts._replace(switches={*script.defines, *project.switches}))
    needs = _obstacle(found, script, others, own_sources)
    by_mode = {mode: replace(own, defines=project.defines) for mode, own in found.by_mode.items()}
    return replace(
        found, by_mode=by_mode, defines=project.defines, needs=needs and f"{needs}, so {infer.NEEDS_COMMANDS}"
    )


def _obstacle(found: Recipe, script: Script, others: Iterable[str], own_sources: Sequence[sources.Source]) -> str:
    if not found.executables:
        return "its CMake files do not show which program they build"
    if helper := next(filter(script.starts, others), None):
        return f"run.sh also builds and starts {helper}"
    included = {os.path.basename(name) for it in own_sources for name in it.includes if name.endswith(HEADER_SUFFIXES)}
    absent = included - {it.path.name for it in own_sources}
    for path in infer.script_paths(found.folder, found.data):
        if header := min(absent.intersection(map(os.path.basename, scripts.read(path).strings)), default=None):
            return f"the build includes {header}, which {path.name} has to write first"
    return ""


class _Project:
    """The variables that configuring takes: by their names where the vendor chose those, else by their defaults."""

    def __init__(self, view: View, script: Script, chips: ChipTable) -> None:
        self._view, self._script, self._chips = view, script, chips
        folder = view.folder
        self._module = first_file(path for depth in range(3) for path in sorted(folder.glob("*/" * depth + _MODULE)))
        self._text = re.sub(r"(?m)(^|\s)#.*", "", read_text_or_empty(self._module)) if self._module else ""
        known = [*script.defines, *re.findall(r"\bif\s*\(\s*(?:DEFINED\s+)?(\w+)", self._text), *sorted(view.variables)]
        self._roles = {role[1].lower(): name for name in reversed(known) if (role := _ROLES.fullmatch(name))}
        self._forced = view.forced(list(self._roles.values()))
        self._products = {
            chip.arch: (name, chip) for name in self._compared_with("product_type") if (chip := self._chip(name))
        }
        self.doubts: list[str] = []
        self.chips_origin = Origin(self._module)
        self.switches = {name: values for name, values in self._switches().items() if name not in self._forced}
        self.defines = self._defines()

    def _chip(self, name: str) -> Chip | None:
        return self._chips.find(name) or self._chips.of_compute_unit(name.lower())

    def _compared_with(self, role: str) -> list[str]:
        return re.findall(rf'\b{self._roles.get(role, "-")}\}}?"?\s+STREQUAL\s+"?(\w+)', self._text)

    @property
    def mode_variables(self) -> tuple[str, ...]:
        name = self._roles.get("run_mode", "")
        return (name,) if name in self.switches else ()

    def modes(self, has_twins: bool) -> list[Mode]:
        """Only the mode's variable links the simulator, and only a twin is built for the CPU."""
        is_possible = {Mode.NPU: True, Mode.SIM: bool(self.mode_variables), Mode.CPU: has_twins}
        return [mode for mode in MODES if is_possible[mode]]

    def chips(self) -> tuple[Chip | None, tuple[str, ...]]:
        """The default, and the archs that the build files allow."""
        variable = self._roles.get("product_type", "")
        stated, is_fixed = self._script.stated(variable)
        chip = self._chip(stated)
        if forced := self._forced.get(variable):
            chip, is_fixed, self.chips_origin = self._chip(forced.value), True, forced.origin
        elif chip and is_fixed:
            self.chips_origin = self._script.origin
        if chip and is_fixed:
            return chip, (chip.arch,)
        shown = (self._chip(word) for word in self._script.arguments)
        default = self._view.default(variable)
        chip = chip or next(filter(None, shown), None) or (self._chip(default.value) if default else None)
        usual = self._products.get(FALLBACK_ARCH)
        return chip or (usual[1] if usual else None), tuple(sorted(self._products))

    def _switches(self) -> Switches:
        spellings = self._compared_with("run_mode")
        by_role = {
            "install_path": {OTHERWISE: "{cann}"},
            "run_mode": {
                mode.value: next((it for it in known if it in spellings), mode.value)
                for mode, known in _MODE_SPELLINGS.items()
            },
            "product_type": {**{arch: name for arch, (name, _) in self._products.items()}, OTHERWISE: "{soc}"},
        }
        found = {self._roles[role]: values for role, values in by_role.items() if role in self._roles}
        if (core := self._roles.get("core_type")) and core not in self._forced:
            found[core] = self._core_types(core)
        older_names = {arch: name for name, arch in preset_data("chips")["arch_aliases"].items()}
        for name in (name for name in self._script.defines if name not in found):
            default = setting.value if (setting := self._view.default(name)) else ""
            if self._chips.find(default):
                found[name] = {OTHERWISE: "{soc}"}
            elif default in older_names.values():
                found[name] = older_names
        return found

    def _core_types(self, variable: str) -> dict[str, str]:
        products = {**{arch: name for arch, (name, _) in self._products.items()}, OTHERWISE: ""}
        stated = {arch: self._script.value(variable, product) for arch, product in products.items()}
        found = {arch: value for arch, value in stated.items() if value}
        if not found and (default := self._view.default(variable)):
            return {OTHERWISE: default.value}
        if not found:
            self.doubts.append(f"nothing shows the value of {variable}; give it under [defines] in ascrun.toml")
        return found

    def _defines(self) -> dict[str, str]:
        """Those that are the same for every case."""
        written = {name: self._script.value(name) for name in self._script.defines if name not in self.switches}
        found = {name: value for name, value in written.items() if value and name not in self._forced}
        # The name of the targets is the user's to choose, and changes nothing else.
        if (named := self._view.mentions(_NAME_VARIABLE)) and named.file:
            variable = re.findall(_NAME_VARIABLE, self._view.reader.text(named.file))[0]
            if variable in self._view.variables and not self._view.default(variable):
                found.setdefault(variable, "kernel")
        self.doubts += [
            f"{self._script.origin.describe(self._view.folder)}: cannot tell the value of {name}, which is not passed; "
            "give it under [defines] in ascrun.toml"
            for name, value in written.items()
            if value is None and name not in found and name not in self._forced
        ]
        return found

    def targets(self, mode: Mode) -> Mapping[str, Target]:
        given = {name: values.get(mode.value, UNKNOWN) for name, values in self.switches.items()}
        return {name: it for name, it in self._view.targets({**self.defines, **given}).items() if it.certain}
