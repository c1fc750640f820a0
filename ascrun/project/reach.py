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
_PARENT = re.compile(r"\.parent\b|\bdirname\(")
_CMAKE_PARENT = re.compile(r"(?i)(?:get_filename_component|cmake_path)\s*\([^)]*\b(?:DIRECTORY|(?:PARENT_)?PATH)\b")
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


def of_scripts(files: Iterable[Path], project: Path) -> set[Path]:
    """For the scripts that a build runs, which may start any other of the project's: the places that they name."""
    given = [file for file in files if _is_script(file)]
    own = filter(_is_script, source_files(project)) if given else ()
    texts = {file: read_text_or_empty(file) for file in (*given, *own)}
    started = list(given)
    for file in started:
        started += [it for it in texts if it not in started and it.stem in texts[file]]
    found = {file.parent for file in given if file.suffix == ".py"}  # where its modules are
    for file in started:
        found |= {*_upwards(texts[file], file.parent), *_upwards(texts[file], project), *_climbed(texts[file], file)}
    return found


def _is_script(file: Path) -> bool:
    return file.name.endswith(_SCRIPTS) and is_file(file)


def _upwards(text: str, start: Path) -> set[Path]:
    return {Path(os.path.normpath(start / mention)) for mention in _UPWARDS.findall(_JOINED.sub("/", text))}


def _climbed(text: str, file: Path) -> set[Path]:
    """The folders above its own that it may reach with no `..`, by taking the parent of a path again and again."""
    levels = {len(_PARENT.findall(line)) - 1 for line in text.split("\n") if "__file__" in line}
    levels.update(int(number) for number in re.findall(r"\.parents\[(\d)\]", text))
    levels.update(range(1, 1 + len(_CMAKE_PARENT.findall(text))))
    return {file.parents[min(level, len(file.parents) - 1)] for level in levels if level > 0}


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
    yield from (it for it in _climbed(text, file) if len(it.parts) > 2)
    if file.name.endswith(_SCRIPTS) and not project.is_relative_to(file.parent):
        yield file.parent
    for name in sources.included_names(text):
        near = Path(os.path.normpath(file.parent / name))
        yield from [near] if is_file(near) else [near, *lookup(name)]
