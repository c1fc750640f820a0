"""The install that an operator's build uses: the one in the cache, with tools that know the build's mode."""

import shlex
import sys
from pathlib import Path

from . import HOME, MODE_VARIABLE, write
from .install import Install

MAIN = HOME / "python" / "ops_main.py"


def prepare(folder: Path, mode: str) -> list[str]:
    """Make the folder, and return the files whose change calls for making it again."""
    libraries = Install()
    whole = libraries.home()
    folder.mkdir(parents=True, exist_ok=True)
    for target in whole.iterdir():
        if target.name not in ("bin", "toolkit"):
            (folder / target.name).unlink(missing_ok=True)
            (folder / target.name).symlink_to(target)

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
    return [str(whole / "lib64/libnnopbase.so"), *map(str, libraries.sources), *libraries.dependencies()]
