"""Whether the sources are still those of a run. Otherwise its results so far would vouch for the new ones."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascrun.core.files import is_dir, shorten, up_to_repository_root
from ascrun.core.recipe import Recipe
from ascrun.core.source_files import may_be_read, source_files
from ascrun.project import config, reach
from ascrun.suite import git
from ascrun.suite.store import Run


def _files(place: Path) -> list[Path]:
    return list(filter(may_be_read, source_files(place, follow_links=True))) if is_dir(place) else [place]


def file_counts(recipes: Iterable[Recipe]) -> dict[str, int]:
    """Stored with a run, since a deleted file leaves no date behind."""
    return {str(folder): len(_files(folder)) for folder in {recipe.folder for recipe in recipes}}


def since(run: Run, tree: Path, recipes: Sequence[Recipe]) -> str | None:
    """What has changed. git speaks for the files that it tracks, and the time of their last change for the others."""
    now = git.state(tree)
    if any(run.header["facts"].get(key) != now.get(key) for key in ("commit", "edits")):
        return "git has another commit, or other edits"
    lookup, tracked = reach.lookup_among(_files(tree)), git.tracked(tree)
    places = {place for recipe in recipes for place in reach.of_project(recipe, lookup)}
    places.update(top / name for it in recipes for top in up_to_repository_root(it.folder) for name in config.NAMES)
    for file in sorted({file for place in places for file in _files(place)} - tracked):
        with contextlib.suppress(OSError):
            if file.stat().st_ctime > run.started:
                return shorten(file)
    counted = run.header.get("file_counts", {})
    shrunk = (Path(name) for name, number in counted.items() if len(_files(Path(name))) < number)
    return next((f"a file in {shorten(folder)} is gone" for folder in shrunk), None)
