"""Which cmake and which build program to use."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import re
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import first_file, is_binary, own_folder, read_json, signature, write_json

MINIMUM = (3, 16)
MOVES_TARGETS = (3, 19)  # the first that lets ascrun change where a target is written


class CMake(NamedTuple):
    program: str
    version: tuple[int, ...]
    generator: str
    build_program: str

    @property
    def tracks_headers(self) -> bool:
        """Before 3.20, CMake does not read the dependency files of a language that it does not know."""
        return self.version >= (3, 20)

    @property
    def can_trace(self) -> bool:
        return self.version >= (3, 17)


def _own_scripts() -> Path:
    return Path(sysconfig.get_path("scripts"))


def _shipped(name: str) -> Path | None:
    """The program in the Python package of the same name, which comes with ascrun."""
    package = importlib.util.find_spec(name)
    inside = [Path(package.origin).parent / "data" / "bin" / name] if package and package.origin else []
    return first_file([*inside, _own_scripts() / name])


def _version(program: str, environment: Mapping[str, str]) -> tuple[int, ...]:
    """Remembered for a real binary. A script, such as a version manager's, may start another one tomorrow."""
    file, key = own_folder("cache") / "cmake-versions.json", f"{os.path.realpath(program)} {signature(program)}"
    known = read_json(file)
    if known.get("version") == 1 and key in known:
        return tuple(known[key])
    code, output = process.capture([program, "--version"], environment, 30)
    match = re.search(rb"version (\d+)\.(\d+)\.(\d+)", output)
    version = tuple(map(int, match.groups())) if code == 0 and match else ()
    if version and is_binary(program) and os.path.basename(os.path.realpath(program)).startswith("cmake"):
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_json(file, {**dict(list(known.items())[-8:]), "version": 1, key: version})
    return version


def find(environment: Mapping[str, str], must_move_targets: bool = False) -> CMake:
    minimum = MOVES_TARGETS if must_move_targets else MINIMUM
    # With ascrun's environment active, the cmake that came with it would hide the user's.
    folders = environment.get("PATH", os.defpath).split(":")
    hiding = _own_scripts() if importlib.util.find_spec("cmake") else None
    users = {"PATH": ":".join(folder for folder in folders if Path(folder) != hiding)}
    program = process.which("cmake", users)
    version: tuple[int, ...]
    if program is None or (version := _version(program, environment)) < minimum:
        shipped = _shipped("cmake")
        if shipped is None or (version := _version(str(shipped), environment)) < minimum:
            raise HostError(f"CMake {minimum[0]}.{minimum[1]} or newer was not found", "Install it: pip install cmake")
        program = str(shipped)
    # Makefiles are what the vendor tests, and its legacy and operator projects work with nothing else.
    if make := process.which("make", environment):
        return CMake(program, version, "Unix Makefiles", make)
    if ninja := process.which("ninja", environment) or _shipped("ninja"):
        return CMake(program, version, "Ninja", str(ninja))
    raise HostError("neither make nor ninja was found", "Install make.")
