"""Folders that ascrun made, and the lock on each."""

from __future__ import annotations

import fcntl
import os
import shutil
import stat
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ascrun.core.errors import HostError, UsageError
from ascrun.core.files import entries, is_file

MARKER = ".ascrun"
_MARKER_TEXT = b"Made by ascrun (format 1), which may delete this folder.\n"


def is_ours(folder: Path) -> bool:
    return is_file(folder / MARKER)


def claim(folder: Path) -> None:
    """Make the folder ours, unless it already holds someone else's files."""
    folder.mkdir(parents=True, exist_ok=True)
    # Listing comes first: the marker is the first file made, so whatever is listed in our folder has one.
    if entries(folder) and not is_ours(folder):
        raise UsageError(
            f"{folder} holds files that ascrun did not make", "Move them away, or choose another --build-root."
        )
    if not is_ours(folder):
        with (folder / MARKER).open("ab") as marker:
            marker.write(_MARKER_TEXT)
        (folder / ".gitignore").write_text("*\n")


@contextmanager
def locked(folder: Path, seconds: float, on_wait: Callable[[], None] = lambda: None) -> Iterator[int]:
    """Claim and lock a folder. Children that inherit the descriptor keep it locked if this process is killed."""
    descriptor = _acquire(folder, time.monotonic() + seconds, on_wait)
    try:
        yield descriptor
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _acquire(folder: Path, deadline: float, on_wait: Callable[[], None]) -> int:
    waiting = False
    while True:
        descriptor = None
        try:
            claim(folder)
            descriptor = os.open(folder / MARKER, os.O_RDWR)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # `clean` may have removed the folder between the open and the lock.
            if os.path.samestat(os.fstat(descriptor), os.stat(folder / MARKER)):
                held, descriptor = descriptor, None
                return held
        except BlockingIOError:
            if not waiting:
                on_wait()
            waiting = True
        except FileNotFoundError:
            if time.monotonic() > deadline:
                raise
        finally:
            if descriptor is not None:
                os.close(descriptor)
        if time.monotonic() > deadline:
            raise HostError(f"another ascrun is still using {folder}", "Wait for it, or choose another --build-root.")
        time.sleep(0.05)


def empty(folder: Path, keep: Container[str] = ()) -> None:
    """Delete what one of our folders holds. Links are removed, never followed."""
    if not is_ours(folder):
        raise UsageError(f"{folder} was not made by ascrun, so it is left alone")
    for path in entries(folder):
        if path.name not in (MARKER, ".gitignore") and path.name not in keep:
            delete(path)


def remove(folder: Path) -> None:
    """Delete one of our folders, the marker last so that a killed call can be finished by the next."""
    empty(folder)
    (folder / ".gitignore").unlink(missing_ok=True)
    (folder / MARKER).unlink()
    if not folder.is_symlink() and not entries(folder):
        folder.rmdir()


def delete(path: Path) -> None:
    """Only for what lies inside one of our folders."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        # Programs and installers leave read-only folders behind.
        path.chmod(stat.S_IRWXU)
        for child in entries(path):
            delete(child)
        path.rmdir()
