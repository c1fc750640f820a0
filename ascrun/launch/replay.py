"""Keeping a run's inputs, and giving them to a later run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ascrun.core.errors import UsageError
from ascrun.core.files import is_file, read_json, shorten, signature, write_json
from ascrun.core.recipe import Argv
from ascrun.launch import run_folder

_LIST = ".ascrun-inputs.json"
_OUTPUT = re.compile(r"(?i)(?:^|/)(?:npu_)?out(?!.*(?:golden|expect|ref|cpu))")


class Kept(NamedTuple):
    files: tuple[str, ...]
    folders: tuple[str, ...]
    arguments: Argv
    round: int


@contextmanager
def keeping(folder: Path, inputs: Mapping[Path, str], arguments: Argv, round: int) -> Iterator[None]:
    """Around the program and its checks: lists the inputs, by path and signature, and which were then overwritten."""
    folders = [os.path.relpath(path, folder) for path in run_folder.folders(folder)]
    try:
        yield
    finally:
        intact = {os.path.relpath(path, folder): signature(path) == state for path, state in inputs.items()}
        with suppress(OSError):  # on a full disk, the run's own failure is the one to report
            write_json(folder / _LIST, {"files": intact, "folders": folders, "arguments": arguments, "round": round})


def has_inputs(folder: Path) -> bool:
    return is_file(folder / _LIST)


def kept(folder: Path) -> Kept:
    listed = read_json(folder / _LIST)
    files, folders, arguments = (listed.get(key) for key in ("files", "folders", "arguments"))
    if not isinstance(files, dict) or not isinstance(folders, list) or not isinstance(arguments, list):
        raise UsageError(f"{shorten(folder)} is not the folder of a run that got to its program", "Name one in _runs/.")
    for name in (*files, *folders):
        if not isinstance(name, str) or os.path.isabs(name) or ".." in Path(name).parts:
            raise UsageError(f"{shorten(folder / _LIST)} names {name!r}, which is outside the run folder")
    # Some generators leave a blank for the program to fill. It now holds a result, which must not be handed on.
    wanted = [name for name, intact in files.items() if intact or not _OUTPUT.search(name)]
    for name in wanted:
        if not files[name] or not is_file(folder / name):
            state = "is gone" if files[name] else "was changed by that run"
            raise UsageError(f"cannot replay {shorten(folder)}: its input {name} {state}", "Run without --replay.")
    number = listed.get("round")
    return Kept(tuple(wanted), tuple(folders), tuple(map(str, arguments)), number if isinstance(number, int) else 0)


def restore(earlier: Path, folder: Path) -> None:
    """Never the earlier outputs: on those, a program that wrote nothing could pass."""
    inputs = kept(earlier)
    for name in inputs.folders:
        (folder / name).mkdir(parents=True, exist_ok=True)
    run_folder.copy_in(folder, {earlier / name: name for name in inputs.files})
