"""Recognising the lines by which programs and scripts give their verdict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ascrun.core import logs
from ascrun.core.logs import read_tail
from ascrun.core.recipe import Markers
from ascrun.core.resources import preset_data
from ascrun.core.text import printable, without_colour
from ascrun.verdict import counts

_SAMPLE_BYTES = 4096
_FLOOD = 8  # so many words in the sample mean that most lines hold one
_MAX_WORDINGS = 256
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_ASSEMBLED_PASS = re.compile(r"(?i)\s*pass(ed)?[!.]?\s*")
_DIGIT = re.compile(r"[0-9]")
# A folder or a test may be called anything.
_PATH = re.compile(r"""(?<![^\s"'(=])\.{0,2}/[\w.-]+/[\w./-]*|\S+\.py::\S+""", re.ASCII)
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n+(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.MULTILINE)
_PYTEST = re.compile(r"^(?:=+ )?((?:\d+ \w+, )*\d+ \w+|no tests ran) in [\d.]+s.*$", re.MULTILINE)


@dataclass
class Findings:
    """The first line of each kind."""

    passed: str | None = None
    failed: str | None = None
    doubted: str | None = None  # it speaks of a failure, and cannot be read


class Reading(NamedTuple):
    kind: str | None = None  # "fail", "doubt", "pass" or "weak"
    progress: counts.Progress | None = None


@cache
def _known(kind: str) -> re.Pattern[str]:
    """All markers of the kind, as one pattern."""
    rows = preset_data("markers")["pass" if kind == "weak" else kind]
    regexes = (row["regex"] for row in rows if row.get("weak", False) == (kind == "weak"))
    return re.compile("|".join(f"(?i:{it[4:]})" if it.startswith("(?i)") else it for it in regexes), re.ASCII)


class Scanner:
    def __init__(self, own: Markers) -> None:
        self._own = own
        texts = {"pass": own.passing, "fail": own.failing, "doubt": ()}
        self._without_numbers = {kind: [re.sub("[1-9]", "0", text) for text in texts[kind]] for kind in texts}
        self._words = {
            kind: {spelling.lower() for text in (*words, *texts[kind]) for spelling in logs.spellings(text)}
            for kind, words in preset_data("markers")["words"].items()
        }

    def read(self, line: str) -> Reading:
        own = self._own
        if any(text in line for text in own.ignored):
            return Reading()
        if any(text in line for text in own.failing):
            return Reading("fail")
        stated = next((text for text in own.passing if text in line), None)
        return _read(line.replace(stated, " "), is_stated=True) if stated else _read(line, is_stated=False)

    def holds_pass_line(self, strings: Sequence[str]) -> bool:
        """Whether code with these string literals can print a pass. A lone "pass" is a line put together later."""
        lines = self._lines(strings, "pass")
        return any(_ASSEMBLED_PASS.fullmatch(it) or self._is_pass(self.read(it), it, strings) for it in lines)

    def _lines(self, strings: Iterable[str], kind: str) -> Iterator[str]:
        lines = (line[: logs.CONTEXT] for text in strings for line in without_colour(text).splitlines())
        lowered = ((line, line.encode(errors="replace").lower()) for line in lines)
        return (line for line, text in lowered if any(word in text for word in self._words[kind]))

    def _is_pass(self, reading: Reading, line: str, strings: Sequence[str]) -> bool:
        """`Add completed successfully!` is a verdict beside `Add failed!`, and otherwise only says that it ended."""
        if reading.kind != "weak":
            return reading.kind == "pass"
        others = (it for it in self._lines(strings, "doubt") if it.split()[:1] == line.split()[:1])
        return any(self.read(other).kind in ("fail", "doubt") for other in others)

    def scan(self, log: Path, strings: Sequence[str] = ()) -> Findings:
        """Reads a log of any size in bounded memory. `strings` are those of the code that wrote it."""
        found, series = Findings(), _Series()
        with log.open("rb") as file:
            for piece in map(logs.without_repeats, logs.pieces(file.read)):
                wanted = {"fail": True, "doubt": not found.doubted, "pass": not found.passed}
                for line in self._candidates(piece, [kind for kind in wanted if wanted[kind]]):
                    reading = self.read(line)
                    if reading.kind == "fail" or (reading.progress and not series.goes_on(reading.progress, line)):
                        found.failed = printable(line.strip())
                        return found
                    if reading.kind == "doubt":
                        found.doubted = found.doubted or printable(line.strip())
                    elif not found.passed and self._is_pass(reading, line, strings):
                        found.passed = printable(line.strip())
        found.failed = series.unfinished
        return found

    def _candidates(self, piece: bytes, kinds: Sequence[str]) -> Iterator[str]:
        """The lines that hold some marker's word, in order and each wording once."""
        lowered = piece.lower()
        present = [word for word in set().union(*(self._words[kind] for kind in kinds)) if word in lowered]
        if sum(lowered.count(word, 0, _SAMPLE_BYTES) for word in present) > _FLOOD and self._is_idle(piece, kinds):
            return
        for line in dict.fromkeys(piece[start:end] for start, end in logs.spans(lowered, present)):
            yield from logs.readings(line)

    def _is_idle(self, piece: bytes, kinds: Sequence[str]) -> bool:
        """Whether a flood of lines that differ only in their numbers holds no verdict, whatever the numbers."""
        wordings = set(piece.translate(_ZEROS).split(b"\n"))
        if len(wordings) > _MAX_WORDINGS or any(len(it) > logs.CONTEXT or not it.isascii() for it in wordings):
            return False
        own = [text for kind in kinds for text in self._without_numbers[kind]]
        return not any(
            counts.has_counts(line)
            or ("doubt" in kinds and counts.pairs_values(line))
            or _read(line, is_stated=False).kind in (*kinds, "weak")
            or any(text in line for text in own)
            for line in map(bytes.decode, wordings)
        )


@lru_cache(maxsize=1024)
def _read(line: str, is_stated: bool) -> Reading:
    """`is_stated` says that it held a pass line of the user's own, which settles any doubt."""
    if not is_stated and _known("noise").search(line):
        return Reading()
    line = _PATH.sub(" ", line)
    rest, kinds, progress = counts.read(line) if _DIGIT.search(line) else counts.Counted(line, set())
    rest = _known("decoys").sub(" ", rest)
    kinds |= {"pass"} if is_stated else set()
    for kind in ("fail", "pass") if is_stated else ("fail", "doubt", "pass", "weak"):
        if kind in kinds or _known(kind).search(rest):
            return Reading(kind, progress)
    return Reading(None, progress)


class _Series:
    """The lines that count passes, such as `Test 2/3 PASSED`."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[int, str]] = {}

    def goes_on(self, progress: counts.Progress, line: str) -> bool:
        before, _ = self._open.pop(progress.series, (0, ""))
        if progress.done == progress.whole:
            return progress.done > 0 and before in (0, progress.done - 1)
        self._open[progress.series] = progress.done, line
        return progress.done == before + 1 and len(self._open) <= _MAX_WORDINGS

    @property
    def unfinished(self) -> str | None:
        return next((printable(line.strip()) for _, line in self._open.values()), None)


def python_test_summary(log: Path) -> Findings:
    """The closing line of unittest or pytest. A run in which every test was skipped has checked nothing."""
    tail = printable(read_tail(log))
    if summaries := _UNITTEST.findall(tail):
        ran, outcome, details = summaries[-1]
        skipped = re.search(r"skipped=(\d+)", details)
        line = f"Ran {ran} tests: {outcome} {details}".strip()
        is_pass = outcome == "OK" and int(ran) > (int(skipped[1]) if skipped else 0)
    elif summaries := _PYTEST.findall(tail):
        line = summaries[-1]
        is_pass = re.search(r"\d+ passed", line) is not None and re.search(r"\d+ (failed|error)", line) is None
    else:
        return Findings()
    return Findings(passed=line) if is_pass else Findings(failed=line)
