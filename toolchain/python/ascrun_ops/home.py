"""The folder that a build uses in place of a CANN install, since the toolchain's own has no libraries in it."""

import shlex
import sys
from pathlib import Path

from . import HOME, MODE_VARIABLE, write
from .host_libraries import HostLibraries

MAIN = HOME / "python" / "ops_main.py"


def prepare(folder: Path, mode: str) -> list[str]:
    """Make the folder, and return the files whose change calls for making it again."""
    libraries = HostLibraries()
    built = libraries.library_folder()
    folder.mkdir(parents=True, exist_ok=True)
    for name, target in (("include", HOME / "include"), ("lib64", built)):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(target)

    # A CANN 8 project runs the scripts in its cmake/util with ASCEND_PYTHON_EXECUTABLE, and they import this package.
    start = (
        f"#!/bin/sh\nexport {MODE_VARIABLE}={shlex.quote(mode)}\n"
        f'export PYTHONPATH={shlex.quote(str(MAIN.parent))}"${{PYTHONPATH:+:$PYTHONPATH}}"\n'
    )
    for name, words in (
        ("bin/python", []),
        ("bin/operator-tool", [str(MAIN)]),
        ("toolkit/tools/opbuild/op_build", [str(MAIN), "generate"]),
    ):
        write(folder / name, f'{start}exec {shlex.join([sys.executable, "-B", *words])} "$@"\n', executable=True)
    return [str(built / "libnnopbase.so"), *map(str, libraries.sources), *libraries.dependencies()]
