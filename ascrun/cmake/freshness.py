"""Noticing the edits that make would miss.

make compares dates, so it keeps an object whose source was replaced by an older file (`cp -p`, `rsync -t`, `mv`),
was saved during the build, or was half written when the build was killed. A stale binary can pass for wrong code.
"""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from ascrun.cmake.file_api import Target
from ascrun.core.files import MAX_SOURCE_BYTES, entries, read_text_or_empty, signature
from ascrun.core.locks import MARKER
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.core.walking import walk

Snapshot = dict[str, str]

_TOUCHED_DURING_BUILD = "unsettled"
_WORD = re.compile(r"(?:\\[ #]|[^\s])+")
_RULE = re.compile(r"([^\s#.%$][^=]*?|\.\./.*?) ?:(?: |$)(.*)")
_IDLE_RULE = re.compile(r"^cmake_force$|\.[is]$|\.dir/(build|clean|depend)$")
_BUILD_INPUTS = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".cmake", "CMakeLists.txt", ".in")


def clock(folder: Path) -> int:
    """The time as the folder's file system tells it, which on a network share is not this host's."""
    os.utime(folder / MARKER)
    return (folder / MARKER).stat().st_ctime_ns


def snapshot(paths: Iterable[str], started: int) -> Snapshot:
    """Files changed since `started` may have been read before the change, and count as changed next time."""
    signatures = {path: signature(path) for path in paths}
    changed_at = {path: int(text.rpartition(":")[2]) for path, text in signatures.items() if ":" in text}
    return {
        path: _TOUCHED_DURING_BUILD if changed_at.get(path, 0) > started else text for path, text in signatures.items()
    }


def is_current(recorded: Mapping[str, str]) -> bool:
    return all(signature(path) == text for path, text in recorded.items())


def dependencies(text: str) -> list[str]:
    """The prerequisites in a Makefile-style dependency file."""
    rules = (re.split(r":(?:\s|$)", line, maxsplit=1) for line in text.replace("\\\n", " ").splitlines())
    words = [word for rule in rules if len(rule) == 2 for word in _WORD.findall(rule[1])]
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _located(folder: str, name: str) -> str:
    """ccache writes paths that go up from the build folder, which may be a link."""
    return os.path.realpath(os.path.join(folder, name)) if name.startswith("..") else os.path.join(folder, name)


def objects(build_dir: Path, skipped: Container[str]) -> dict[Path, list[str]]:
    """Each object file, and the files that it was compiled from."""
    found = {}
    for top, folders, files in os.walk(build_dir):
        folders[:] = [name for name in folders if name not in skipped]
        for path in (os.path.join(top, name) for name in files if name.endswith(".o") and ".dir" in top):
            try:
                text = Path(path + ".d").read_text(errors="surrogateescape")
            except OSError:
                text = ""
            ran_in = path.rpartition("/CMakeFiles/")[0]
            found[Path(path)] = [_located(ran_in, name) for name in dependencies(text)]
    return found


def prerequisites(build_dir: Path, targets: Iterable[Target]) -> set[str] | None:
    """All files in make's rules for the targets. None if a rule does more than compile or link, or there is no make."""
    files: set[str] = set()
    for target in targets:
        text = read_text_or_empty(Path(target.rules), MAX_SOURCE_BYTES)
        if not text or target.type == "UTILITY":
            return None
        for line in text.splitlines():
            if not (rule := _RULE.match(line)) or _IDLE_RULE.search(rule[1]):
                continue
            made, *needed = (os.path.normpath(build_dir / name) for name in dependencies(f": {rule[1]} {rule[2]}"))
            if not made.endswith(".o") and made not in target.artifacts:
                return None
            files.update((made, *needed))
    return files


def project_files(folder: Path) -> list[str]:
    """Every file of a project that a build might read, leaving out build folders."""
    found = []
    for top, folders, files in walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [os.path.join(top, name) for name in files if name.endswith(_BUILD_INPUTS)]
    return sorted(found)


def source_names(folders: Iterable[str]) -> list[str]:
    """What file(GLOB) would see: CMake does not notice a new file by itself."""
    return [
        str(path) for folder in sorted(set(folders)) for path in entries(Path(folder)) if path.suffix in SOURCE_SUFFIXES
    ]
