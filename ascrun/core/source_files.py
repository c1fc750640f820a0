"""The files of a source tree."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path

from ascrun.core.walking import walk

EDITOR_LINK = "compile_commands.json"  # the one thing that a build leaves outside its own folder
_NEVER = (".git", ".hg", ".svn", "__pycache__", "node_modules", EDITOR_LINK)
_SIGNS_OF_TOOLS = {"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"}
_REPORT = re.compile(r"(?i)\.(log|out|err|xml|html|md)$|^(log|out(put)?)\.(txt|json)$")
_BY_PRODUCT = re.compile(r"(~|\.sw[a-p]|/\.gitignore|/\.#[^/]*|/\.(vscode|idea)/[^/]*|/\.cache/clangd/.*)$")


def is_by_product(path: str) -> bool:
    """What editors and version control keep among the sources, and no build reads."""
    return _BY_PRODUCT.search(path) is not None


def may_be_read(path: Path) -> bool:
    """Reports and logs also lie about in a tree, and no case reads those."""
    is_report = _REPORT.search(path.name) and not path.name.lower().startswith("readme")
    return not is_report and not is_by_product(str(path))


def source_files(folder: Path, left_out: Container[Path] = (), follow_links: bool = False) -> Iterator[Path]:
    """Files and links, without build folders, caches and Python environments."""
    for top, folders, files in walk(folder, follow_links):
        if top != str(folder) and "CMakeLists.txt" not in files and _SIGNS_OF_TOOLS.intersection((*files, *folders)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name not in _NEVER and Path(top, name) not in left_out)
        links = [name for name in folders if not follow_links and os.path.islink(os.path.join(top, name))]
        paths = (Path(top, name) for name in (*sorted(files), *links) if name not in _NEVER)
        yield from (path for path in paths if path not in left_out)
