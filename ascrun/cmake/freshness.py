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
from ascrun.core.files import MAX_SOURCE_BYTES, digest, read_text_or_empty, signature
from ascrun.core.locks import MARKER

Snapshot = dict[str, str]

_TOUCHED_DURING_BUILD = "unsettled"
_WORD = re.compile(r"(?:\\[ #]|[^\s])+")
_RULE = re.compile(r"([^\s#.%$][^=]*?|\.\./.*?) ?:(?: |$)(.*)")
_IDLE_RULE = re.compile(r"^cmake_force$|\.[is]$|\.dir/(build|clean|depend)$")
_COMPILED = (".o", ".gch", ".pch")
_IN_PACKAGE = "/opp/vendors/"


def clock(folder: Path) -> int:
    """The time as the folder's file system tells it, which on a network share is not this host's."""
    os.utime(folder / MARKER)
    return (folder / MARKER).stat().st_ctime_ns


def stamp(path: str) -> str:
    """An operator package is installed anew for each night, so its files are known by their contents."""
    return digest(Path(path)) if _IN_PACKAGE in path and os.path.isfile(path) else signature(path)


def changed_since(paths: Iterable[str], started: int) -> Snapshot:
    """These may have been read before the change, and count as changed next time."""
    times = ((path, signature(path).rpartition(":")[2]) for path in paths)
    return {path: _TOUCHED_DURING_BUILD for path, time in times if time.isdigit() and int(time) > started}


def snapshot(paths: Iterable[str], started: int | None) -> Snapshot:
    stamps = {path: stamp(path) for path in paths}
    return stamps if started is None else stamps | changed_since(stamps, started)


def is_current(recorded: Mapping[str, str]) -> bool:
    return all(stamp(path) == text for path, text in recorded.items())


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
        for path in (os.path.join(top, name) for name in files if name.endswith(_COMPILED) and ".dir" in top):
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
