"""The Python that runs a project's scripts, and the modules that it has."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.text import decode

_PROBE = (
    "import sys, importlib.util as u; sys.path[:] = filter(None, sys.path); "
    "print('\\nmissing:', *[name for name in sys.argv[1:] if u.find_spec(name) is None])"
)
_DISTRIBUTIONS = {
    "cv2": "opencv-python",
    "yaml": "pyyaml",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "torch_npu": "torch-npu",
    "attr": "attrs",
}


class Python(NamedTuple):
    program: str
    missing: tuple[str, ...]
    instead_of: str | None = None  # the user's own, when it was passed over

    @property
    def install_command(self) -> str:
        packages = [_DISTRIBUTIONS.get(name, name) for name in self.missing]
        return shlex.join([self.program, "-m", "pip", "install", *packages])


def preferred(configured: str | None, environment: Mapping[str, str]) -> str | None:
    if configured:
        return process.which(configured, environment)
    active = (environment.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    candidates = [*(os.path.join(prefix, "bin", "python3") for prefix in active if prefix), "python3"]
    return next(filter(None, (process.which(candidate, environment) for candidate in candidates)), None)


def _missing(program: str, modules: Sequence[str], environment: Mapping[str, str]) -> tuple[str, ...] | None:
    code, output = process.capture([program, "-c", _PROBE, *modules], environment, 60)
    _, found, names = decode(output).rpartition("\nmissing:")
    return tuple(names.partition("\n")[0].split()) if code == 0 and found else None


def choose(configured: str | None, modules: Sequence[str], environment: Mapping[str, str]) -> Python:
    """The user's Python; ascrun's own only where that one lacks NumPy."""
    program = preferred(configured, environment)
    missing = _missing(program, modules, environment) if program else None
    if configured and (program is None or missing is None):
        raise HostError(
            f"the configured Python, {configured}, does not start", "Correct --python, or python in ascrun.toml."
        )
    if program and missing is not None and (configured or "numpy" not in missing):
        return Python(program, missing)
    own = _missing(sys.executable, modules, environment)
    if own is None:
        raise HostError(
            f"{sys.executable} does not start in the toolchain's environment", "Check PYTHONPATH and PYTHONHOME."
        )
    if own and program and missing:
        return Python(program, missing)  # neither will do, and the user's is the one to mend
    return Python(sys.executable, own, instead_of=program)


def require(configured: str | None, modules: Sequence[str], environment: Mapping[str, str]) -> Python:
    python = choose(configured, modules, environment)
    if python.missing:
        raise HostError(
            f"the project's scripts import {', '.join(python.missing)}, which {python.program} does not have",
            f"Install with: {python.install_command}",
        )
    return python
