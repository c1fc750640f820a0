"""The places outside a project that its files lead to. In doubt a place counts."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ascrun.core.files import MAX_SOURCE_BYTES, is_dir, is_file, read_text_or_empty, real
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES, Recipe
from ascrun.core.source_files import source_files
from ascrun.project import sources

_CODE = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)
_CMAKE = ("CMakeLists.txt", ".cmake")
_SCRIPTS = (".py", ".sh", ".cmake", "Makefile", ".mk")
_TEXTS = (*_CODE, *_CMAKE, *_SCRIPTS, ".txt", ".toml", ".json", ".in")
_UPWARDS = re.compile(r"(?<![\w.])(?<!\.\./)\.\.(?:/[\w./+-]*|(?![\w.]))")
_JOINED = re.compile(r"""["']\s*[,/]\s*["']""")  # between the parts of os.path.join("..", "common")

# The files of a repository whose paths end as an #include says.
Lookup = Callable[[str], Iterable[Path]]


def lookup_among(files: Iterable[Path]) -> Lookup:
    by_name = defaultdict(list)
    for file in files:
        by_name[file.name].append(file)
    return lambda name: (it for it in by_name.get(os.path.basename(name), ()) if str(it).endswith(_tail(name)))


def _tail(name: str) -> str:
    return "/" + os.path.normpath(name).rpartition("../")[2]


def of_project(recipe: Recipe, lookup: Lookup) -> set[Path]:
    """The project's folder and all that it leads to, through any number of files."""
    compiled = (path for paths in recipe.target_sources.values() for path in paths)
    queue = [recipe.folder, *recipe.sources, *recipe.include_dirs, *recipe.files, *compiled]
    found: set[Path] = set()
    scanned: set[Path] = set()
    while queue:
        if (place := queue.pop()) in found:
            continue
        found.add(place)
        if place != recipe.folder and recipe.folder.is_relative_to(place):
            continue  # all that it could lead to is likely within it
        for file in source_files(place) if is_dir(place) else [place]:
            if file not in scanned:
                scanned.add(file)
                queue += _named_by(file, recipe.folder, lookup)
    return found


def of_script(file: Path) -> Iterator[Path]:
    """For a script that a build runs: its own folder, where its modules are, and the places that it names."""
    if file.name.endswith(_SCRIPTS) and is_file(file):
        yield file.parent
        yield from _upwards(read_text_or_empty(file), file.parent)


def _upwards(text: str, start: Path) -> set[Path]:
    return {Path(os.path.normpath(start / mention)) for mention in _UPWARDS.findall(_JOINED.sub("/", text))}


def _named_by(file: Path, project: Path, lookup: Lookup) -> Iterator[Path]:
    if file.is_symlink():
        yield real(file)
    if not file.name.endswith(_TEXTS) and file.is_relative_to(project):
        return
    text = read_text_or_empty(file, MAX_SOURCE_BYTES)
    # In a script, `..` is where `cmake ..` finds the project. In a CMake file, anything below it may be meant.
    beside = _upwards(re.sub(r"(?m)(^|\s)#.*", "", text) if file.name.endswith(_CMAKE) else text, file.parent)
    yield from (it for it in beside if file.name.endswith(_CMAKE) or not project.is_relative_to(it))
    yield from (it for it in _upwards(text, project) if not project.is_relative_to(it))
    if file.name.endswith(_SCRIPTS) and not project.is_relative_to(file.parent):
        yield file.parent
    for name in sources.included_names(text):
        near = Path(os.path.normpath(file.parent / name))
        yield from [near] if is_file(near) else [near, *lookup(name)]
