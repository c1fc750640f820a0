"""`make test-cluster`: the tests of this folder, in a network namespace that has only loopback."""

import os
import sys
from pathlib import Path

from tests.lab import isolated

command = isolated([sys.executable, "-m", "pytest", "-q", "-m", "cluster", str(Path(__file__).parent), *sys.argv[1:]])
if command is None:
    print("the cluster tests cannot run: no network namespace can be made here with `unshare -rn` and `ip`")
    sys.exit(1 if os.environ.get("CI") else 0)
os.execvp(command[0], command)
