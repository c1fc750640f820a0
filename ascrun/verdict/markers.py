"""Recognising the lines by which programs and scripts give their verdict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ascrun.core import logs
from ascrun.core.logs import read_tail
from ascrun.core.recipe import Markers
from ascrun.core.resources import preset_data
from ascrun.core.text import printable, without_colour

_SAMPLE_BYTES = 4096
_FLOOD = 8  # so many words in the sample mean that most lines hold one
_MAX_WORDINGS = 256
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_ASSEMBLED_PASS = re.compile(r"(?i)\s*pass(ed)?[!.]?\s*")
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n+(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.MULTILINE)
_PYTEST = re.compile(r"^(?:=+ )?((?:\d+ \w+, )*\d+ \w+|no tests ran) in [\d.]+s.*$", re.MULTILINE)


@dataclass
class Findings:
    """The first line of each kind."""

    passed: str | None = None
    failed: str | None = None


class Scanner:
    def __init__(self, own: Markers) -> None:
        known = preset_data("markers")

        def patterns(kind: str, texts: Iterable[str]) -> list[re.Pattern[str]]:
            regexes = [*(marker["regex"] for marker in known[kind]), *map(re.escape, texts)]
            return [re.compile(text, re.ASCII) for text in regexes]

        self._passing = patterns("pass", own.passing)
        self._failing = patterns("fail", own.failing)
        self._decoys = patterns("decoys", ())
        self._ignored = own.ignored
        texts = {"pass": own.passing, "fail": own.failing}
        self._without_numbers = {
            kind: patterns(kind, (re.sub("[1-9]", "0", text) for text in texts[kind])) for kind in texts
        }
        self._words = {
            kind: {
                spelling.lower()
                for text in (*(marker["word"] for marker in known[kind]), *texts[kind])
                for spelling in logs.spellings(text)
            }
            for kind in texts
        }

    def classify(self, line: str) -> str | None:
        """`pass`, `fail`, or None for a line that is no verdict."""
        if any(text in line for text in self._ignored):
            return None
        for decoy in self._decoys:
            line = decoy.sub(" ", line)
        if any(pattern.search(line) for pattern in self._failing):
            return "fail"
        return "pass" if any(pattern.search(line) for pattern in self._passing) else None

    def holds_pass_line(self, strings: Iterable[str]) -> bool:
        """Whether code with these string literals can print a pass. A lone "pass" is a line put together later."""
        lines = (line[: logs.CONTEXT] for text in strings for line in without_colour(text).splitlines())
        return any(_ASSEMBLED_PASS.fullmatch(it) or self.classify(it) == "pass" for it in lines)

    def scan(self, log: Path) -> Findings:
        """Reads a log of any size in bounded memory."""
        found = Findings()
        with log.open("rb") as file:
            for piece in map(logs.without_repeats, logs.pieces(file.read)):
                for line in self._candidates(piece, ("fail",) if found.passed else ("fail", "pass")):
                    kind = self.classify(line)
                    if kind == "fail":
                        return Findings(found.passed, printable(line.strip()))
                    if kind == "pass" and found.passed is None:
                        found.passed = printable(line.strip())
        return found

    def _candidates(self, piece: bytes, kinds: tuple[str, ...]) -> Iterator[str]:
        """The lines that hold some marker's word, in order and each wording once."""
        lowered = piece.lower()
        present = [word for word in set().union(*(self._words[kind] for kind in kinds)) if word in lowered]
        if sum(lowered.count(word, 0, _SAMPLE_BYTES) for word in present) > _FLOOD and self._is_idle(piece, kinds):
            return
        for line in dict.fromkeys(piece[start:end] for start, end in logs.spans(lowered, present)):
            yield from logs.readings(line)

    def _is_idle(self, piece: bytes, kinds: tuple[str, ...]) -> bool:
        """Whether a flood of lines that differ only in their numbers holds no verdict, whatever the numbers."""
        wordings = set(piece.translate(_ZEROS).split(b"\n"))
        patterns = [*self._decoys, *(pattern for kind in kinds for pattern in self._without_numbers[kind])]
        if len(wordings) > _MAX_WORDINGS or any(len(it) > logs.CONTEXT or not it.isascii() for it in wordings):
            return False
        return not any(pattern.search(text) for text in map(bytes.decode, wordings) for pattern in patterns)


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
