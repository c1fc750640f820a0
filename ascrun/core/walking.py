"""Walking through sources without entering what a build made."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ascrun.core.locks import MARKER


def walk(folder: Path, follow_links: bool = False) -> Iterator[tuple[str, list[str], list[str]]]:
    """As os.walk. A folder in which someone ran `cmake .` still holds sources."""
    seen = set()
    for top, folders, files in os.walk(folder, followlinks=follow_links):
        place = os.path.realpath(top) if follow_links else top
        is_output = MARKER in files or ("CMakeCache.txt" in files and "CMakeLists.txt" not in files)
        if place in seen or (is_output and top != str(folder)):
            folders.clear()
            continue
        seen.add(place)
        folders[:] = [name for name in folders if name != "CMakeFiles" or "CMakeCache.txt" not in files]
        yield top, folders, files
