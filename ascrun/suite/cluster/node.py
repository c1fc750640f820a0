"""What a host tells the cluster about itself, and the `ray start` that says it. Nothing here imports Ray."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import secrets
import site
import socket
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ascrun.core import locks
from ascrun.core.errors import HostError, UsageError
from ascrun.core.files import own_folder
from ascrun.core.resources import VERSION
from ascrun.devices import presence
from ascrun.planning.planner import Planner
from ascrun.project.settings import SuiteSettings
from ascrun.suite import budget

PORT = 6379
CARDS, CARD_TURNS = "ascrun_cards", "ascrun_card_turns"
HOST, ASCRUN, JOBS, ARCH, CANN = (f"ascrun/{name}" for name in ("host", "version", "jobs", "arch", "cann"))
_MAX_LANES = 32  # each is a Python process; on a larger host each lane builds with several cores
TURNS_PER_CARD = 12  # divided among the cases that are under way for it
# Ray would hand out its own NPU resource with no lease, in any order, and with no regard for the host's other users.
_NO_NPU = {"NPU": 0}
_CONNECT_SECONDS = 5
_OBJECT_STORE_BYTES = 1 << 30  # Ray would take a third of the memory


@dataclass(frozen=True)
class StartCommand:
    options: Mapping[str, object]  # of `ray start`
    variables: Mapping[str, str]

    @property
    def command(self) -> list[str]:
        words = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
        for name, value in self.options.items():
            flag = f"--{name.replace('_', '-')}"
            if name == "labels" and isinstance(value, dict):
                value = ",".join(f"{label}={text}" for label, text in value.items())
            text = json.dumps(value) if isinstance(value, dict | bool) else value
            words += [] if value is None else [flag] if value is True else [f"{flag}={text}"]
        return words


def require_ray() -> None:
    if importlib.util.find_spec("ray") is None:
        raise HostError("a cluster needs Ray, which is not installed", "In ascrun's checkout: pip install '.[cluster]'")


def parse_address(text: str) -> tuple[str, int]:
    match = re.fullmatch(
        r"(?:\[([0-9A-Fa-f:]+)\]|([A-Za-z0-9][\w.-]{0,252}))(?::([0-9]{1,5}))?", text.strip(), re.ASCII
    )
    if not match or not 0 < int(match[3] or PORT) < 65536:
        raise UsageError(f"{text!r} is not the address of a head", f"Write HOST or HOST:PORT, as in npu-a:{PORT}.")
    return match[1] or match[2], int(match[3] or PORT)


def spell_address(text: str) -> str:
    host, port = parse_address(text)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def require_listening(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    try:
        socket.create_connection(parse_address(address), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise HostError(
            f"no head answers at {spell_address(address)}: {reason}",
            "Start it there with `ascrun cluster head`.",
        ) from None


def token_file() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or os.path.expanduser("~/.ray/auth_token"))


def has_token() -> bool:
    return bool(os.environ.get("RAY_AUTH_TOKEN")) or token_file().is_file()


def wants_token() -> bool:
    return os.environ.get("RAY_AUTH_MODE", "token").lower() == "token"


def require_token() -> None:
    if wants_token() and not has_token():
        raise HostError(f"there is no cluster token in {token_file()}", "Copy that file from the head.")


def variables() -> dict[str, str]:
    """For every process that is part of the cluster."""
    token = {"RAY_AUTH_TOKEN_PATH": str(token_file())} if wants_token() and "RAY_AUTH_TOKEN" not in os.environ else {}
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",  # or Ray reports that its reports are off
        "RAY_EXPERIMENTAL_NOSET_ASCEND_RT_VISIBLE_DEVICES": "1",
        "RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token"),
        **token,
    }


def cache_folder() -> Path:
    return own_folder("cache") / "cluster"


def head(port: int, address: str | None) -> StartCommand:
    """It runs no case: a head with cards also joins."""
    options = {
        "head": True,
        "port": port,
        "node_ip_address": address,
        "num_cpus": 0,
        "resources": _NO_NPU,
        "include_dashboard": False,
        "no_monitor": True,
        "object_store_memory": _OBJECT_STORE_BYTES,
    }
    home = {"HOME": str(cache_folder() / "head"), "PYTHONUSERBASE": site.getuserbase()}
    return StartCommand(options, {**variables(), **home})


def prepare_head() -> None:
    locks.claim(cache_folder() / "head")
    # Without this file in its home, Ray asks the metadata services of several clouds where it is.
    (cache_folder() / "head" / "ray_bootstrap_config.yaml").write_text("{}\n")
    if wants_token() and not has_token():
        token_file().parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(token_file(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(secrets.token_hex(32))


def lanes(jobs: int) -> int:
    """How many cases a host works on at once, besides those on its cards."""
    return min(jobs, _MAX_LANES)


def worker(planner: Planner, head_address: str, name: str | None, address: str | None) -> StartCommand:
    toolchain = planner.default_toolchain()
    if presence.npu_sign() and not planner.survey.devices:
        raise HostError(f"no NPU device: {planner.survey.fault}", "`ascrun doctor` checks the driver.")
    cards = [card for card in planner.survey.devices if card.visible]
    jobs = planner.settings().jobs or budget.default_jobs(SuiteSettings().memory_per_job_mb)
    labels = {
        HOST: name or os.uname().nodename,
        ASCRUN: VERSION,
        JOBS: str(jobs),
        ARCH: ".".join(sorted({card.arch or "unknown" for card in cards})) or "none",
        CANN: toolchain.version if toolchain.kind == "cann" else toolchain.kind,
    }
    options = {
        "address": spell_address(head_address),
        "node_ip_address": address,
        "num_cpus": lanes(jobs) + len(cards),
        "resources": {**_NO_NPU, CARDS: len(cards), CARD_TURNS: TURNS_PER_CARD * len(cards)},
        "labels": {label: _label_value(text) for label, text in labels.items()},
        "object_store_memory": _OBJECT_STORE_BYTES,
    }
    is_named = planner.layers(planner.request.folder).nearest_with("cann")
    chosen = {"ASCRUN_CANN": str(toolchain.home)} if is_named else {}
    return StartCommand(options, {**variables(), **chosen})


def _label_value(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "-", text)[:63].strip("_.-") or "host"
