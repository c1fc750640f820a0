"""The Python that runs a project's scripts, and the modules that it has."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.text import decode
from ascrun.launch.python import known_modules

_PROBE = (
    "import sys, importlib.util as u; sys.path[:] = filter(None, sys.path); "
    "print('\\nmissing:', *[name for name in sys.argv[1:] if u.find_spec(name) is None])"
)
_PLACES = (
    "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u, json, os, sysconfig; "
    "folder = lambda it: os.path.dirname(getattr(u.find_spec(it), 'origin', None) or ''); "
    "of = {'python': sysconfig.get_paths().get, 'module': folder}; "
    "print('\\nplaces:', json.dumps({it: of[it[:6]](it[7:]) for it in sys.argv[1:]}))"
)


class Python(NamedTuple):
    program: str
    missing: tuple[str, ...]
    instead_of: str | None = None  # the user's own, when it was passed over

    @property
    def install_command(self) -> str:
        packages = dict.fromkeys(known_modules.describe(name).distribution for name in self.missing)
        return shlex.join([self.program, "-m", "pip", "install", *packages])

    @property
    def can_be_completed(self) -> bool:
        """Whether it lacks modules, and only such as ascrun installs."""
        return bool(self.missing) and not known_modules.by_hand(self.missing)

    def advice(self, may_offer: bool = True) -> str:
        if may_offer and self.can_be_completed:
            return f"Pass --install-modules to get them into an environment of ascrun's, or run: {self.install_command}"
        return f"Install with: {self.install_command}"

    def require_complete(self, was_asked_to_install: bool) -> None:
        if self.missing:
            reason = f"the project's scripts import {', '.join(self.missing)}, which {self.program} does not have"
            if was_asked_to_install:
                reason += f"; --install-modules does not install {', '.join(known_modules.by_hand(self.missing))}"
            raise HostError(reason, self.advice())


def preferred(configured: str | None, environment: Mapping[str, str]) -> str | None:
    if configured:
        return process.which(configured, environment)
    active = (environment.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    candidates = [*(os.path.join(prefix, "bin", "python3") for prefix in active if prefix), "python3"]
    return next(filter(None, (process.which(candidate, environment) for candidate in candidates)), None)


def missing_in(program: str, modules: Sequence[str], environment: Mapping[str, str]) -> tuple[str, ...] | None:
    code, output = process.capture([program, "-c", _PROBE, *modules], environment, 60)
    _, found, names = decode(output).rpartition("\nmissing:")
    return tuple(names.partition("\n")[0].split()) if code == 0 and found else None


def places(program: str, names: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    """The folders for names such as `module_torch` and `python_include`, as far as they exist. Nothing is imported."""
    code, output = process.capture([program, "-c", _PLACES, *names], environment, 60)
    _, found, answer = decode(output).rpartition("\nplaces:")
    known = json.loads(answer.partition("\n")[0]) if code == 0 and found else {}
    return {name: place for name, place in known.items() if place}


def choose(configured: str | None, modules: Sequence[str], environment: Mapping[str, str]) -> Python:
    """The user's Python; ascrun's own only where that one lacks NumPy."""
    program = preferred(configured, environment)
    missing = missing_in(program, modules, environment) if program else None
    if configured and (program is None or missing is None):
        raise HostError(
            f"the configured Python, {configured}, does not start", "Correct --python, or python in ascrun.toml."
        )
    if program and missing is not None and (configured or "numpy" not in missing):
        return Python(program, missing)
    own = missing_in(sys.executable, modules, environment)
    if own is None:
        raise HostError(
            f"{sys.executable} does not start in the toolchain's environment", "Check PYTHONPATH and PYTHONHOME."
        )
    if own and program and missing:
        return Python(program, missing)  # neither will do, and the user's is the one to mend
    return Python(sys.executable, own, instead_of=program)
