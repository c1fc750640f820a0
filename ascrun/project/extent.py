"""What a project builds, and so owns."""

from __future__ import annotations

import os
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

    def __init__(
        self,
        recipe: Recipe,
        build_files: Iterable[Path] = (),
        folders: Iterable[Path] = (),
        external: Sequence[Path] = (),
    ) -> None:
        """`folders` are those of its CMake tree, and `external` the projects that it builds whole."""
        self.recipe = recipe
        self._tree = {*folders, *external}
        self._build_files = list(build_files)
        self._compiled = [*recipe.sources, *(path for paths in recipe.target_sources.values() for path in paths)]
        tops = recipe.overlays or [recipe.folder] * (recipe.kind is Kind.OPERATOR)
        self._whole = [top / name for top in tops for name in _OF_AN_OPERATOR] + list(external)
        # Such a project gathers the operators in its subfolders, often in ways that cannot be read.
        self._gathers = bool(tops) and not recipe.overlays and not is_dir(recipe.folder / "op_kernel")

    @property
    def owns_all_below(self) -> bool:
        """The commands of a config may build anything."""
        return self.recipe.kind is Kind.COMMANDS

    def is_made_of(self, folder: Path, names: Sequence[str]) -> bool:
        """Whether the folder itself is a part of it, whatever lies further down."""
        is_gathered = self._gathers and "op_kernel" in names and PRESETS not in names
        is_listed = folder in self._tree or folder in self.recipe.overlays
        return is_gathered or is_listed or (LISTS not in names and self.holds(folder))

    def holds(self, folder: Path) -> bool:
        """Whether it lies within an operator's own folders, or an external project."""
        if self._gathers and not set(_OF_AN_OPERATOR).isdisjoint(folder.parts[len(self.recipe.folder.parts) :]):
            return True
        return any(folder.parts[: len(top.parts)] == top.parts for top in self._whole)

    @cached_property
    def folders(self) -> set[Path]:
        return {self.recipe.folder, *(Path(os.path.normpath(path.parent)) for path in self._compiled)}

    def has(self, file: Path) -> bool:
        if file.parent in self.folders or self.holds(file.parent):
            return True
        folder = file.parent.name
        forms = (f"{folder}/{file.name}", f"{folder}/*", f"}}/{file.name}")
        return any(form in self._text for form in forms) or file in self._included or file.name in self._included

    @cached_property
    def _text(self) -> str:
        own = (path for path in entries(self.recipe.folder) if path.name.endswith(_BUILD_FILES))
        return "\n".join(map(read_text_or_empty, dict.fromkeys((*self._build_files, *own))))

    @cached_property
    def _included(self) -> set[Path | str]:
        """Also by name, for those that an include folder leads to."""
        code = sources.with_headers(self._compiled)
        return {*(it.path for it in code), *(os.path.basename(name) for it in code for name in it.includes)}
