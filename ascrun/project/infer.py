"""A project's recipe, from its own files."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ascrun.core.chips import Chip, ChipTable
from ascrun.core.files import UnreadableFile, entries, is_dir, is_file, read_text_or_empty
from ascrun.core.mode import MODES, Mode
from ascrun.core.recipe import Argv, Kind, Origin, Recipe
from ascrun.project import (
    cmake_trees,
    op_definition,
    operators,
    script_roles,
    scripts,
    shell,
    sources,
    steps,
    stories,
    support,
)
from ascrun.project import readme as readme_reader
from ascrun.project.cmake.condition import UNKNOWN
from ascrun.project.cmake.model import LISTS, Target
from ascrun.project.cmake.view import View
from ascrun.project.readme import Readme
from ascrun.project.shell import ShellCommand
from ascrun.project.step_arguments import Facts

_OPERATOR = r"\b(npu_op_package|npu_op_kernel_library|opbuild|add_ops_compile_options)\s*\("
_SETTINGS_FILE = re.compile(r"(?:\.\.?/)?((?!output/)(?:\w[\w.-]*/){0,4}\w[\w.-]*\.(?:json|ini|cfg|ya?ml))")
_PYTHON_PACKAGES = {"Torch": "torch", "pybind11": "pybind11"}
NEEDS_COMMANDS = "its steps cannot be inferred; give them under [commands] in ascrun.toml (`ascrun init` starts one)"


def cmake_project(view: View, chips: ChipTable) -> Recipe:
    folder = cmake_trees.project_folder(view.root) if view.folder == view.root else view.folder
    readme = readme_reader.read(folder)
    generator = next(iter(script_roles.generators(folder)), None)
    supported = support.infer(view, readme, scripts.read(generator) if generator else None, chips)
    defines, targets = _default_targets(view, supported)
    programs = [target for target in targets.values() if target.executable and target.certain]
    own_sources = sources.with_headers(path for target in targets.values() for path in target.sources)
    facts = Facts(
        folder,
        readme,
        [program.name for program in programs],
        own_sources,
        supported.scenario_variable,
        view.arch_variables,
        view.environment,
    )
    has_program = any(target.executable for target in targets.values())
    test = None if has_program else steps.python_test(facts)
    kind, why = _kind(view, has_program, is_library=test is not None)
    switches = [*view.mode_variables, *view.arch_variables, *(["SOC_VERSION"] if view.is_legacy else [])]
    chip = _default_chip(view, folder, chips) if view.is_legacy else None
    recipe = Recipe(
        path=folder,
        folder=folder,
        kind=kind,
        root=view.root,
        executables=tuple(program.name for program in programs),
        archs=tuple(dict.fromkeys((*supported.archs, chip.arch))) if chip and supported.archs else supported.archs,
        modes=supported.modes,
        default_arch=chip.arch if chip else view.default_arch,
        default_soc=chip.soc if chip else None,
        arch_variables=view.arch_variables,
        arch_prefixes=view.arch_prefixes,
        mode_variables=view.mode_variables,
        scenario_variable=supported.scenario_variable,
        scenarios=supported.scenarios,
        default_scenario=supported.default_scenario,
        scenario_archs=supported.scenario_archs,
        scenario_modes=supported.scenario_modes,
        files=_installed_files(view, defines) if kind is Kind.LEAF else {},
        modules=tuple(
            name for package, name in _PYTHON_PACKAGES.items() if view.mentions(rf"find_package\({package}\b")
        ),
        uses_asc_package=view.uses_asc,
        program_places={program.name: program.place for program in programs},
        library_places={it.name: it.library_place for it in targets.values() if it.certain and not it.executable},
        target_sources={target.name: target.sources for target in targets.values()},
        forwards_arch=view.forwards_arch,
        overridden={name: (setting.value, setting.origin) for name, setting in view.forced(switches).items()},
        reads_environment=view.environment,
        needs=_needs(view, folder, readme),
        doubts=tuple(supported.doubts),
        origins={"kind": why, **supported.origins, **({"executables": programs[0].origin} if programs else {})},
    )
    if kind is Kind.OPERATOR:
        return _operator_project(recipe, view, readme, chips)
    recipe = replace(recipe, files={**settings_files(folder, own_sources), **recipe.files})
    if kind is Kind.CALLER:
        recipe = replace(recipe, operators=operators.called_by(folder, own_sources, bool(view.mentions("cust_opapi"))))
    return finish(recipe, readme, test, targets) if test else with_steps(recipe, facts, targets)


def with_steps(recipe: Recipe, facts: Facts, built_modules: Collection[str] = ()) -> Recipe:
    found = steps.infer(facts)
    modes = MODES if found.may_depend_on_mode else ()
    each = {Mode(it): finish(recipe, facts.readme, steps.infer(facts._replace(mode=it)), built_modules) for it in modes}
    common = finish(recipe, facts.readme, found, built_modules)
    return replace(common, by_mode={mode: own for mode, own in each.items() if own != common})


def _run_script(folder: Path) -> list[ShellCommand]:
    try:
        return [command for command in shell.script(folder / "run.sh", folder) if not command.is_opt_in]
    except UnreadableFile:
        return []  # it is reported with the steps


def _default_chip(view: View, folder: Path, chips: ChipTable) -> Chip | None:
    """What run.sh passes when it is told nothing, else the default of the CMake files."""
    lines = filter(stories.configures, _run_script(folder))
    passed = [word.partition("=")[2] for it in lines for word in it.expanded() if word.startswith("-DSOC_VERSION=")]
    default = view.default("SOC_VERSION")
    return next(filter(None, map(chips.find, [*passed, *([default.value] if default else [])])), None)


def _operator_project(recipe: Recipe, view: View, readme: Readme, chips: ChipTable) -> Recipe:
    if view.mentions(r"npu_op_package\s*\([^)]*\bTYPE\s+(STATIC|SHARED)\b") or view.external_projects:
        recipe = replace(recipe, needs=f"it does not build one .run package, so {NEEDS_COMMANDS}")
    return finish(operators.with_host_facts(recipe, chips), readme, steps.without_program())


def _default_targets(view: View, supported: support.Support) -> tuple[dict[str, str], dict[str, Target]]:
    """The targets of the default scenario, for the first arch that has any."""
    scenario = {supported.scenario_variable: supported.default_scenario or ""} if supported.scenario_variable else {}
    fixed = {**scenario, **view.with_mode((supported.modes or (Mode.NPU,))[0])}
    found = ((defines, view.targets(defines)) for defines in view.each_arch(fixed))
    return next(((defines, targets) for defines, targets in found if targets), (fixed, {}))


def _kind(view: View, has_program: bool, is_library: bool) -> tuple[Kind, Origin]:
    lists = Origin(view.folder / LISTS)
    if view.folder != view.root:
        return Kind.LEAF, Origin(view.root / LISTS, note="the tree's root")
    if origin := view.mentions(_OPERATOR):
        return Kind.OPERATOR, origin
    if operators.has_code(view.folder) and not has_program and not is_library:
        return Kind.OPERATOR, Origin(view.folder / "op_host")
    if any(re.search(_OPERATOR, read_text_or_empty(path / LISTS)) for path in view.external_projects):
        return Kind.OPERATOR, lists
    if not view.uses_asc and not view.is_legacy and (origin := view.mentions(operators.CALLER_LINKS)):
        return Kind.CALLER, origin
    if has_program and not view.is_legacy and (origin := view.mentions(r"\bcust_opapi\b")):
        return Kind.CALLER, origin
    if view.is_legacy:
        return Kind.LEGACY, view.mentions(r"ascendc\.cmake|tikicpulib") or lists
    return (Kind.LIBRARY if is_library else Kind.CMAKE), view.mentions(r"find_package\s*\(\s*ASC") or lists


def _needs(view: View, folder: Path, readme: Readme) -> str:
    if view.folder != view.root and operators.has_code(view.folder):
        return f"it builds an operator with the rules of its tree, so {NEEDS_COMMANDS}"
    if converter := next((it for it in (*readme.commands, *_run_script(folder)) if it.program == "atc"), None):
        return f"it runs atc first ({converter.origin.describe(folder)}), so {NEEDS_COMMANDS}"
    return ""


def _installed_files(view: View, defines: Mapping[str, str]) -> dict[Path, str]:
    """What a leaf installs beside its programs, by its place relative to them."""
    rules = [
        (words, words[words.index("DESTINATION") + 1])
        for words, _ in view.installs(defines)
        if "DESTINATION" in words[:-1]
    ]
    beside = next((destination for words, destination in rules if words[0] == "TARGETS"), None)
    files = {}
    for words, destination in rules:
        place = os.path.relpath("/" + destination, "/" + (beside or destination))
        if words[0] not in ("FILES", "PROGRAMS", "DIRECTORY") or UNKNOWN in place:
            continue
        for name in words[1 : words.index("DESTINATION")]:
            source = Path(os.path.normpath(view.folder / name))
            # With a trailing slash, CMake installs what the folder holds and not the folder.
            target = place if name.endswith("/") else os.path.join(place, source.name)
            if os.path.exists(source):
                files[source] = os.path.normpath(target) if not place.startswith("..") else source.name
    return files


def without_cmake(folder: Path, kind: Kind, why: Origin) -> Recipe:
    """An operator's definition, or a folder that only its own scripts can build."""
    readme = readme_reader.read(folder)
    recipe = Recipe(
        folder,
        folder,
        kind,
        folder,
        archs=tuple(sorted(readme.products)),
        modes=(Mode.NPU,) if readme.products else (),
        needs="" if kind is Kind.OPERATOR else NEEDS_COMMANDS,
        origins={"kind": why},
    )
    return finish(recipe, readme, steps.without_program())


def unrecognised(folder: Path) -> Recipe:
    """For `ascrun init` in a folder that is no known project: one that waits for its commands."""
    return without_cmake(folder, Kind.COMMANDS, Origin())


def operator_definition(file: Path, chips: ChipTable, only: str | None = None, alone: bool = False) -> Recipe:
    """An operator that msopgen generates the project for. `alone` says that the folder has no other."""
    names = (only,) if only else operators.names_in(file)
    recipe = replace(
        without_cmake(file.parent, Kind.OPERATOR, Origin(file)),
        path=file.parent if alone and not only else file,
        definition=file,
        operators=names,
        overlays=operators.overlays_of(file, names),
    )
    if not recipe.overlays:
        return recipe
    recipe = replace(recipe, doubts=(*recipe.doubts, *op_definition.disagreements(recipe)))
    return operators.with_host_facts(recipe, chips)


def alternative(file: Path, overlay: Path, chips: ChipTable, alone: bool) -> Recipe:
    """An overlay that does not bear its operator's name."""
    recipe = replace(operator_definition(file, chips), path=file.parent if alone else overlay, overlays=(overlay,))
    recipe = operators.with_host_facts(replace(recipe, operators=()), chips)
    return replace(recipe, doubts=(*recipe.doubts, *op_definition.disagreements(recipe)))


def part_of_repository(folder: Path, chips: ChipTable) -> Recipe:
    """An operator whose CMake file is no project, and which no tree around it adds."""
    needs = f"its {LISTS} has no project(), and works only inside the repository that it was written for"
    return replace(bare_operator(folder, chips), needs=needs)


def bare_operator(folder: Path, chips: ChipTable) -> Recipe:
    """Only op_host/ and op_kernel/. Its definition is in the host code."""
    recipe = replace(without_cmake(folder, Kind.OPERATOR, Origin(folder / "op_host")), overlays=(folder,))
    return operators.with_host_facts(recipe, chips)


def ready_package(file: Path) -> Recipe:
    return Recipe(file, file.parent, Kind.OPERATOR, file.parent, run=(), origins={"kind": Origin(file)})


def finish(recipe: Recipe, readme: Readme, found: steps.Steps, built_modules: Iterable[str] = ()) -> Recipe:
    """Add what every kind has: commands, the minimum CANN version, data files and Python modules."""
    first, *later = found.rounds
    recipe = replace(recipe, data=first.data, run=first.run, verify=first.verify)
    recipe = replace(recipe, variables=first.variables, later_rounds=tuple(later))
    files = {**_data_files(recipe.folder, found), **recipe.files}
    for script in found.started_by_program:
        if not any(script.is_relative_to(source) for source in files):
            files.update(_beside_and_below(script, recipe.folder))
    minimum = {arch: version for arch, (version, _) in readme.products.items() if version}
    origins = {**recipe.origins, **found.origins}
    if minimum:
        origins["min_cann"] = readme.products[next(iter(minimum))][1]
    paths = [*script_paths(recipe.folder, recipe.steps), *found.started_by_program]
    modules = {name: origin for path in paths for name, origin in scripts.third_party_modules(path).items()}
    inline = (scripts.parse(it[2], recipe.folder / "-c") for it in recipe.steps if it[:2] == ("{python}", "-c"))
    modules.update({name: origin for part in inline for name, origin in scripts.modules_of([part]).items()})
    origins.update({f"module {name}": origin for name, origin in modules.items()})
    unread = [it.problem for path in paths for it in scripts.with_helpers(path) if it.problem]
    needed = {*recipe.modules, *modules, *(["pytest"] if any("pytest" in step for step in recipe.steps) else [])} - set(
        built_modules
    )
    return replace(
        recipe,
        guessed=tuple(found.guessed),
        unrun_checks=tuple(dict.fromkeys(found.unrun_checks)),
        defines=found.defines,
        build_variables=found.build_variables,
        step_folders=found.step_folders,
        folders=tuple(dict.fromkeys(found.folders)),
        min_cann=minimum,
        files=files,
        modules=tuple(sorted(needed)),
        doubts=tuple(dict.fromkeys((*readme.doubts, *recipe.doubts, *found.doubts, *found.unrun_checks, *unread))),
        origins=origins,
    )


def _beside_and_below(script: Path, folder: Path) -> dict[Path, str]:
    """A script that the program starts, where the program will look for it if it runs from the project's folder."""
    if script.parent != folder:
        return {script.parent: script.parent.name}
    return {helper.path: helper.path.name for helper in scripts.with_helpers(script)}


def settings_files(folder: Path, own_sources: Iterable[sources.Source]) -> dict[Path, str]:
    """Such as the ../scripts/acl.json that a program hands to aclInit."""
    named = (_SETTINGS_FILE.fullmatch(text) for source in own_sources for text in source.strings)
    return {folder / match[1]: match[1] for match in named if match and is_file(folder / match[1])}


def _data_files(folder: Path, found: steps.Steps) -> dict[Path, str]:
    """Inputs and golden files that are kept with the sources. With a generator they are leftovers."""
    if any(it.data for it in found.rounds) or found.started_by_program:
        return {}
    golden = [path for path in entries(folder / "output") if re.search(r"(?i)golden|expect", path.name)]
    paths = [*(folder / name for name in ("input", "data") if is_dir(folder / name)), *golden]
    return {path: path.relative_to(folder).as_posix() for path in paths}


def script_paths(folder: Path, commands: Iterable[Argv]) -> list[Path]:
    """The Python files of the project that these commands name."""
    words = (word for command in commands for word in command if word.endswith(".py"))
    return [path for word in words if is_file(path := folder / word.removeprefix("{source}/"))]
