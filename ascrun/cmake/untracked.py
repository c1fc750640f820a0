"""What a build depends on although CMake and make do not look at it. By hand, a wiped folder hides all of this."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from ascrun.cmake import freshness
from ascrun.cmake.file_api import Model, Target
from ascrun.core.files import MAX_SOURCE_BYTES, is_file, read_text_or_empty
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES

_SEEN_BY_MAKE = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".a", ".so")
_PATH = re.compile(r"(?<![\w.+-])/?[\w.+-]+(?:/[\w.+-]+)*")
_READING_CALL = re.compile(r"(?i)\b(?:file\s*\(\s*(?!GLOB)|execute_process\s*\()[^)]*")
_LINK_RECIPE = re.compile(r"(?m)^\S.*link\.txt\n((?:\t.*\n)+)")
_PLAIN_LINK_STEP = re.compile(r"cmake_echo_color|cmake_link_script|cmake_clean_target|cmake_symlink_")


def read_by_cmake(model: Model, root: Path) -> set[str]:
    """The files that the CMake files name, such as a version that file(READ) takes."""
    found = set()
    for file in (Path(name) for name in model.inputs if name.startswith(f"{root}/")):
        text = re.sub(r"\$\{\w+\}/", " ", read_text_or_empty(file))
        words = {word for word in _PATH.findall(text) if not word.endswith(_SEEN_BY_MAKE)}
        words.update(word for call in _READING_CALL.findall(text) for word in _PATH.findall(call))
        found |= {str(path) for word in words for top in {file.parent, root} if is_file(path := top / word)}
    return found


def listing(model: Model, root: Path, build_dir: Path) -> list[str]:
    """A new file may match a glob, satisfy an if(EXISTS), or hide a header of the same name."""
    folders = {os.path.dirname(entry.source) for target in model.targets.values() for entry in target.compiles}
    beside_sources = freshness.source_names(path for path in folders if not Path(path).is_relative_to(build_dir))
    return sorted({*beside_sources, *freshness.project_files(root)})


def linked_by_name(targets: Iterable[Target]) -> set[str]:
    """The libraries that -l finds in a folder given by -L."""
    found = set()
    for target in targets:
        try:
            words = shlex.split(target.link)
        except ValueError:
            words = target.link.split()
        ran_in = target.rules.rpartition("/CMakeFiles/")[0]
        folders = [os.path.join(ran_in, word[2:]) for word in words if word.startswith("-L")]
        names = [f"lib{word[2:]}{suffix}" for word in words if word.startswith("-l") for suffix in (".so", ".a")]
        found |= {path for top in folders for name in names if os.path.isfile(path := os.path.join(top, name))}
    return found


def has_steps_after_link(target: Target) -> bool:
    """POST_BUILD and the like run only with the link, whatever they read."""
    recipe = _LINK_RECIPE.search(read_text_or_empty(Path(target.rules), MAX_SOURCE_BYTES))
    return recipe is not None and not all(_PLAIN_LINK_STEP.search(line) for line in recipe[1].splitlines())


def written_outside(targets: Iterable[Target], build_dir: Path) -> list[Target]:
    """Every mode and scenario would share the one file, and make would take another's for up to date."""
    return [target for target in targets if any(not Path(path).is_relative_to(build_dir) for path in target.artifacts)]
