"""Finding the projects at or below a path."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ascrun.core.chips import ChipTable
from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import (
    UnreadableFile,
    entries,
    is_dir,
    is_file,
    read_text_or_empty,
    real,
    shorten,
    up_to_repository_root,
)
from ascrun.core.locks import MARKER
from ascrun.core.recipe import SOURCE_SUFFIXES, Kind, Origin, Recipe
from ascrun.project import cce, config, extension, infer, leftovers, operators, readme, sources
from ascrun.project.cmake.model import LISTS, Reader, Target
from ascrun.project.cmake_trees import Trees, project_folder, wrapped_root
from ascrun.project.leftovers import Built

MAX_DEPTH = 40
_NOT_SOURCES = ("node_modules", "__pycache__", "third_party", "CMakeFiles", "build_out", "_CPack_Packages")
_GENERATED = {MARKER, "CMakeCache.txt", "pyvenv.cfg", "conda-meta"}
_PROGRAM_SUFFIXES = (".asc", ".cpp", ".cc", ".cce")
_NOTHING_TO_RUN = "its CMake project builds no kernel and no program for Ascend"
_ASCEND_SCRIPT = re.compile(r"(?m)^[^#\n]*\b(bisheng|ccec|atc)\s+-(?!-?(v|h))")


@dataclass(eq=False, repr=False)
class _Search:
    """What one walk has met."""

    files: dict[Path, list[str]] = field(default_factory=dict)
    projects: list[Built] = field(default_factory=list)
    refused: dict[Path, str] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Finder:
    """Remembers what it has read, so that the projects of one tree share the work."""

    chips: ChipTable
    configs: config.Configs
    start: Path  # of relative paths
    reader: Reader = field(default_factory=Reader)
    warnings: list[str] = field(default_factory=list)
    _searches: list[_Search] = field(default_factory=list)
    _inferred: dict[tuple[Path, Path], Recipe] = field(default_factory=dict)
    _callers: dict[Path, list[Recipe]] = field(default_factory=dict)

    @cached_property
    def _trees(self) -> Trees:
        return Trees(self.reader, self.chips.archs)

    def find(self, given: Path) -> list[Recipe]:
        """The recipes at a path that the user named, each with its config applied."""
        path = _checked(given, self.start)
        if is_file(path) and path.name not in (LISTS, *config.NAMES):
            recipes = self._of_file(path, given)
        else:
            folder = path if is_dir(path) else path.parent
            search = _Search()
            recipes = list(self._walk(folder, 0, search))
            self._searches += [search]
            recipes = recipes or self._enclosing(folder)
            if recipes and not search.projects:
                self._searches.pop()
        return [self.complete(recipe) for recipe in {recipe.path: recipe for recipe in recipes}.values()]

    def left_out(self) -> Iterator[str]:
        """A line for each folder of the searches so far that looks like a part of the job, and is in no case."""
        for search in self._searches:
            for folder, reason in leftovers.reasons(search.files, search.projects, search.refused):
                yield f"passed over {shorten(folder, self.start)}: {reason}"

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
            folders = operators.caller_folders(place)
            found = [it for folder in folders for it in self._projects_at(folder, _names_in(folder), _Search())]
            self._callers[place] = [recipe for recipe in found if recipe.kind is Kind.CALLER]
        return self._callers[place]

    def _of_file(self, path: Path, given: Path) -> list[Recipe]:
        if path.suffix.lower() == ".json":
            return self._of_definition(path, alone=operators.definitions(path.parent, _names_in(path.parent)) == [path])
        if path.suffix == ".run":
            return [infer.ready_package(path)]
        if path.suffix not in SOURCE_SUFFIXES:
            raise UsageError(f"{given} is neither a project folder nor a source file", "Name the project's folder.")
        source = sources.read(path)
        is_host_code = source.calls_operator and not source.is_program and path.suffix != ".asc"
        caller = infer.bare_caller(path, alone=False) if is_host_code else None
        return [caller if caller and caller.operators else infer.source_file(path)]

    def _of_definition(self, file: Path, alone: bool) -> list[Recipe]:
        recipe = infer.operator_definition(file, self.chips, alone=alone)
        others = [] if recipe.overlays else operators.alternatives_of(file, recipe.operators)
        return [infer.alternative(file, it, self.chips, alone and len(others) == 1) for it in others] or [recipe]

    def _as_overlay(self, folder: Path) -> list[Recipe]:
        files = operators.definitions(folder.parent, _names_in(folder.parent))
        recipes = (it for file in files for it in self._of_definition(file, alone=len(files) == 1))
        return [recipe for recipe in recipes if folder in recipe.overlays]

    def _enclosing(self, folder: Path) -> list[Recipe]:
        """The project that a folder such as scripts/ or build/ is part of."""
        parents = up_to_repository_root(folder)[1:4]
        owners = (it for it in parents if is_file(it / LISTS) or wrapped_root(it) or self.configs.defines_project(it))
        owner = next(owners, None)
        if owner is None or (operators.has_code(owner) and not self._trees.is_project(owner)):
            owner = next(filter(operators.has_code, parents), owner)
        found = self._projects_at(owner, _names_in(owner), _Search()) if owner else []
        return found if len(found) == 1 and owner in (found[0].folder, *found[0].overlays) else []

    def _walk(self, folder: Path, depth: int, search: _Search, around: Sequence[Built] = ()) -> Iterator[Recipe]:
        """`around` are the projects above the folder. Each owns only what it builds."""
        try:
            with os.scandir(folder) as listing:
                found = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
            names = [name for name, _ in found]
            if _GENERATED & set(names) and LISTS not in names:
                return
            is_part = any(it.is_made_of(folder, names) for it in around)
            recipes = [] if is_part else self._projects_at(folder, names, search, around)
            own = [self._built_by(recipe) for recipe in recipes]
        except (OSError, UnreadableFile) as error:
            reason = error.message if isinstance(error, UnreadableFile) else f"cannot read {folder}: {error.strerror}"
            if depth == 0:
                raise UsageError(reason) from None
            self.warnings.append(f"passed over: {reason}")
            return
        search.files[folder] = names
        # Links to folders are not followed: they lead to loops, and to projects listed twice.
        children = [
            folder / name for name, is_folder in found if is_folder and name[0] != "." and name not in _NOT_SOURCES
        ]
        if self.configs.stated_kind(folder) is Kind.COMMANDS:  # they may build anything
            children = []
        elif children and depth >= MAX_DEPTH:
            self.warnings.append(f"passed over: {folder} lies more than {MAX_DEPTH} folders deep")
            children = []
        outer = [*own, *around]
        below = [
            recipe
            for child in children
            if not any(it.holds(child) for it in outer)
            for recipe in self._walk(child, depth + 1, search, outer)
        ]
        if below and len(own) == 1 and self._is_infrastructure(recipes[0]):
            search.refused[folder] = _NOTHING_TO_RUN
            recipes, own = [], []
        elif not below and not outer and (recipes := self._last_resort(folder, names)):
            search.refused.pop(folder, None)
            own = [Built(recipe) for recipe in recipes]
        search.projects += own
        yield from (*recipes, *below)

    def _is_infrastructure(self, recipe: Recipe) -> bool:
        """Whether a CMake project among others builds no kernel and no program for Ascend, as one for packaging."""
        if recipe.kind not in (Kind.CMAKE, Kind.LEGACY) or self.configs.defines_project(recipe.folder):
            return False
        trees = self._trees.variants(recipe.root)
        targets = {it.name: it for tree in trees for facts in tree.values() for it in facts.targets.values()}
        return not any(map(_is_for_npu, targets.values()))

    def _last_resort(self, folder: Path, names: list[str]) -> list[Recipe]:
        """For a folder with no project in it or below it."""
        if LISTS in names and self.configs.own(folder) and (root := self._trees.root_of(folder)):
            return [self._cmake_project(root, folder)]
        return _script_only(folder, names)

    def _built_by(self, recipe: Recipe) -> Built:
        if recipe.definition or not is_file(recipe.root / LISTS) or recipe.sources:
            return Built(recipe)
        trees, view = self._trees.variants(recipe.root), self._trees.view(recipe.root)
        folders = {*(folder for tree in trees for folder in tree), *view.external_projects}
        own = (facts for tree in trees for folder, facts in tree.items() if folder.is_relative_to(recipe.folder))
        return Built(recipe, (file for facts in own for file in facts.files), folders)

    def _projects_at(
        self, folder: Path, names: list[str], search: _Search, around: Sequence[Built] = ()
    ) -> list[Recipe]:
        stated = self.configs.stated_kind(folder)
        if stated is Kind.COMMANDS:
            return [infer.without_cmake(folder, stated, Origin(note="ascrun.toml"))]
        if stated is Kind.SOURCE:
            return [infer.source_file(self.configs.stated_sources(folder)[0])]
        if files := operators.definitions(folder, names):
            return [recipe for file in files for recipe in self._of_definition(file, alone=len(files) == 1)]
        if built_by_python := extension.recipe(folder, names, self.reader, self.chips):
            return [built_by_python]
        if "op_host" in names and (found := self._operator_without_project(folder)):
            return found
        if LISTS in names:
            if around and not stated and not self._trees.stands_alone(folder):
                return []
            found = self._cmake_projects(folder, stated is not None, search)
            is_inner = around and not stated and len(found) == 1
            if is_inner and (
                why := _NOTHING_TO_RUN if self._is_infrastructure(found[0]) else _against_inner(found[0], around)
            ):
                search.refused[folder] = why
                return []
            return found
        if ("src" in names or "run.sh" in names) and (root := wrapped_root(folder)):
            return self._cmake_projects(root, stated is not None, search)
        return _programs(folder, names, around)

    def _operator_without_project(self, folder: Path) -> list[Recipe]:
        if not operators.has_code(folder) or self._trees.is_project(folder):
            return []
        if overlays := self._as_overlay(folder):
            return overlays
        if not is_file(folder / LISTS):
            recipe = infer.bare_operator(folder, self.chips)
        elif self._trees.root_of(folder) in (None, folder):
            recipe = infer.part_of_repository(folder, self.chips)
        else:
            return []
        return [recipe] if recipe.operators else []

    def _cmake_projects(self, folder: Path, is_stated: bool, search: _Search) -> list[Recipe]:
        root = self._trees.root_of(folder)
        if root is None:
            return []
        whole = self._trees.view(root)
        if launch := cce.recipe(whole, self.chips):
            return [launch]
        if not is_stated and not self._trees.has_ascend_code(whole):
            if folder == root and not search.files:
                search.refused[project_folder(root)] = "its CMake project has no Ascend code"
            return []
        leaves = self._trees.leaves_of(root)
        if not leaves:
            return [self._cmake_project(root, root)]
        chosen = [folder] if folder in leaves else [leaf for leaf in leaves if leaf.is_relative_to(folder)]
        return [self._cmake_project(root, leaf) for leaf in chosen]

    def _cmake_project(self, root: Path, folder: Path) -> Recipe:
        if (root, folder) not in self._inferred:
            self._inferred[root, folder] = infer.cmake_project(self._trees.view(root, folder), self.chips)
        return self._inferred[root, folder]


def _is_for_npu(target: Target) -> bool:
    """In doubt a program is."""
    if any(path.suffix in (".asc", ".cce") for path in target.sources) or (target.executable and not target.sources):
        return True
    code = map(sources.read, target.sources)
    return any(it.has_kernel or (target.executable and it.is_for_ascend) for it in code)


def _against_inner(recipe: Recipe, around: Sequence[Built]) -> str:
    """Why a CMake project inside another is no case of its own."""
    if recipe.kind is Kind.OPERATOR:
        return (
            ""
            if any(it.has_kernel for it in operators.code_in([recipe.folder]))
            else "it is an operator with no kernel"
        )
    mains = {real(path).parent for name in recipe.executables for path in recipe.target_sources.get(name, ())}
    has_own_code = any(
        it.is_relative_to(recipe.folder) and not any(it in outer.folders for outer in around) for it in mains
    )
    is_wrapped = recipe.folder != recipe.root
    return (
        ""
        if has_own_code or not mains or is_wrapped
        else f"it is another build of the sources of {around[0].recipe.folder.name}"
    )


def _names_in(folder: Path) -> list[str]:
    return [path.name for path in entries(folder)]


def _programs(folder: Path, names: list[str], around: Sequence[Built]) -> list[Recipe]:
    """Those that have no CMake file."""
    if any(folder in it.folders for it in around):
        return []
    found = [it for name in names if name.endswith(_PROGRAM_SUFFIXES) and (it := sources.read(folder / name)).has_main]
    mains = [it for it in found if not any(project.has(it.path) for project in around)]
    return [
        infer.source_file(it.path) if it.is_program else infer.bare_caller(it.path, alone=len(found) == 1)
        for it in mains
        if it.is_program or it.calls_operator
    ]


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
