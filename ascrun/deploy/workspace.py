"""The private folder in which an operator is generated, built and unpacked.

The vendor's tools reject or mangle paths with spaces, Chinese, quotes or links, and msopgen 8 rejects a
group-writable folder. A user's checkout may be all of that, so none of them ever sees its path.
"""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ascrun.core import locks
from ascrun.core.errors import HostError
from ascrun.core.files import entries, is_dir, own_folder, real, short_digest

_OWNER = "owner"


def _roots() -> list[Path]:
    shared = (real(Path(folder)) / f"ascrun-{os.getuid()}" for folder in (tempfile.gettempdir(), "/var/tmp", "/tmp"))
    candidates = [real(own_folder("cache")) / "operators", *shared]
    return [path for path in candidates if re.fullmatch(r"[\w./+-]+", str(path), re.ASCII)]


def path_of(build_dir: Path) -> Path:
    return _roots()[0] / short_digest(str(build_dir))


def claim(build_dir: Path) -> Path:
    """Call it with the build folder locked, which guards the workspace too."""
    folder = path_of(build_dir)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.parent.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise HostError(f"{folder.parent} belongs to someone else", "Set XDG_CACHE_HOME to a folder of your own.")
    if not (folder / _OWNER).is_symlink():
        prune()
        locks.claim(folder)
        (folder / _OWNER).symlink_to(build_dir)
    return folder


def prune() -> None:
    """Remove the workspaces whose build folders are gone."""
    for folder in entries(_roots()[0]):
        if locks.is_ours(folder) and (folder / _OWNER).is_symlink() and not locks.is_ours(folder / _OWNER):
            try:
                with locks.locked(folder, 0):
                    locks.remove(folder)
            except (HostError, FileNotFoundError):
                continue  # another ascrun is removing it


def fresh(folder: Path) -> Path:
    """An empty folder inside a workspace, which only its owner can write."""
    if os.path.lexists(folder):
        locks.delete(folder)
    folder.mkdir(mode=0o700, parents=True)
    return folder


def link(place: Path, target: Path) -> None:
    if not place.is_symlink() or Path(os.readlink(place)) != target:
        place.unlink(missing_ok=True)
        place.symlink_to(target)


def link_entries(folder: Path, targets: Mapping[str, Path]) -> None:
    """Make the folder's links exactly these. Its real files and folders stay."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (path for path in entries(folder) if path.is_symlink() and path.name not in targets):
        stale.unlink()
    for name, target in targets.items():
        link(folder / name, target)


def nested(top: Path, levels: int, name: str) -> Path:
    return top.joinpath(*["_"] * (levels - 1), name)


def mirror_parents(copy: Path, original: Path, levels: int) -> None:
    """Make `../x` from the copy find what it finds from `original`, which need not exist, for so many levels."""
    for _ in range(levels):
        inner, copy, original = copy.name, copy.parent, original.parent
        link_entries(copy, {path.name: path for path in entries(original) if path.name != inner})


def synchronise(folder: Path, files: Mapping[str, Path]) -> None:
    """Make the folder hold copies of exactly these files. Unchanged ones keep their dates, so that make skips them."""
    for top, _, names in os.walk(folder, topdown=False):
        for path in (Path(top, name) for name in names):
            if str(path.relative_to(folder)) not in files:
                path.unlink()
        if not entries(Path(top)):
            os.rmdir(top)
    for name, source in files.items():
        target = folder / name
        filecmp.clear_cache()
        if is_dir(target) or not target.exists() or not filecmp.cmp(source, target, shallow=False):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        target.chmod(0o700 if source.stat().st_mode & stat.S_IXUSR else 0o600)
