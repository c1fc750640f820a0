"""Reading the reports of mssanitizer and of the host compiler's sanitizers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path

from ascrun.core import logs
from ascrun.core.files import own_folder, real, shorten
from ascrun.core.model import Case
from ascrun.core.text import printable

MAX_FINDINGS = 200
_SHOWN = 20
_MAX_STACKS = 3
_MAX_FRAMES = 64
_WORDS = ("======", "[mssanitizer]", "Sanitizer", "runtime error: ", "  #", "irect leak of ", "FAILED")
_HEAD = re.compile(
    r"====== (?:ERROR|WARNING): (?!LeakCheck)(.*)|======\s+(Direct leak of .*)|\[mssanitizer\] Warning: ?(Register .*)"
    r"|==\d+== ?ERROR: AddressSanitizer: (.*?)(?: on (?:unknown )?(?:address )?0x.*| \(pc .*|: \(.*)?$"
    r"|^((?:Ind|D)irect leak of \d+ byte\(s\))"
)
_UNDEFINED = re.compile(r"(?:(.+?:\d+)(?::\d+)?|<unknown>): runtime error: (.*)")
_FRAME = re.compile(r"^(?:======)?\s+#(\d+) (?:(.*?:\d+)(?::\d+)?\s*$)?")
# The host's frames are "0xADDRESS in FUNCTION PATH", and both the function and the path can hold spaces.
_HOST_PATH = re.compile(r"0x\w+ in (?:.*? (/.*)|.* (\S+))$")
_PLACE = re.compile(r"======\s.*\b(?:code|allocated) in (?!pc current)(.+?:\d+)")
_NOT_THE_USERS = re.compile(
    r"^/usr/(?:include|lib)|/tikcpp/|/asc/(?:impl|include)/|libsanitizer|compiler-rt|sysdeps/|csu/"
)
_ENDING = re.compile(r"\[mssanitizer\] user program .* exited (?:abnormally|by signal\((\d+)\))")
_GAP = re.compile(r"No active sanitizer tool|temporarily ignored|records undetected|result is unreliable|record failed")
_REFUSAL = re.compile(r"\[mssanitizer\] ERROR: (?:.*(?:param|program|command|executable|CANNOT enable).*)")
# Its hooks in the program print these with no prefix.
_OWN_FAILURE = re.compile(
    r"(?:\[\w+\] )?(?:vallina func get|get vallina func \w+|get soc (?:version|name)|aclrtGetSocName get"
    r"|report to saniziter|Read socket path from environment|Client connect to server|Get device info"
    r"|Report (?:device type|device info|kernel info)) FAILED"
)


@dataclass(frozen=True)
class Finding:
    message: str
    places: tuple[str, ...]  # file:line in the user's code, for each stack of the report
    count: int = 1

    def __str__(self) -> str:
        place = self.places[0] if self.places else "(no line)"
        others = f", with {' and '.join(self.places[1:])}" * (len(self.places) > 1)
        return f"{place}: {self.message}{others}{f' ({self.count} times)' * (self.count > 1)}"


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    started: int = 0
    finished: int = 0
    admits_errors: bool = False
    gap: str = ""  # the first line which says that something went unchecked
    refusal: str = ""
    own_failure: str = ""  # the first line in which mssanitizer says that it could not do its work
    exit_code: int = 0  # the program's, as far as mssanitizer tells it


class _Collector:
    """Equal findings, which come once for each block and tile, become one with a count."""

    def __init__(self, is_foreign: Callable[[str], bool]) -> None:
        self._is_foreign = is_foreign
        self._counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
        self._message: str | None = None
        self._stacks: list[list[str]] = []

    def open(self, message: str | None) -> None:
        if self._message is not None:
            own = [it for stack in self._stacks for it in islice(filterfalse(self._is_foreign, stack), 1)]
            places = own or [stack[-1] for stack in self._stacks if stack][:1]
            key = self._message, tuple(dict.fromkeys(map(_as_the_user_knows_it, places)))
            if key in self._counts or len(self._counts) < MAX_FINDINGS:
                self._counts[key] += 1
        self._message, self._stacks = message and printable(message.strip(" :")), []

    def add_frame(self, place: str | None, starts_stack: bool) -> None:
        if len(self._stacks) > _MAX_STACKS:
            return
        if starts_stack or not self._stacks:
            self._stacks.append([])
        if place and len(self._stacks) <= _MAX_STACKS and len(self._stacks[-1]) < _MAX_FRAMES:
            self._stacks[-1].append(printable(place))

    def close(self) -> list[Finding]:
        self.open(None)
        return [Finding(message, places, count) for (message, places), count in self._counts.items()]


def _as_the_user_knows_it(place: str) -> str:
    """An operator is built from a copy in the cache, which is not the file to edit."""
    copied = re.search(r"/(op_(?:kernel|host)/.*)", place) if place.startswith(f"{own_folder('cache')}/") else None
    return copied[1] if copied else shorten(Path(place))


def _homes(case: Case) -> tuple[str, ...]:
    return tuple(f"{path}/" for path in (case.toolchain.home, real(case.toolchain.home)))


def own_place(stack: Sequence[str], case: Case) -> tuple[str, ...]:
    """The innermost place of a stack that is in the user's code, if it has one."""
    own = (place for place in stack if not place.startswith(_homes(case)) and not _NOT_THE_USERS.search(place))
    return tuple(map(_as_the_user_knows_it, islice(own, 1)))


def listing(found: Sequence[Finding]) -> str:
    return "\n".join([*map(str, found[:_SHOWN]), *([f"... and {len(found) - _SHOWN} more"] * (len(found) > _SHOWN))])


def read(log: Path, case: Case) -> Report:
    homes = _homes(case)
    return parse(logs.lines_with(log, *_WORDS), lambda place: place.startswith(homes))


def parse(lines: Iterable[str], in_toolchain: Callable[[str], bool]) -> Report:
    report = Report()
    collector = _Collector(lambda place: in_toolchain(place) or bool(_NOT_THE_USERS.search(place)))
    for line in lines:
        if head := _HEAD.search(line):
            collector.open(next(filter(None, head.groups()), "an error"))
        elif undefined := _UNDEFINED.match(line):
            collector.open(f"undefined behaviour: {undefined[2]}")
            # Where this is a header's line, the stack that follows reaches the user's.
            collector.add_frame(undefined[1], starts_stack=True)
        elif frame := _FRAME.match(line):
            host = _HOST_PATH.match(frame[2] or "")
            collector.add_frame(host[1] or host[2] if host else frame[2], starts_stack=frame[1] == "0")
        elif place := _PLACE.search(line):
            collector.add_frame(place[1], starts_stack=True)
        else:
            _note_progress(report, line)
    report.findings = collector.close()
    return report


def _note_progress(report: Report, line: str) -> None:
    report.admits_errors |= "See all detected errors" in line or "====== ERROR" in line
    if _OWN_FAILURE.match(line):
        report.own_failure = report.own_failure or printable(line.strip())
    if "[mssanitizer]" not in line:
        return
    text = printable(line[line.index("[mssanitizer]") :].strip())
    report.started += " sanitizer on kernel " in line
    report.finished += "Sanitizer finished on kernel" in line
    if _GAP.search(line):
        report.gap = report.gap or text
    elif _REFUSAL.search(line):
        report.refusal = report.refusal or text
    elif ending := _ENDING.search(line):
        report.exit_code = -int(ending[1]) if ending[1] else 1
