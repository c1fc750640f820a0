"""The files of a source tree."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator
from pathlib import Path

from ascrun.core.walking import walk

EDITOR_LINK = "compile_commands.json"  # the one thing that a build leaves outside its own folder
_NEVER = (".git", ".hg", ".svn", "__pycache__", "node_modules", EDITOR_LINK)
_SIGNS_OF_TOOLS = {"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"}


def source_files(folder: Path, left_out: Container[Path] = ()) -> Iterator[Path]:
    """Files and links, without build folders, caches and Python environments."""
    for top, folders, files in walk(folder):
        if top != str(folder) and "CMakeLists.txt" not in files and _SIGNS_OF_TOOLS.intersection((*files, *folders)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in _NEVER and Path(top, name) not in left_out)
        links = [name for name in folders if os.path.islink(os.path.join(top, name))]
        paths = (Path(top, name) for name in (*sorted(files), *links) if name not in _NEVER)
        yield from (path for path in paths if path not in left_out)
