"""Keeping a copy of the sources on a worker. A file that has not changed is not touched, so builds stay warm."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.files import is_file, real
from ascrun.core.recipe import Recipe
from ascrun.core.source_files import source_files
from ascrun.project import config
from ascrun.suite import git

MAX_BYTES = 4 << 30
_PARCEL_BYTES = 16 << 20


class Entry(NamedTuple):
    content: str  # a digest, or a link's target
    kind: str  # "file", "program" or "link"


# Of a file: its name, where these bytes belong in it, and the bytes.
Piece = tuple[str, int, bytes]


def manifest(tree: Path, places: Sequence[Path], recipes: Sequence[Recipe]) -> dict[str, Entry]:
    files = [file for file in _travelling(tree, places, recipes) if file.is_file() or file.is_symlink()]
    links = {file: real(file) for file in files if file.is_symlink()}
    # What a link finds outside the tree travels in its place.
    inner = {file: target for file, target in links.items() if target.is_relative_to(tree) or not target.exists()}
    files += [file for link in links if link not in inner and link.is_dir() for file in source_files(link)]
    sizes = {file: file.stat().st_size for file in files if file not in inner and file.is_file()}
    if sum(sizes.values()) > MAX_BYTES:
        raise UsageError(
            f"the sources in {tree} have more than {MAX_BYTES >> 30} GiB, too much to send to each host",
            f"The largest is {max(sizes, key=sizes.__getitem__)}. Move data out of the projects, or let git ignore it.",
        )
    entries = {file: Entry(os.path.relpath(target, file.parent), "link") for file, target in inner.items()}
    entries.update({file: _entry(file) for file in sizes})
    return {str(file.relative_to(tree)): entry for file, entry in entries.items()}


def _travelling(tree: Path, places: Sequence[Path], recipes: Sequence[Recipe]) -> set[Path]:
    """The projects whole. Around them, what git does not ignore or, with no repository, what was named."""
    roots = {recipe.root for recipe in recipes} | {recipe.folder for recipe in recipes}
    for outside in (path for path in (*places, *roots) if not path.is_relative_to(tree)):
        raise UsageError(f"{outside} lies outside {tree}", "A run on a cluster takes its projects from one tree.")
    files = {file for root in roots for file in source_files(root)}
    ignored = git.ignored(tree)
    if ignored is None:
        configs = {parent / name for root in roots for parent in root.parents for name in config.NAMES}
        files.update(file for file in configs if file.is_relative_to(tree) and is_file(file))
        return files.union(*map(source_files, places))
    return files.union(source_files(tree, ignored))


def _entry(file: Path) -> Entry:
    digest = hashlib.sha256()
    with file.open("rb") as source:
        for block in iter(lambda: source.read(1 << 20), b""):
            digest.update(block)
    return Entry(digest.hexdigest(), "program" if file.stat().st_mode & 0o100 else "file")


def parcels(tree: Path, names: Sequence[str]) -> Iterator[list[Piece]]:
    parcel: list[Piece] = []
    size = 0
    for name in names:
        with (tree / name).open("rb") as source:
            while True:
                parcel.append((name, source.tell(), data := source.read(_PARCEL_BYTES)))
                if (size := size + len(data)) >= _PARCEL_BYTES:
                    yield parcel
                    parcel, size = [], 0
                if len(data) < _PARCEL_BYTES:
                    break
    yield parcel


def bring_in_line(copy: Path, wanted: Mapping[str, Entry]) -> list[str]:
    """Deletes what no longer belongs, makes the links, and returns the files that must be sent.

    It goes by the files and not by a record of them, so a transfer that was killed needs no repair.
    """
    named = (copy / name for name in wanted)
    for file in {*source_files(copy), *(path for path in named if path.is_file() and real(path) == path)}:
        if wanted.get(str(file.relative_to(copy))) != _found(file):
            file.unlink()
    lacking = []
    for name, entry in wanted.items():
        path = copy / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        if os.path.lexists(path):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry.kind == "link":
            path.symlink_to(entry.content)
        else:
            path.touch(0o755 if entry.kind == "program" else 0o644)
            lacking.append(name)
    return lacking


def _found(file: Path) -> Entry | None:
    if file.is_symlink():
        return Entry(os.readlink(file), "link")
    return _entry(file) if file.is_file() else None


def unpack(copy: Path, parcel: Sequence[Piece]) -> None:
    for name, offset, data in parcel:
        with (copy / name).open("r+b") as file:
            file.seek(offset)
            file.write(data)
