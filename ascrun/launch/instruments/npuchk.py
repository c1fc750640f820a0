"""Reading npuchk's logs. CANN's cpu mode writes one for each core, and prints nothing of what they hold."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ascrun.core import logs, process
from ascrun.core.files import is_file
from ascrun.core.model import Case
from ascrun.core.resources import preset_data
from ascrun.core.text import decode, printable
from ascrun.launch.instruments import sanitizer_report
from ascrun.launch.instruments.sanitizer_report import MAX_FINDINGS, Finding

_ERROR = re.compile(r"\[(Error[A-Z]\w{0,30})\]")
_INSTRUCTION = re.compile(r"### (\w{1,80})")
_FRAME = re.compile(r"  \s*(.+?)\(\+0x([0-9a-f]{1,16})\)")
_STACK_START = "# BackTrace #"
_WORDS = ("[Error", "### ", _STACK_START, "(+0x")
_MAX_FRAMES = 32
_SECONDS = 60


class Frame(NamedTuple):
    binary: str
    offset: int


class Entry(NamedTuple):
    kind: str  # such as ErrorRead3
    instruction: str
    stack: tuple[Frame, ...] = ()


class Source(NamedTuple):
    function: str
    place: str  # file:line; empty where the binary has no line numbers


class Report(NamedTuple):
    errors: list[Finding]
    suspicions: list[Finding]


def logs_in(folder: Path) -> list[Path]:
    return sorted(
        Path(top, name) for top, _, names in os.walk(folder) for name in names if name.endswith("_npuchk.log")
    )


def parse(lines: Iterable[str]) -> Iterator[Entry]:
    """An error follows its instruction, and has the next stack."""
    instruction, waiting = "", list[Entry]()
    stack: list[Frame] | None = None
    for line in lines:
        error = _ERROR.search(line)
        if not error and (frame := _FRAME.match(line)):
            if stack is not None and len(stack) < _MAX_FRAMES:
                stack.append(Frame(frame[1], int(frame[2], 16)))
            continue
        if stack is not None or len(waiting) >= MAX_FINDINGS:
            yield from (entry._replace(stack=tuple(stack or ())) for entry in waiting)
            waiting, stack = [], None
        if error:
            waiting.append(Entry(error[1], instruction))
        elif _STACK_START in line:
            stack = []
        elif named := _INSTRUCTION.match(line):
            instruction = named[1]
    yield from (entry._replace(stack=tuple(stack or ())) for entry in waiting)


def read(run_dir: Path, working_folder: Path, case: Case) -> Report:
    facts, entries = preset_data("instruments")["npuchk"], _counted(logs_in(run_dir))
    sources = _sources({frame for entry in entries for frame in entry.stack}, working_folder)
    found = {False: Counter[tuple[str, tuple[str, ...]]](), True: Counter[tuple[str, tuple[str, ...]]]()}
    for entry, number in entries.items():
        calls = [source for frame in entry.stack for source in sources.get(frame, ())]
        message = f"[{entry.kind}] {facts['meanings'].get(entry.kind, 'an error')}"
        message += f", in {entry.instruction}" * bool(entry.instruction)
        is_suspicion = (
            entry.kind in facts["suspicious"]
            or any(name in call.function for call in calls for name in facts["false_alarms_in"])
            or any(entry.kind in text for text in case.markers.ignored)
        )
        places = sanitizer_report.own_place([call.place for call in calls if call.place], case)
        found[is_suspicion][message, places] += number
    errors, suspicions = ([Finding(*key, number) for key, number in found[it].items()] for it in (False, True))
    return Report(errors[:MAX_FINDINGS], suspicions[:MAX_FINDINGS])


def _counted(paths: Iterable[Path]) -> Counter[Entry]:
    """Past the limit only the kind is kept, so that no flood of suspicions can hide an error."""
    entries: Counter[Entry] = Counter()
    # A log lists every instruction, and most have no error.
    faulty = (path for path in paths if any(logs.lines_with(path, "[Error")))
    for entry in chain.from_iterable(parse(logs.lines_with(path, *_WORDS)) for path in faulty):
        entries[entry if entry in entries or len(entries) < MAX_FINDINGS else Entry(entry.kind, "")] += 1
    return entries


def _sources(frames: set[Frame], working_folder: Path) -> Mapping[Frame, list[Source]]:
    """The innermost first, where calls were inlined."""
    sources: dict[Frame, list[Source]] = {}
    addr2line = process.which("addr2line", os.environ)
    for binary in {frame.binary for frame in frames if is_file(working_folder / frame.binary)} if addr2line else ():
        own = [frame for frame in frames if frame.binary == binary]
        # A frame holds the address after its call, which can belong to the next line.
        addresses = [hex(max(frame.offset - 1, 0)) for frame in own]
        argv = [str(addr2line), "-afiC", "-e", str(working_folder / binary), *addresses]
        answers = re.split(r"(?m)^0x[0-9a-f]+\n", decode(process.capture(argv, os.environ, _SECONDS)[1]))[1:]
        for frame, lines in zip(own, map(str.splitlines, answers), strict=False):
            places = (re.match(r"[^?].*:[1-9]\d*", line) for line in lines[1::2])
            pairs = zip(lines[::2], places, strict=False)
            sources[frame] = [Source(function, printable(place[0]) if place else "") for function, place in pairs]
    return sources
