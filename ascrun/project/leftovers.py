"""What a search met that looks like part of the job and is in no case, with the reason."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ascrun.core.files import MAX_SOURCE_BYTES, entries, is_dir, read_text_or_empty
from ascrun.core.recipe import SOURCE_SUFFIXES, Kind, Recipe
from ascrun.project import sources
from ascrun.project.cmake.model import LISTS
from ascrun.project.operators import PRESETS

_BUILD_FILES = (LISTS, ".cmake", ".sh", "setup.py", "Makefile")
_OF_AN_OPERATOR = ("op_host", "op_kernel", "op_graph", "op_api", "framework")


class Built:
    """The files that a project builds. Where that is not certain, a file that its build files name counts."""

    def __init__(self, recipe: Recipe, build_files: Iterable[Path] = (), folders: Iterable[Path] = ()) -> None:
        """`folders` are those of its CMake tree."""
        self.recipe = recipe
        self._tree = set(folders)
        self._build_files = list(build_files)
        self._compiled = [*recipe.sources, *(path for paths in recipe.target_sources.values() for path in paths)]
        tops = recipe.overlays or [recipe.folder] * (recipe.kind is Kind.OPERATOR)
        self._whole = [top / name for top in tops for name in _OF_AN_OPERATOR]
        # Such a project gathers the operators in its subfolders, often in ways that cannot be read.
        self._gathers = bool(tops) and not recipe.overlays and not is_dir(recipe.folder / "op_kernel")

    def is_made_of(self, folder: Path, names: Sequence[str]) -> bool:
        """Whether the folder itself is a part of it, whatever lies further down."""
        is_gathered = self._gathers and "op_kernel" in names and PRESETS not in names
        return is_gathered or folder in self._tree or folder in self.recipe.overlays

    def holds(self, folder: Path) -> bool:
        """Whether all that is in it and below it is the project's."""
        return folder in self._whole or (self._gathers and folder.name in _OF_AN_OPERATOR)

    @cached_property
    def folders(self) -> set[Path]:
        return {self.recipe.folder, *(Path(os.path.normpath(path.parent)) for path in self._compiled)}

    def has(self, file: Path) -> bool:
        if file.parent in self.folders:
            return True
        return (
            re.search(rf"(?<![\w.-])({re.escape(file.name)}|{re.escape(file.parent.name)}/\*)", self._text) is not None
        )

    @cached_property
    def _text(self) -> str:
        own = (path for path in entries(self.recipe.folder) if path.name.endswith(_BUILD_FILES))
        texts = map(read_text_or_empty, dict.fromkeys((*self._build_files, *own)))
        return "\n".join((*texts, *(name for it in sources.with_headers(self._compiled) for name in it.includes)))


def reasons(
    met: Mapping[Path, Sequence[str]], projects: Sequence[Built], known: Mapping[Path, str]
) -> Iterator[tuple[Path, str]]:
    """`met` has the file names of each folder, and `known` what was already found to speak against some."""
    compiled = {folder for project in projects for folder in project.folders}
    by_folder = {project.recipe.folder: project for project in projects}
    for folder, names in met.items():
        around = [by_folder[parent] for parent in folder.parents if parent in by_folder]
        if folder in known:
            yield folder, known[folder]
        elif folder not in compiled and (code := _code_in(folder, names, around)):
            yield folder, f"{code}, and {_lack(folder, names, around)}"
        if notebooks := [name for name in names if name.endswith(".ipynb") and _has_kernel(folder / name)]:
            yield folder, f"notebooks are not run: {', '.join(notebooks)}"
        if tests := [name for name in names if name.endswith(".json") and _is_msopst_case(folder / name)]:
            yield folder, f"test cases for msopst are not run: {', '.join(tests)}"


def _code_in(folder: Path, names: Sequence[str], around: Sequence[Built]) -> str:
    for file in (folder / name for name in names if name.endswith(SOURCE_SUFFIXES)):
        source = sources.read(file)
        what = "has a kernel" if source.has_kernel else "calls an operator" if source.calls_operator else ""
        if what and not any(project.has(file) for project in around):
            return f"{file.name} {what}"
    mains = (name for name in names if name.endswith(SOURCE_SUFFIXES) and LISTS in names)
    return next(
        (
            f"{it} is a program"
            for it in mains
            if (source := sources.read(folder / it)).has_main and source.is_for_ascend
        ),
        "",
    )


def _lack(folder: Path, names: Sequence[str], around: Sequence[Built]) -> str:
    if LISTS in names:
        return f"its {LISTS} is a part of a larger tree, which does not build it as a program by default"
    if around:
        return f"the project in {around[0].recipe.folder.name} does not build it"
    if "run.sh" in names and re.search(r"(?m)^\s*cmake\b", read_text_or_empty(folder / "run.sh")):
        return f"the {LISTS} that run.sh needs is missing"
    return "nothing that ascrun knows builds it; [commands] in an ascrun.toml there would"


def _has_kernel(notebook: Path) -> bool:
    return (
        re.search(r"__aicore__|__global__|msopgen|bisheng|aclnn", read_text_or_empty(notebook, MAX_SOURCE_BYTES))
        is not None
    )


def _is_msopst_case(file: Path) -> bool:
    text = read_text_or_empty(file)
    return '"case_name"' in text and '"input_desc"' in text
