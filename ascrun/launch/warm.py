"""Pythons that have NumPy loaded. Importing it takes most generators and verifiers ten times as long as their work.

A script is run in a fork of one only where that cannot differ from a Python of its own.
"""

from __future__ import annotations

import ast
import contextlib
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import entries, is_binary, real, signature
from ascrun.core.helper import Forker
from ascrun.project import scripts

_SERVER = Path(__file__).with_name("warm_server.py")
# They differ from case to case, and neither Python nor NumPy reads them while it starts.
_SET_IN_THE_FORK = ("ASCRUN_RUN_DIR", "ASCRUN_CHIP", "SOC_VERSION", "PATH", "PWD")
_READ_AT_START = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH")
_MAX_IDLE = 8
_START_SECONDS = 30.0


class _Python:
    """One server. It runs one script at a time."""

    def __init__(self, program: str, environment: Mapping[str, str]) -> None:
        self.key = _key(program, environment)
        self.helper = process.start_helper([program, str(_SERVER)], environment)
        self._environment = environment
        self._numpy: tuple[str, str] | None = None
        self._packages: set[str] = set()

    def is_ready(self) -> bool:
        if self._numpy is None:
            greeting = self.helper.receive(_START_SECONDS)
            # What it printed while starting would be missing from a script's log.
            if greeting is None or self.helper.has_printed:
                return False
            file, packages = ast.literal_eval(greeting)
            self._numpy, self._packages = (file, signature(file)), {*packages, *sys.stdlib_module_names}
        return True

    @property
    def is_current(self) -> bool:
        """Neither killed, nor left with a NumPy that has since been replaced."""
        return self.helper.is_idle and (self._numpy is None or signature(self._numpy[0]) == self._numpy[1])

    def is_hidden_by_neighbours(self, script: Path) -> bool:
        """A `random.py` beside the script would be imported in place of the one that is loaded here."""
        return any(path.name.partition(".")[0] in self._packages for path in entries(real(script).parent))

    def request(self, argv: Sequence[str], environment: Mapping[str, str], folder: str, log: str) -> str:
        changed = {name: value for name, value in environment.items() if self._environment.get(name) != value}
        variables = {os.fsencode(name): os.fsencode(value) for name, value in {**changed, "PWD": folder}.items()}
        return ascii((os.fsencode(log), os.fsencode(folder), [*map(os.fsencode, argv)], variables))


class WarmPythons:
    """There are never more of them than scripts that ran at the same time. Safe in threads."""

    def __init__(self) -> None:
        self._idle: list[_Python] = []
        self._started: set[object] = set()
        self._unfit: set[object] = set()
        self._lock = threading.Lock()

    def start_early(self, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        if _suits(argv, environment) and _key(argv[0], environment) not in self._started:
            self._started.add(_key(argv[0], environment))
            with contextlib.suppress(HostError):
                self._keep(_Python(argv[0], environment))

    @contextlib.contextmanager
    def lend(self, argv: Sequence[str], environment: Mapping[str, str]) -> Iterator[Forker | None]:
        """None for a command that must be started in the ordinary way."""
        python = self._take(argv[0], environment) if _suits(argv, environment) else None
        if python is None:
            yield None
            return
        try:
            if not python.is_ready():
                self._unfit.add(python.key)
            is_usable = python.key not in self._unfit and not python.is_hidden_by_neighbours(Path(argv[1]))
            yield Forker(python.helper, python.request) if is_usable else None
        finally:
            self._keep(python)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for python in idle:
            python.helper.end()

    def _take(self, program: str, environment: Mapping[str, str]) -> _Python | None:
        key = _key(program, environment)
        if key in self._unfit:
            return None
        with self._lock:
            if python := next((it for it in reversed(self._idle) if it.key == key), None):
                self._idle.remove(python)
        if python and python.is_current:
            return python
        if python:
            python.helper.end()
        return _Python(program, environment)

    def _keep(self, python: _Python) -> None:
        if python.key not in self._unfit and python.helper.is_idle:
            with self._lock:
                self._idle.append(python)
                if len(self._idle) <= _MAX_IDLE:
                    return
                python = self._idle.pop(0)
        python.helper.end()


def _key(program: str, environment: Mapping[str, str]) -> object:
    fixed = frozenset((name, name in _SET_IN_THE_FORK or value) for name, value in environment.items())
    return program, signature(program), fixed


def _suits(argv: Sequence[str], environment: Mapping[str, str]) -> bool:
    if len(argv) < 2 or not argv[1].endswith(".py") or not all(map(os.path.isabs, argv[:2])):
        return False
    # A relative folder would be looked for in the run folder.
    folders = (folder for name in _READ_AT_START if environment.get(name) for folder in environment[name].split(":"))
    # A wrapper script, such as pyenv's, may choose another Python in each folder.
    return all(map(os.path.isabs, folders)) and scripts.read(Path(argv[1])).begins_with_numpy and is_binary(argv[0])
