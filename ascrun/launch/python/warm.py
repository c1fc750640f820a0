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
from functools import partial
from pathlib import Path

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import entries, is_binary, real, signature
from ascrun.core.fork_server import Forker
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
        # Python and the loader remember a folder that was missing, and the build may be about to make it.
        self._started_from = {folder: signature(folder) for folder in _search_folders(environment)}
        self.server = process.start_fork_server([program, str(_SERVER)], environment)
        self._environment = environment
        self._packages: set[str] = set()

    def is_ready(self, seconds: float) -> bool:
        if not self._packages:
            greeting = self.server.receive(min(seconds, _START_SECONDS))
            # What it printed while starting would be missing from a script's log.
            if greeting is None or self.server.has_printed:
                return False
            signatures, packages = ast.literal_eval(greeting)
            self._started_from = {**signatures, **self._started_from}
            self._packages = {*packages, *sys.stdlib_module_names}
        return True

    @property
    def is_current(self) -> bool:
        """Whether it is alive, and a Python that started now would load the same."""
        return self.server.is_idle and all(signature(path) == text for path, text in self._started_from.items())

    def is_hidden_by_neighbours(self, script: Path) -> bool:
        """A `random.py` beside the script would be imported in place of the one that is loaded here."""
        return any(path.name.partition(".")[0] in self._packages for path in entries(real(script).parent))

    def request(self, argv: Sequence[str], environment: Mapping[str, str], folder: str, log: str) -> str:
        changed = {name: value for name, value in environment.items() if self._environment.get(name) != value}
        variables = {os.fsencode(name): os.fsencode(value) for name, value in {**changed, "PWD": folder}.items()}
        return ascii((os.fsencode(log), os.fsencode(folder), [*map(os.fsencode, argv)], variables))


class WarmPythons:
    """One for each script that runs at the same time. Safe in threads."""

    def __init__(self) -> None:
        self._alive: set[_Python] = set()
        self._idle: list[_Python] = []
        self._started: set[object] = set()
        self._unfit: set[object] = set()
        self._lock = threading.Lock()

    def start_early(self, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        if _suits(argv, environment) and (key := _key(argv[0], environment)) not in self._started:
            self._started.add(key)
            if python := self._start(argv[0], environment):
                self._keep(python)

    @contextlib.contextmanager
    def lend(self, argv: Sequence[str], environment: Mapping[str, str], seconds: float) -> Iterator[Forker | None]:
        """None for a command that must be started in the ordinary way. `seconds` limits the wait for the import."""
        python = self._take(argv[0], environment, seconds) if _suits(argv, environment) else None
        try:
            is_usable = python and not python.is_hidden_by_neighbours(Path(argv[1]))
            yield Forker(python.server, python.request) if python and is_usable else None
        finally:
            if python:
                self._keep(python)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for python in idle:
            self._end(python)
        for python in self._alive.copy():  # after an interrupt; another thread may still be reading from it
            python.server.stop()

    def _take(self, program: str, environment: Mapping[str, str], seconds: float) -> _Python | None:
        key = _key(program, environment)
        for make in (partial(self._take_idle, key), partial(self._start, program, environment)):
            if key not in self._unfit and (python := make()):
                if not python.is_ready(seconds):
                    self._unfit.add(key)
                elif python.is_current:
                    return python
                self._end(python)
        return None

    def _take_idle(self, key: object) -> _Python | None:
        with self._lock:
            if python := next((it for it in reversed(self._idle) if it.key == key), None):
                self._idle.remove(python)
        return python

    def _start(self, program: str, environment: Mapping[str, str]) -> _Python | None:
        with contextlib.suppress(HostError):
            self._alive.add(python := _Python(program, environment))
            return python
        return None

    def _keep(self, python: _Python) -> None:
        if python.server.is_idle:
            with self._lock:
                self._idle.append(python)
                if len(self._idle) <= _MAX_IDLE:
                    return
                python = self._idle.pop(0)
        self._end(python)

    def _end(self, python: _Python) -> None:
        python.server.end()
        self._alive.discard(python)


def _key(program: str, environment: Mapping[str, str]) -> object:
    fixed = frozenset((name, name in _SET_IN_THE_FORK or value) for name, value in environment.items())
    return program, signature(program), fixed


def _search_folders(environment: Mapping[str, str]) -> list[str]:
    return [folder for name in _READ_AT_START if environment.get(name) for folder in environment[name].split(":")]


def _suits(argv: Sequence[str], environment: Mapping[str, str]) -> bool:
    # A relative folder would be looked for in the run folder.
    if (
        len(argv) < 2
        or not argv[1].endswith(".py")
        or not all(map(os.path.isabs, (*argv[:2], *_search_folders(environment))))
    ):
        return False
    parts = scripts.with_helpers(Path(argv[1]))
    may_hide_modules = any(part.prepends_to_path for part in parts)
    # A wrapper script, such as pyenv's, may choose another Python in each folder.
    return parts[0].begins_with_numpy and not may_hide_modules and is_binary(argv[0])
