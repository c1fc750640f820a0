"""Whether the sources are still those of a run. Otherwise its results so far would vouch for the new ones."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ascrun.core.files import is_dir, short_digest, shorten, up_to_repository_root
from ascrun.core.recipe import HEADER_SUFFIXES, Recipe
from ascrun.core.source_files import may_be_read, source_files
from ascrun.project import config, reach
from ascrun.suite import git
from ascrun.suite.store import Run


def _files(place: Path) -> list[Path]:
    return list(filter(may_be_read, source_files(place, follow_links=True))) if is_dir(place) else [place]


def baseline(recipes: Iterable[Recipe]) -> dict[str, Any]:
    """Stored with a run, since a deleted file and a changed variable leave no date behind."""
    by_path = {recipe.path: recipe for recipe in recipes}.values()
    names = {name for recipe in by_path for name in recipe.reads_environment}
    return {
        "file_counts": {str(recipe.folder): len(_files(recipe.folder)) for recipe in by_path},
        "variable_digests": {name: short_digest(os.environ.get(name)) for name in sorted(names)},
    }


def since(run: Run, tree: Path, recipes: Sequence[Recipe]) -> str | None:
    """What has changed. git speaks for the files that it tracks, and the time of their last change for the others."""
    now = git.state(tree)
    if any(run.header["facts"].get(key) != now.get(key) for key in ("commit", "edits")):
        return "git has another commit, or other edits"
    lookup, tracked = reach.lookup_among(_files(tree)), git.tracked(tree)
    folders = {recipe.folder for recipe in recipes}
    places = {place for recipe in recipes for place in reach.of_project(recipe, lookup)}
    places.update(top / name for it in recipes for top in up_to_repository_root(it.folder) for name in config.NAMES)
    for file in sorted({file for place in places for file in _files(place)} - tracked):
        is_gone = file.suffix in HEADER_SUFFIXES and not file.exists() and folders.isdisjoint(file.parents)
        with contextlib.suppress(OSError):
            # For a header that is gone from elsewhere, its folder has the date.
            dated = file.parent if is_gone else file
            if dated.stat().st_ctime > run.started:
                return shorten(file)
    for name, before in run.header.get("variable_digests", {}).items():
        if short_digest(os.environ.get(name)) != before:
            return f"the variable {name}"
    counted = run.header.get("file_counts", {})
    shrunk = (Path(name) for name, number in counted.items() if len(_files(Path(name))) < number)
    return next((f"a file in {shorten(folder)} is gone" for folder in shrunk), None)
