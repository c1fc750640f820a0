"""Finding the projects at or below a path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ascrun.core.chips import ChipTable
from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import UnreadableFile, entries, is_dir, is_file, read_text_or_empty, real, up_to_repository_root
from ascrun.core.locks import MARKER
from ascrun.core.recipe import SOURCE_SUFFIXES, Kind, Origin, Recipe
from ascrun.project import cce, config, extension, infer, operators, readme, sources
from ascrun.project.cmake.model import LISTS, Reader
from ascrun.project.cmake.view import View

MAX_DEPTH = 40
_NOT_SOURCES = ("node_modules", "__pycache__", "third_party", "CMakeFiles")
_GENERATED = {MARKER, "CMakeCache.txt", "pyvenv.cfg", "conda-meta"}
_ASCEND_BUILD = r"\bASC\b|ascendc|tikicpulib|\bnpu_op_|\bopbuild\b|cust_opapi|nnopbase|ascendcl|acl_rt|bisheng"
_ASCEND_SCRIPT = re.compile(r"(?m)^[^#\n]*\b(bisheng|ccec|atc)\s+-")


@dataclass(eq=False, repr=False)
class Finder:
    """Remembers what it has read, so that the projects of one tree share the work."""

    chips: ChipTable
    configs: config.Configs
    start: Path  # of relative paths
    reader: Reader = field(default_factory=Reader)
    warnings: list[str] = field(default_factory=list)
    _leaves: dict[Path, dict[Path, None]] = field(default_factory=dict)
    _callers: dict[Path, list[Recipe]] = field(default_factory=dict)

    def find(self, given: Path) -> list[Recipe]:
        """The recipes at a path that the user named, each with its config applied."""
        path = _checked(given, self.start)
        if is_file(path) and path.name not in (LISTS, *config.NAMES):
            recipes = [self._of_file(path, given)]
        else:
            folder = path if is_dir(path) else path.parent
            recipes = list(self._walk(folder, 0)) or self._enclosing(folder)
        return [self.complete(recipe) for recipe in recipes]

    def complete(self, recipe: Recipe) -> Recipe:
        recipe = self.configs.apply(recipe)
        if recipe.kind is not Kind.OPERATOR:
            return recipe
        is_project = recipe.definition is None and recipe.path == recipe.folder
        is_own_folder = is_project or recipe.overlays == (recipe.folder,)
        places = [recipe.folder, *recipe.overlays, *[recipe.folder.parent] * is_own_folder]
        callers = {
            caller.path: None
            for place in places
            for caller in self._callers_in(place)
            if operators.calls(caller, recipe.operators or caller.operators)
        }
        return replace(recipe, callers=tuple(callers))

    def _callers_in(self, place: Path) -> list[Recipe]:
        if place not in self._callers:
            found = [recipe for folder in operators.caller_folders(place) for recipe in self._walk(folder, 1)]
            self._callers[place] = [recipe for recipe in found if recipe.kind is Kind.CALLER]
        return self._callers[place]

    def _of_file(self, path: Path, given: Path) -> Recipe:
        if path.suffix.lower() == ".json":
            siblings = operators.definitions(path.parent, [entry.name for entry in entries(path.parent)])
            return infer.operator_definition(path, self.chips, alone=siblings == [path])
        if path.suffix == ".run":
            return infer.ready_package(path)
        if path.suffix not in SOURCE_SUFFIXES:
            raise UsageError(f"{given} is neither a project folder nor a source file", "Name the project's folder.")
        return infer.source_file(path)

    def _enclosing(self, folder: Path) -> list[Recipe]:
        """The project that a folder such as scripts/ or build/ is part of."""
        parents = up_to_repository_root(folder)[1:4]
        owner = next(
            (
                parent
                for parent in parents
                if is_file(parent / LISTS) or operators.wrapped_root(parent) or self.configs.defines_project(parent)
            ),
            None,
        )
        owner = owner or next((parent for parent in parents if self._overlays(parent, folder)), None)
        found = self._projects_at(owner, [path.name for path in entries(owner)], named=False) if owner else []
        return found if [recipe.folder for recipe in found] == [owner] else []

    @staticmethod
    def _overlays(parent: Path, folder: Path) -> bool:
        files = operators.definitions(parent, [path.name for path in entries(parent)])
        overlays = [path for file in files for path in operators.overlays_of(file, operators.names_in(file))]
        return any(folder.is_relative_to(path) for path in overlays)

    def _walk(self, folder: Path, depth: int) -> Iterator[Recipe]:
        try:
            with os.scandir(folder) as listing:
                found = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
            names = [name for name, _ in found]
            if _GENERATED & set(names) and LISTS not in names:
                return
            recipes = self._projects_at(folder, names, named=depth == 0)
        except (OSError, UnreadableFile) as error:
            reason = error.message if isinstance(error, UnreadableFile) else f"cannot read {folder}: {error.strerror}"
            if depth == 0:
                raise UsageError(reason) from None
            self.warnings.append(f"passed over: {reason}")
            return
        yield from recipes
        # An operator's callers lie beside its sources. Any other project owns what is below it.
        if recipes and (LISTS in names or recipes[0].kind is not Kind.OPERATOR):
            return
        if depth >= MAX_DEPTH:
            self.warnings.append(f"passed over: {folder} lies more than {MAX_DEPTH} folders deep")
            return
        # Links to folders are not followed: they lead to loops, and to projects listed twice.
        children = [
            folder / name for name, is_folder in found if is_folder and name[0] != "." and name not in _NOT_SOURCES
        ]
        below = [
            recipe
            for child in children
            if not (recipes and operators.has_code(child))
            for recipe in self._walk(child, depth + 1)
        ]
        yield from below or ([] if recipes else _script_only(folder, names))

    def _projects_at(self, folder: Path, names: list[str], named: bool) -> list[Recipe]:
        stated = self.configs.stated_kind(folder)
        if stated is Kind.COMMANDS:
            return [infer.without_cmake(folder, stated, Origin(note="ascrun.toml"))]
        if stated is Kind.SOURCE:
            return [infer.source_file(self.configs.stated_sources(folder)[0])]
        if files := operators.definitions(folder, names):
            return [infer.operator_definition(file, self.chips, alone=len(files) == 1) for file in files]
        if built_by_python := extension.recipe(folder, names, self.reader, self.chips):
            return [built_by_python]
        if LISTS in names:
            return self._cmake_projects(folder, named or stated is not None)
        if operators.has_code(folder):
            return [infer.bare_operator(folder, self.chips)]
        if "src" in names and (root := operators.wrapped_root(folder)):
            return self._cmake_projects(root, named or stated is not None)
        files = [folder / name for name in names if name.endswith((".asc", ".cpp", ".cce"))]
        return [infer.source_file(file) for file in files if sources.read(file).is_program]

    def _cmake_projects(self, folder: Path, named: bool) -> list[Recipe]:
        root = self._root_of(folder)
        if root is None:
            return []
        whole = self._view(root, root)
        if launch := cce.recipe(whole, self.chips):
            return [launch]
        if not named and not whole.mentions(_ASCEND_BUILD) and not _drives_ascend_build(whole):
            return []
        leaves = self._leaves_of(root)
        if not leaves:
            return [infer.cmake_project(whole, self.chips)]
        chosen = [folder] if folder in leaves else [leaf for leaf in leaves if leaf.is_relative_to(folder)]
        return [infer.cmake_project(self._view(root, leaf), self.chips) for leaf in chosen]

    def _view(self, root: Path, folder: Path) -> View:
        return View(self.reader, root, folder, self.chips.archs)

    def _root_of(self, folder: Path) -> Path | None:
        """The folder to configure: this one if it stands alone, else the nearest tree that adds it."""
        own = self._view(folder, folder)
        is_project = any(call.name == "project" for call in self.reader.calls(folder / LISTS))
        if is_project and (own.mentions(r"(?i)find_package\s*\(\s*ASC\b") or own.is_legacy):
            return folder
        for parent in up_to_repository_root(folder)[1:]:
            if is_file(parent / LISTS) and any(call.name == "project" for call in self.reader.calls(parent / LISTS)):
                trees = (self.reader.tree(parent, defines) for defines in self._view(parent, parent).each_arch({}))
                if any(folder in tree for tree in trees):
                    return self._root_of(parent)
        return folder if is_project or own.targets({}) else None

    def _leaves_of(self, root: Path) -> dict[Path, None]:
        """The folders that define programs, if there are several and the root is not one of them."""
        if root not in self._leaves:
            trees = [self.reader.tree(root, defines) for defines in self._view(root, root).each_arch({})]
            folders = {
                path
                for tree in trees
                for path, facts in tree.items()
                if any(target.executable for target in facts.targets.values())
            }
            self._leaves[root] = dict.fromkeys(sorted(folders) if len(folders) > 1 and root not in folders else ())
        return self._leaves[root]


def _drives_ascend_build(view: View) -> bool:
    return any(re.search(_ASCEND_BUILD, read_text_or_empty(path / LISTS)) for path in view.external_projects)


def _checked(given: Path, start: Path) -> Path:
    path = Path(os.path.abspath(given.expanduser() if str(given).startswith("~/") else start / given))
    try:
        path.stat()
    except FileNotFoundError:
        neighbours = [entry.name for entry in entries(path.parent) if not entry.name.startswith(".")]
        raise UsageError(f"{given} does not exist", suggest(path.name, neighbours)) from None
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {given}: {getattr(error, 'strerror', error)}") from None
    return real(path) if is_dir(path) else real(path.parent) / path.name


def _script_only(folder: Path, names: list[str]) -> list[Recipe]:
    """A sample that is built and run by scripts alone, so that it is listed and not silently missed."""
    for name in names:
        if name.endswith(".sh") and _ASCEND_SCRIPT.search(read_text_or_empty(folder / name)):
            return [infer.without_cmake(folder, Kind.COMMANDS, Origin(folder / name))]
    if any(name.endswith(".py") for name in names) and (products := readme.read(folder).products):
        return [infer.without_cmake(folder, Kind.COMMANDS, next(iter(products.values()))[1])]
    return []
