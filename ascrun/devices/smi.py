"""Parsers for what npu-smi prints. Columns are found by their headers, since widths and order vary by driver."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_USAGE = re.compile(r"(\d{1,12})\s*/\s*(\d{1,12})")
_HEADER_NAME = re.compile(
    r"NPU ID|NPU Util|Slot ID|Chip Logic ID|Chip Phy-ID|Chip ID|Chip Name|Process [a-z]+(?: in container)?|\S+",
    re.IGNORECASE,
)
_FAULT = re.compile(r"failed|ret is -\d+|no NPU card|not be completely installed|permission denied", re.IGNORECASE)


@dataclass
class Row:
    npu_id: int
    chip_id: int
    name: str
    health: str = "UNKNOWN"
    memory_used_mb: int | None = None
    memory_total_mb: int | None = None
    process_count: int | None = None  # None: no process table covers this chip
    physical_id: int | None = None
    logical_id: int | None = None


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    version: str = ""
    fault: str = ""


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,9}", text) else None


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]


def _named(header: list[str], row: list[str]) -> dict[str, str]:
    """Values by lower-case column name. A cell holds several columns, and its last takes what is left over."""
    values: dict[str, str] = {}
    for titles, cell in zip(header, row, strict=False):
        names = [name.lower() for name in _HEADER_NAME.findall(titles)]
        values.update(zip(names, cell.split(None, max(len(names) - 1, 0)), strict=False))
    return values


def _memory(header: list[str], row: list[str]) -> tuple[int | None, int | None]:
    """HBM where the chip has it, else its DDR."""
    names = re.findall(r"(\w+)-Usage", " ".join(header))
    pairs = dict(zip(reversed(names), reversed(_USAGE.findall(" ".join(row[-1:]))), strict=False))
    for name in ("HBM", "Memory"):
        if name in pairs and int(pairs[name][1]):
            return int(pairs[name][0]), int(pairs[name][1])
    return None, None


def parse_info(text: str) -> Table:
    """`npu-smi info`: two header lines, two lines for each chip, then a table of processes."""
    version = re.search(r"Version:\s*(\S+)", text)
    table = Table(version=version[1] if version else "")
    lines = [_cells(line) for line in text.splitlines() if line.lstrip().startswith("|")]
    start = next((index for index, cells in enumerate(lines) if "Health" in cells), len(lines))
    end = next((index for index, cells in enumerate(lines) if "Process id" in cells), len(lines))
    chips = lines[start:end]
    for first, second in zip(chips[2::2], chips[3::2], strict=False):
        values = {**_named(chips[1], second), **_named(chips[0], first)}
        npu_id = _number(values.get("npu") or values.get("npu id"))
        if npu_id is None:
            continue
        row = Row(npu_id, _number(values.get("chip")) or 0, values.get("name", ""), values.get("health", "UNKNOWN"))
        row.memory_used_mb, row.memory_total_mb = _memory(chips[1], second)
        row.physical_id, row.logical_id = _number(values.get("phy-id")), _number(values.get("device"))
        table.rows.append(row)
    _count_processes(table.rows, lines[end:])
    if not table.rows:
        faults = [line.strip() for line in text.splitlines() if _FAULT.search(line)]
        table.fault = faults[-1] if faults else "no device table in its output"
    return table


def _count_processes(rows: list[Row], lines: list[list[str]]) -> None:
    for cells in lines[1:]:
        idle = re.search(r"No running processes found in NPU (\d+)", cells[0])
        values = _named(lines[0], cells)
        npu_id = _number(idle[1] if idle else values.get("npu") or values.get("npu id"))
        for row in rows:
            if row.npu_id == npu_id:
                here = not idle and row.chip_id == (_number(values.get("chip")) or 0)
                row.process_count = (row.process_count or 0) + here


def parse_map(text: str) -> list[Row]:
    """`npu-smi info -m`, without the management units, which are no devices."""
    lines = [line for line in text.splitlines() if line.strip()]
    start = next((index for index, line in enumerate(lines) if "NPU ID" in line), len(lines))
    rows = []
    for line in lines[start + 1 :]:
        values = _named([lines[start]], [line.strip()])
        npu_id = _number(values.get("npu id"))
        # The 950 has no logic column: there the NPU ID is the logical id.
        logical_id = _number(values["chip logic id"]) if "chip logic id" in values else npu_id
        name = values.get("chip name", "").strip()
        if npu_id is not None and logical_id is not None and name.lower() != "mcu":
            row = Row(npu_id, _number(values.get("chip id")) or 0, name, logical_id=logical_id)
            row.physical_id = _number(values.get("chip phy-id"))
            rows.append(row)
    return rows


def parse_board(text: str) -> str | None:
    """The full SoC name from `npu-smi info -t board`."""
    fields: dict[str, str] = {}
    for line in text.splitlines():
        name, found, value = line.partition(":")
        if found and value.strip() not in ("", "NA"):
            fields.setdefault(name.strip(), value.strip().replace(" ", ""))
    chip, variant = fields.get("Chip Name"), fields.get("NPU Name")
    if chip is None or not re.search(r"\d", chip):
        return None
    if not chip.startswith("Ascend"):
        return f"Ascend{chip}"
    return f"{chip}_{variant}" if variant else chip
