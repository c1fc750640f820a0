"""A real Ray head and workers on one machine. Ray reaches outside by default, so it gets only a loopback device.

Each worker is a scratch machine with its own CANN, cards and locks, and is declared by `ascrun cluster join`.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.machine import Machine

_LOOPBACK_ONLY = ("unshare", "-rn", "sh", "-ec", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up; exec "$@"', "sh")
_QUICK_HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_timeout_ms": 10_000,
    "health_check_failure_threshold": 4,
}


def is_isolated():
    return [name for _, name in socket.if_nameindex() if name == "lo" or psutil.net_if_stats()[name].isup] == ["lo"]


def isolated(command):
    """The command, in a network namespace of its own; None where none can be made."""
    can = shutil.which("unshare") and subprocess.run([*_LOOPBACK_ONLY, "true"], check=False).returncode == 0
    return [*_LOOPBACK_ONLY, *command] if can else None


@contextlib.contextmanager
def _environment(variables):
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class Lab:
    def __init__(self, folder):
        assert is_isolated(), "Ray is started only in a network namespace that has nothing but loopback"
        self.folder = folder
        self.hosts, self._nodes = {}, {}
        self._sockets = tempfile.mkdtemp(prefix="ray", dir="/tmp")  # their paths must be short
        (folder / ".ray").mkdir(0o700, parents=True)
        (folder / ".ray/auth_token").touch(0o600)
        (folder / ".ray/auth_token").write_text(os.urandom(32).hex())
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        self.env = {
            "HOME": str(folder),
            "RAY_TMPDIR": self._sockets,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }

    def __enter__(self):
        os.environ.update(self.env, RAY_AUTH_MODE="token")
        from ray.cluster_utils import Cluster

        self._cluster = Cluster()
        quiet = {"include_dashboard": False, "no_monitor": True, "_system_config": _QUICK_HEALTH_CHECKS}
        self._cluster.add_node(num_cpus=0, node_ip_address="127.0.0.1", **quiet)
        self.address = self._cluster.address
        return self

    def __exit__(self, *error):
        started = psutil.Process().children(recursive=True)
        self._cluster.shutdown()
        for process in started:
            with contextlib.suppress(psutil.Error):
                process.kill()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def machine(self, folder):
        """One that can reach the cluster, and has neither CANN nor cards."""
        machine = Machine(Path(folder))
        machine.env.update(self.env)
        return machine

    def join(self, name, cards, jobs=2, labels=None, **layout):
        machine = self.hosts[name] = self.machine(tempfile.mkdtemp(prefix=name, dir=self.folder))
        machine.env.update(XDG_CACHE_HOME=str(machine.home / "cache"), LAB_HOST=name)
        machine.add_cann()
        machine.add_npus(cards, **layout)
        start = machine.plain("cluster", "join", self.address, "--name", name, "-j", jobs, "-n", "--json").json
        declared = {key: start["options"][key] for key in ("num_cpus", "resources", "labels")}
        declared["labels"].update(labels or {})
        with _environment({**machine.env, **start["variables"]}):
            self._nodes[name] = self._cluster.add_node(node_ip_address="127.0.0.1", **declared)
        return machine

    def kill(self, name):
        """By its pid. Ray does not miss a node whose process has not been reaped."""
        node = self._nodes.pop(name)
        (raylet,) = node.all_processes["raylet"]
        workers = psutil.Process(raylet.process.pid).children(recursive=True)
        raylet.process.kill()
        raylet.process.wait()
        for process in workers:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._cluster.remove_node(node, allow_graceful=False)
