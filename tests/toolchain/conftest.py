"""Fixtures that drive the bundled toolchain as a user does: through set_env.sh, bisheng and CMake."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.toolchain.support import ROOT, Toolchain, run_on_image

# The compiler driver is not part of the ascrun package, so its parsers are imported from where they lie.
sys.path.append(str(ROOT / "toolchain" / "python"))


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory: pytest.TempPathFactory) -> Toolchain:
    cache = os.environ.get("ASCRUN_TEST_CACHE")
    if not cache:
        # Each xdist worker has a folder of its own, inside one that the whole run shares.
        base = tmp_path_factory.getbasetemp()
        cache = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "toolchain-cache")
    return Toolchain(ROOT / "toolchain", Path(cache))


Built = Callable[..., Path]


@pytest.fixture(scope="session")
def program(toolchain: Toolchain, tmp_path_factory: pytest.TempPathFactory) -> Built:
    """Build a file of programs/ once for each mode and arch. Each holds many cases, as compiling is slow."""
    built: dict[tuple[str, ...], Path] = {}

    def build(name: str, mode: str = "cpu", arch: str = "dav-2201", *options: str) -> Path:
        key = (name, mode, arch, *options)
        if key not in built:
            output = tmp_path_factory.mktemp("program") / name
            source = Path(__file__).parent / "programs" / f"{name}.asc"
            flags = [f"--run-mode={mode}", f"--npu-arch={arch}", "-g", *options]
            toolchain.check("bisheng", source, *flags, "-Wall", "-Werror", "-o", output, cwd=output.parent)
            built[key] = output
        return built[key]

    return build


@pytest.fixture
def call(toolchain, program, tmp_path):
    """Run a call of programs/calls.asc and return its regions afterwards, or with `fails` its exit code's message."""

    def run(name, regions, *numbers, arch="dav-2201", dtype=None, fails=None):
        arguments = (name, dtype or regions[0].dtype.name, *numbers)
        built = program("calls", "cpu", arch)
        return run_on_image(toolchain, built, tmp_path, regions, 8192, *arguments, total=8, fails=fails)

    return run
