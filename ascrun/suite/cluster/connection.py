"""Reaching a cluster, and finding the hosts that have joined it."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ascrun.core.errors import HostError
from ascrun.core.resources import VERSION
from ascrun.core.text import printable
from ascrun.suite.cluster import node

_CONNECT_SECONDS = 20
_ON_A_NODE = "Run this on the head or on a host that has joined it, with the head's ~/.ray/auth_token."


@dataclass(frozen=True)
class Member:
    node_id: str
    name: str
    is_alive: bool
    ascrun: str
    arch: str
    cann: str
    cards: int
    jobs: int


@contextmanager
def connected(address: str) -> Iterator[None]:
    node.require_ray()
    node.require_listening(address)
    node.require_token()
    # Ray takes its switches from the environment alone. They stay, since its threads and exit hooks outlive a session.
    os.environ.update(node.variables())
    import ray

    failures: list[BaseException] = []

    def start() -> None:
        try:
            ray.init(node.spell_address(address), log_to_driver=False, logging_level=logging.CRITICAL)
        except BaseException as error:
            failures.append(error)

    # In a thread, since Ray has no deadline for this, and would replace our handler of SIGTERM.
    thread = threading.Thread(target=start, daemon=True)
    thread.start()
    thread.join(_CONNECT_SECONDS)
    if thread.is_alive():
        raise HostError(f"{address} gave no answer as a Ray head within {_CONNECT_SECONDS} s", _ON_A_NODE)
    for error in failures:
        said = " ".join(printable(str(error)).split())[:400]
        hint = "Install the same Ray and Python on every host." if "mismatch" in said.lower() else _ON_A_NODE
        raise HostError(f"cannot use the cluster at {address}: {said}", hint)
    try:
        yield
    finally:
        ray.shutdown()


def members() -> list[Member]:
    """One that was lost and has joined again is listed once."""
    import ray

    found: dict[str, Member] = {}
    for it in sorted(ray.nodes(), key=lambda it: not it["Alive"]):
        labels = it.get("Labels") or {}
        if (name := labels.get(node.HOST)) is None or (name in found and not it["Alive"]):
            continue
        name += f"-{it['NodeID'][:4]}" if name in found else ""
        ascrun, arch, cann = (labels[label] for label in (node.ASCRUN, node.ARCH, node.CANN))
        cards = int(it["Resources"].get(node.CARDS, 0))
        found[name] = Member(it["NodeID"], name, it["Alive"], ascrun, arch, cann, cards, int(labels[node.JOBS]))
    return [found[name] for name in sorted(found)]


def require_usable(alive: list[Member], address: str) -> None:
    if not alive:
        raise HostError(f"no host has joined the cluster at {address}", f"On each: ascrun cluster join {address}")
    for member in (member for member in alive if member.ascrun != VERSION):
        raise HostError(
            f"{member.name} has ascrun {member.ascrun}, and this is {VERSION}", "Install the same one on every host."
        )
