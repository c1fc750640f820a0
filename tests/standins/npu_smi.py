"""A stand-in npu-smi, and tables in the layouts of the real one."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Card:
    name: str = "910B3"
    npu: int = 0
    chip: int = 0
    logical: int | None = None
    health: str = "OK"
    used: int = 3400
    total: int = 65536
    processes: int = 0
    variant: str = ""


def cards(number, **facts):
    return [Card(npu=index, **facts) for index in range(number)]


def info(chips, layout="a2", pad=4, process_table=True):
    def line(*cells):
        return "| " + " | ".join(cell + " " * pad for cell in cells) + " |"

    gap = " " * pad
    rule = "+" + "=" * 60 + "+"
    second = {"a2": "", "a3": "Phy-ID", "310p": "Device", "950": ""}[layout]
    usage = f"Memory-Usage(MB){gap}" + ("" if layout == "310p" else "HBM-Usage(MB)")
    power = f"Power(W){gap}Temp(C){gap}Hugepages-Usage(page)"
    lines = [rule, line(f"npu-smi 25.2.0{gap}Version: 25.2.0"), rule]
    if layout == "950":
        lines += [line("NPU ID", "Name", "Health", power), line("", "", "Bus-Id", f"NPU Util(%) {usage}")]
    else:
        lines += [
            line(f"NPU{gap}Name", "Health", power),
            line(f"Chip{gap}{second}", "Bus-Id", f"AICore(%){gap}{usage}"),
        ]
    for position, card in enumerate(chips):
        memory = f"0{gap}" + ("" if layout == "310p" else f"11 / 22{gap}") + f"{card.used:<5}/ {card.total}"
        readings = f"90.5{gap}40{gap}0 / 0"
        if layout == "950":
            rows = [(str(card.npu), card.name, card.health, readings), ("", "", "0000:01:00.0", memory)]
        else:
            extra = f"{gap}{position}" if second else ""
            rows = [(f"{card.npu}{gap}{card.name}", card.health, readings), (f"{card.chip}{extra}", "NA", memory)]
        lines += [rule, *(line(*row) for row in rows)]
    if process_table:
        owner = "NPU ID" if layout == "950" else f"NPU{gap}Chip"
        lines += [rule, line(owner, "Process id", "Process name", "Process memory(MB)", "Process id in container")]
        for npu in dict.fromkeys(card.npu for card in chips):
            running = [card for card in chips if card.npu == npu for _ in range(card.processes)]
            owners = [str(npu) if layout == "950" else f"{npu}{gap}{card.chip}" for card in running]
            lines += [line(who, "4242", "python", "900", "NA") for who in owners]
            lines += [] if running else [line(f"No running processes found in NPU {npu}")]
    return "\n".join([*lines, rule, ""])


def mapping(chips, layout="a2"):
    if layout == "950":
        rows = [f"{card.npu}   1   0   {card.npu}   {card.name}" for card in chips]
        return "\n".join(["NPU ID  Slot ID  Chip ID  Chip Phy-ID  Chip Name", *rows, ""])
    lines = ["\tNPU ID      Chip ID      Chip Logic ID      Chip Name"]
    for position, card in enumerate(chips):
        name = card.name if card.name.startswith("Ascend") else f"Ascend {card.name}"
        lines += [f"\t{card.npu}    {card.chip}    {position if card.logical is None else card.logical}    {name}"]
        lines += [f"\t{card.npu}    2    -    Mcu"]
    return "\n".join([*lines, ""])


def install(folder, chips=(), layout="a2", says=None, hangs=False, only_info=None):
    """Like the real one, it prints its errors on stdout, and the 950's rejects -c."""
    answers = {"info": says or info(chips, layout), "info -m": says or mapping(chips, layout)}
    for card in chips:
        board = f"  NPU ID : {card.npu}\n  NPU Name : {card.variant}\n  Chip Name : {card.name}\n"
        answers[f"info -t board -i {card.npu}" + ("" if layout == "950" else f" -c {card.chip}")] = board
    answers = {"info": only_info} if only_info else answers
    folder.mkdir(parents=True, exist_ok=True)
    _replace(folder / "npu-smi.json", json.dumps(answers))
    start = shlex.join([sys.executable, "-IS", __file__, str(folder / "npu-smi.json")])
    note = f'echo "$*" >> {shlex.quote(str(folder / "npu-smi.log"))}'
    _replace(folder / "npu-smi", f"#!/bin/sh\n{note}\n" + ("sleep 600\n" if hangs else f'exec {start} "$@"\n'))


def _replace(path, text):
    """A test may change the cards while ascrun is looking."""
    partial = path.with_name("npu-smi.partial")
    partial.write_text(text)
    partial.chmod(0o755)
    partial.replace(path)


def calls(folder):
    log = folder / "npu-smi.log"
    return log.read_text().splitlines() if log.exists() else []


if __name__ == "__main__":
    answer = json.loads(Path(sys.argv[1]).read_text()).get(" ".join(sys.argv[2:]))
    print(answer or "Error parameter of -c")
    sys.exit(0 if answer and "failed" not in answer else 1)
