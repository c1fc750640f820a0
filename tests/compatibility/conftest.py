import subprocess
import sys
import sysconfig

import pytest

from tests.machine import CHECKOUT
from tests.prerequisites import skip_outside_ci

RELEASED = "4d507b6"


@pytest.fixture(scope="session")
def released_python(tmp_path_factory):
    """The start of a command line for a Python that imports the released ascrun."""
    folder = tmp_path_factory.mktemp("released")
    parts = ("ascrun", "presets", "toolchain", "examples")
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", RELEASED, *parts], capture_output=True, check=False)
    if archive.returncode:
        skip_outside_ci(f"this checkout lacks commit {RELEASED}: git fetch --unshallow")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    # -S, or the hook of the checkout's editable install would win over any path.
    python = ("env", f"PYTHONPATH={folder}:{sysconfig.get_path('purelib')}", sys.executable, "-S")
    found = subprocess.check_output([*python, "-c", "import ascrun; print(ascrun.__file__)"], cwd="/", text=True)
    assert found.startswith(str(folder))
    return python


@pytest.fixture
def released(released_python):
    """Options that give a machine's command to the released ascrun."""
    return {"command": (*released_python, "-m", "ascrun")}
