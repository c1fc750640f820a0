"""What a project builds, and so owns."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ascrun.core.files import entries, is_dir, read_text_or_empty
from ascrun.core.recipe import Kind, Recipe
from ascrun.project import sources
from ascrun.project.cmake.model import LISTS
from ascrun.project.operators import PRESETS

_BUILD_FILES = (LISTS, ".cmake", ".sh", "setup.py", "Makefile")
_OF_AN_OPERATOR = ("op_host", "op_kernel", "op_graph", "op_api", "framework")


class Extent:
    """Where that is not certain, a file that its build files name counts."""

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
        if self.recipe.kind is Kind.COMMANDS:  # they may build anything
            return True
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
