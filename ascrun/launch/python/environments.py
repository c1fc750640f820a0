"""Cached environments that add the missing modules to a user's Python, which itself is never changed.

Each is made under a temporary name, renamed once it works, and never changed afterwards. So using one takes no lock.
"""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ascrun.core import locks, process
from ascrun.core.errors import HostError, describe
from ascrun.core.events import StageFinished, StageStarted
from ascrun.core.files import entries, own_folder, read_json, short_digest, write_atomically, write_json
from ascrun.core.model import Stage, Status
from ascrun.core.recipe import Argv
from ascrun.core.shell_script import ShellScript, quoted
from ascrun.core.stages import Stages, Stop
from ascrun.core.text import decode, printable
from ascrun.launch.python import interpreter, known_modules, pip_text
from ascrun.launch.python.interpreter import Python

_STAGE = "modules"
_VERSION = 1
_RECORD = "modules.json"
_UNFINISHED = "unfinished-"
_MAKER = Path(__file__).with_name("make_environment.py")
_DESCRIBE = (
    "import sys; sys.path[:] = filter(None, sys.path); import json, site; "
    "sites = {*site.getsitepackages(), site.USER_SITE}; "
    "print('\\npython:', json.dumps([[sys.base_prefix, sys.version], [p for p in sys.path if p in sites]]))"
)


class _Plan(NamedTuple):
    """What one Python lacks, and how it gets it."""

    python: Python
    variables: Mapping[str, str]
    home: Path  # of all the environments on top of that Python
    site_folders: Sequence[str]
    borrowed: Mapping[str, str]  # its distributions, and their versions
    pins: Sequence[str]

    @property
    def folder(self) -> Path:
        return self.home / short_digest(self.python.missing, sorted(self.borrowed))

    def existing(self) -> Path | None:
        """One that has the modules. pip left out what the user had, so all of that must still be there."""
        for folder in (self.folder, *entries(self.home)):
            record = {} if folder.name.startswith(_UNFINISHED) else read_json(folder / _RECORD)
            has_all = set(self.python.missing) <= set(record.get("modules", ()))
            if has_all and set(record.get("borrowed", ())) <= self.borrowed.keys() and os.path.exists(_python(folder)):
                return folder
        return None

    def make(self, folder: Path) -> Argv:
        pip = "no-pip" if "pip" in self.borrowed else "pip"
        return (self.python.program, "-I", str(_MAKER), str(folder), pip, *self.site_folders)

    def install(self, folder: Path, requirements: Sequence[str]) -> Argv:
        # Whatever the user's pip configuration says of where things go.
        place = ("--no-user", "--target=", "--root=/", f"--prefix={folder}")
        options = ("--no-input", "--prefer-binary", "--no-warn-script-location")
        return (*_pip(folder), "install", *place, *options, *requirements, *self.pins)


def _python(folder: Path) -> str:
    return str(folder / "bin/python3")


def _pip(folder: Path) -> Argv:
    return (_python(folder), "-I", "-m", "pip", "--disable-pip-version-check")


def _plan(python: Python, environment: Mapping[str, str]) -> _Plan:
    # pip would count what only these show, such as CANN's own packages, and the next case may not have them.
    variables = {name: value for name, value in environment.items() if name not in ("PYTHONPATH", "PIP_PYTHON")}
    code, output = process.capture([python.program, "-c", _DESCRIBE], variables, 60)
    _, found, answer = decode(output).rpartition("\npython:")
    if code != 0 or not found:
        raise HostError(f"{python.program} does not say where its modules are", python.advice(may_offer=False))
    identity, site_folders = json.loads(answer.partition("\n")[0])
    borrowed = pip_text.distributions(path.name for folder in site_folders for path in entries(Path(folder)))
    pins = [f"{name}=={borrowed[name]}" for name in known_modules.kept() if name in borrowed]
    home = own_folder("cache") / f"python-{_VERSION}" / short_digest(identity, site_folders, pins)
    return _Plan(python, variables, home, site_folders, borrowed, pins)


class Environments:
    """Those of one command. Safe in threads.

    The `environment` that its methods take is the user's own. A project's `env` has no say in where modules come
    from, since other projects will use them.
    """

    def __init__(self) -> None:
        self._plans: dict[Python, _Plan] = {}
        self._failures: dict[Path, Stop] = {}

    def provide(self, python: Python, environment: Mapping[str, str], stages: Stages, wait: Callable[[], None]) -> str:
        """A Python like the given one that also has its missing modules. `wait` is called before a long wait."""
        plan = self._plans.get(python) or self._plans.setdefault(python, _plan(python, environment))
        if folder := plan.existing():
            return _python(folder)
        wait()
        try:
            return _python(self._made(plan, stages))
        except OSError as error:
            hint = "Free some space there, or move ascrun's cache with XDG_CACHE_HOME."
            raise HostError(f"cannot install {', '.join(python.missing)}: {describe(error)}", hint) from None

    def _made(self, plan: _Plan, stages: Stages) -> Path:
        def announce() -> None:
            stages.note("waiting for another install of Python modules")

        try:
            with locks.locked(plan.home, 2 * stages.case.timeouts[_STAGE], announce):
                if folder := plan.existing():
                    return folder
                if plan.folder not in self._failures:
                    try:
                        return _Install(plan, stages).run()
                    except Stop as stop:
                        self._failures[plan.folder] = stop
                raise replace(self._failures[plan.folder])
        except HostError as error:
            raise HostError(error.message, f"Try again, or raise timeouts.{_STAGE} in ascrun.toml.") from None


def show(python: Python, environment: Mapping[str, str], script: ShellScript) -> str:
    """Write down what `provide` would do, and give the Python that it would. The index is not asked."""
    plan = _plan(python, environment)
    if folder := plan.existing():
        return _python(folder)
    modules = [known_modules.describe(name) for name in python.missing]
    for module in (module for module in modules if module.cpu):
        script.comment(f"a real run takes the CPU build of {module.distribution} ({module.cpu}) if the index has it")
    script.add("mkdir", "-p", plan.home)
    script.add("touch", plan.home / locks.MARKER)
    script.enter(plan.home)
    script.stage(_STAGE, plan.make(plan.folder), plan.home)
    script.stage(_STAGE, plan.install(plan.folder, [module.distribution for module in modules]), plan.home)
    return _python(plan.folder)


class _Install:
    """Use it with the plan's home locked."""

    def __init__(self, plan: _Plan, stages: Stages) -> None:
        self._plan, self._stages = plan, stages
        self._names = ", ".join(plan.python.missing)
        # Its own name, since the pip of an ascrun that was killed may still be writing.
        self._folder = plan.home / f"{_UNFINISHED}{os.urandom(4).hex()}"
        self._log = plan.folder.with_suffix(".log")
        self._printed = ""
        self._deadline = time.monotonic() + stages.case.timeouts[_STAGE]

    def run(self) -> Path:
        plan, folder = self._plan, self._folder
        self._stages.note(f"installing {self._names} into {plan.folder}")
        for leftover in (plan.folder, *plan.home.glob(f"{_UNFINISHED}*")):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            self._stage(plan.make(folder))
            self._stage(plan.install(folder, [self._requirement(name) for name in plan.python.missing]))
            if (lacking := interpreter.missing_in(_python(folder), plan.python.missing, plan.variables)) != ():
                raise self._failure(f"pip succeeded, but there is still no {', '.join(lacking or plan.python.missing)}")
            write_json(folder / _RECORD, {"modules": plan.python.missing, "borrowed": sorted(plan.borrowed)})
            return folder.rename(plan.folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _requirement(self, name: str) -> str:
        distribution, cpu, _ = known_modules.describe(name)
        if not cpu:
            return distribution
        is_version = cpu.startswith("+")
        _, listing = self._start((*_pip(self._folder), "index", "versions", distribution if is_version else cpu))
        for version in pip_text.versions(listing):
            if not is_version or version.endswith(cpu):
                return f"{distribution}=={version}" if is_version else cpu
        self._stages.note(f"the index has no CPU build of {distribution}; the usual one may take several GB")
        return distribution

    def _stage(self, argv: Argv) -> None:
        stages, started = self._stages, time.monotonic()
        stage = Stage(_STAGE, argv, log=self._log, folder=self._plan.home)
        stages.listener.emit(StageStarted(stage))
        code, output = self._start(argv)
        stages.records.append(replace(stage, exit_code=code, seconds=time.monotonic() - started))
        stages.listener.emit(StageFinished(stages.records[-1]))
        if code is None:
            raise self._failure(f"it took over {stages.case.timeouts[_STAGE]:g} s, which is timeouts.{_STAGE}")
        if code != 0:
            raise self._failure(printable(pip_text.complaint(output)))

    def _start(self, argv: Argv) -> tuple[int | None, str]:
        """Not as other stages are: nothing may reach a file or the terminal before the passwords are out of it."""
        self._write(f"$ {quoted(*argv)}\n")
        code, output = process.capture(argv, self._plan.variables, self._deadline - time.monotonic())
        self._write(text := pip_text.without_secrets(decode(output)))
        return code, text

    def _write(self, text: str) -> None:
        self._printed += text
        write_atomically(self._log, self._printed)

    def _failure(self, why: str) -> Stop:
        hint = f"`pip config list` shows the index in use. {self._plan.python.advice(may_offer=False)}"
        return Stop(Status.ERROR, f"cannot install {self._names}: {why}", hint, log=self._log)
