"""`ascrun devices`."""

from __future__ import annotations

from pathlib import Path

from ascrun.cli import options, output
from ascrun.cli.options import Json
from ascrun.core.errors import HostError

_STYLES = {"free": "green", "busy": "yellow", "leased": "yellow", "faulty": "red", "hidden": "dim"}


def devices(json: Json = False) -> int:
    """Show the NPUs of this host, by the logical id that --device takes."""
    from ascrun.devices import lease, presence
    from ascrun.planning.planner import Planner

    survey = Planner(options.request([Path()], {})).survey
    if not survey.devices and presence.npu_sign():
        raise HostError(
            survey.fault, "`ascrun doctor` checks the driver. In a container, see that no other one holds the device."
        )
    holders = {card.id: lease.holder(card.lock_name) for card in survey.devices}
    rows: list[list[output.Part]] = [
        [
            str(card.id),
            f"{card.npu_id}/{card.chip_id}",
            _chip(card.soc, card.name),
            card.arch or "?",
            card.health,
            f"{card.memory_used_mb} / {card.memory_total_mb}" if card.memory_total_mb else "?",
            (f"leased by {holders[card.id]}", _STYLES["leased"])
            if holders[card.id]
            else (card.state, _STYLES[card.state]),
        ]
        for card in survey.devices
    ]
    if rows:
        output.table(("id", "npu/chip", "soc", "arch", "health", "memory (MB)", "state"), rows)
    else:
        output.say(f"no NPU: {survey.fault}")
    leased = {"available": False, "state": "leased"}
    listed = [{**it.to_json(), **(leased if holders[it.id] else {}), "holder": holders[it.id]} for it in survey.devices]
    output.document({"devices": listed})
    return 0


def _chip(soc: str | None, name: str) -> str:
    """With npu-smi's name for it, where that is another."""
    return f"{soc} ({name})" if soc and name not in soc else soc or name or "?"
