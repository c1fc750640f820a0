"""Reading ascrun.toml, and laying it over an inferred recipe."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.files import is_file, parse_toml, read_text, up_to_repository_root
from ascrun.core.recipe import Kind, Origin, Recipe
from ascrun.project import infer, schema, scripts
from ascrun.project.values import Invalid, arch

NAMES = ("ascrun.toml", ".ascrun.toml")
MAX_BYTES = 1 << 20


class Config(NamedTuple):
    file: Path
    values: dict[str, Any]
    text: str = ""

    def origin(self, *key: str) -> Origin:
        return Origin(self.file, _line_of(self.text, key))

    def invalid(self, problem: str, *key: str, hint: str = "") -> UsageError:
        line = _line_of(self.text, key)
        dotted = ".".join(key).replace(".[", "[")
        return UsageError(f"{self.file}{f':{line}' if line else ''}: {dotted}: {problem}", hint)


def _line_of(text: str, key: tuple[str, ...]) -> int:
    position, found = 0, False
    for part in key:
        if match := re.compile(rf"(?im)^[^#\n]*?(?<![\w-]){re.escape(part)}[\"']?[ \t]*[=\].]").search(text, position):
            position, found = match.start(), True
    return text.count("\n", 0, position) + 1 if found else 0


def parse(text: str, file: Path) -> Config:
    try:
        document = parse_toml(text)
    except RecursionError:
        raise UsageError(f"{file}: values are nested too deeply") from None
    except ValueError as error:
        hint = "Chinese text needs plain ASCII quotes and commas around it." if re.search("[“”‘’，＝]", text) else ""
        raise UsageError(f"{file}: {error}", hint) from None
    unchecked = Config(file, {}, text)
    stated = document.get("version", schema.VERSION)
    if isinstance(stated, int) and stated > schema.VERSION:
        raise unchecked.invalid(f"format {stated} is newer than this ascrun reads", "version", hint="Upgrade ascrun.")
    try:
        return Config(file, schema.checked(document), text)
    except Invalid as error:
        raise unchecked.invalid(error.problem, *error.key, hint=error.hint) from None


@dataclass(eq=False, repr=False)
class Configs:
    """Reads each folder's config once."""

    _by_folder: dict[Path, Config | None] = field(default_factory=dict)

    def own(self, folder: Path) -> Config | None:
        if folder not in self._by_folder:
            files = [folder / name for name in NAMES if os.path.lexists(folder / name)]
            if len(files) > 1:
                raise UsageError(f"{folder} has both {NAMES[0]} and {NAMES[1]}", "Keep one of them.")
            self._by_folder[folder] = parse(read_text(files[0], MAX_BYTES), files[0]) if files else None
        return self._by_folder[folder]

    def chain(self, folder: Path) -> list[Config]:
        """The configs that apply to a folder, the nearest first."""
        return [config for parent in up_to_repository_root(folder) if (config := self.own(parent))]

    def stated_kind(self, folder: Path) -> Kind | None:
        config = self.own(folder)
        values = config.values if config else {}
        project = values.get("project", {})
        if "kind" in project:
            return Kind(project["kind"])
        if project.get("sources"):
            return Kind.SOURCE
        commands = values.get("commands", {})
        if commands.get("build"):
            return Kind.COMMANDS
        needs_no_build = commands.get("run") and "{program}" not in " ".join(commands["run"])
        return Kind.COMMANDS if needs_no_build and not is_file(folder / "CMakeLists.txt") else None

    def defines_project(self, folder: Path) -> bool:
        return self.stated_kind(folder) is not None

    def stated_sources(self, folder: Path) -> list[Path]:
        config = self.own(folder)
        assert config is not None
        files = [_path(folder, name) for name in config.values.get("project", {}).get("sources", ())]
        missing = [file for file in files if not is_file(file)]
        if missing or not files:
            raise config.invalid(f"{missing[0]} does not exist" if missing else "missing", "project", "sources")
        return files

    def apply(self, recipe: Recipe) -> Recipe:
        """Only a project's own config describes the project. Those above it give options."""
        config = self.own(recipe.folder)
        if config is None:
            return recipe
        recipe = replace(recipe, by_mode={mode: self.apply(own) for mode, own in recipe.by_mode.items()})
        stated = {**_project(config, recipe), **_scenarios(config, recipe), **config.values.get("commands", {})}
        if "commands" in config.values and "modules" not in stated:
            # The rest of the inferred modules serve the build, or a script that the program starts.
            kept = set(recipe.modules) - _modules_of_commands(recipe)
            built = {*recipe.library_places, *(_modules_of_commands(recipe) - set(recipe.modules))}
            stated["modules"] = tuple(sorted(kept | (_modules_of_commands(replace(recipe, **stated)) - built)))
        if stated.get("build") or (stated.get("run") and recipe.kind is Kind.COMMANDS):
            stated["needs"] = ""
        origins = {
            key: config.origin(table, key) for table in ("project", "commands") for key in config.values.get(table, {})
        }
        if "scenarios" in config.values:
            origins["scenarios"] = config.origin("scenarios")
        settled = {f"commands.{key}" for key in config.values.get("commands", {})}
        settled |= {"scenarios.values"} if "scenarios" in stated else set()
        settled |= {"matrix.defines"} if "defines" in config.values.get("matrix", {}) else set()
        settled |= {"[commands]"} if {"data", "run", "verify"} & stated.keys() else set()
        recipe = recipe.settled_by(settled)
        doubts = recipe.doubts
        if recipe.kind is Kind.EXTENSION and "run" in stated:
            # Its tests are all the checks that it has, and one command is one of them, unless it is told the scenario.
            is_part = recipe.later_rounds and not any("{scenario}" in word for word in stated["run"])
            gap = f"commands.run takes the place of {len(recipe.rounds)} tests; if it has them all, set commands.verify"
            stated["unrun_checks"] = (gap,) if is_part else ()
        if "verify" in stated:
            of_values = tuple(it for it in recipe.unrun_checks if re.search(r"give (defines|env)\.", it))
            stated.update(guessed=(), unrun_checks=of_values)
        replacing = {"run"} if recipe.kind is Kind.EXTENSION else {"data", "run", "verify"}
        if recipe.later_rounds and stated.keys() & replacing:
            stated["later_rounds"] = ()
            doubts += (f"the project starts its program {len(recipe.rounds)} times, and the config's commands once",)
        return replace(recipe, **stated, doubts=doubts, origins={**recipe.origins, **origins})


def _modules_of_commands(recipe: Recipe) -> set[str]:
    paths = infer.script_paths(recipe.folder, recipe.steps)
    return {name for path in paths for name in scripts.third_party_modules(path)}


def _path(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(name)))


def _project(config: Config, recipe: Recipe) -> dict[str, Any]:
    stated = dict(config.values.get("project", {}))
    if "kind" in stated:
        stated["kind"] = Kind(stated["kind"])
    if "root" in stated:
        stated["root"] = _path(recipe.folder, stated["root"])
    for key in {"sources", "include_dirs"} & stated.keys():
        stated[key] = tuple(_path(recipe.folder, name) for name in stated[key])
    if recipe.kind is Kind.SOURCE and recipe.path not in stated.get("sources", [recipe.path]):
        del stated["sources"]  # the user named another file of this folder
        stated.pop("executables", None)
    if "min_cann" in stated:
        stated["min_cann"] = {arch(key): version for key, version in stated["min_cann"].items()}
    if "files" in stated:
        files = {}
        for source, place in stated["files"].items():
            place = os.path.basename(source.rstrip("/")) if source == place and _escapes(place) else place
            if _escapes(place):
                raise config.invalid(f"{place} lies outside the run folder", "project", "files")
            files[_path(recipe.folder, source)] = os.path.normpath(place)
        stated["files"] = files
    return stated


def _escapes(place: str) -> bool:
    return os.path.isabs(place) or os.path.normpath(place).split("/")[0] == ".."


def _scenarios(config: Config, recipe: Recipe) -> dict[str, Any]:
    given = config.values.get("scenarios", {})
    names = {
        "variable": "scenario_variable",
        "values": "scenarios",
        "default": "default_scenario",
        "archs": "scenario_archs",
        "modes": "scenario_modes",
    }
    stated = {names[key]: value for key, value in given.items()}
    values = given.get("values", recipe.scenarios)
    for key in ("default", "archs", "modes"):
        for scenario in ([given[key]] if key == "default" else given[key]) if key in given else ():
            if scenario not in values:
                raise config.invalid(f"{scenario} is not one of the scenarios ({', '.join(values)})", "scenarios", key)
    if "values" in given and "default" not in given and recipe.default_scenario not in values:
        stated["default_scenario"] = next(iter(values), None)
    return stated
