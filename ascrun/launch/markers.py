"""Recognising the lines by which programs and scripts give their verdict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ascrun.core.files import read_tail
from ascrun.core.recipe import Markers
from ascrun.core.resources import preset_data
from ascrun.core.text import printable, without_colour

_CHUNK_BYTES = 4 << 20
_CONTEXT = 500  # how much of an endless line is looked at around a marker's word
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
            return [re.compile(regex, re.ASCII) for regex in regexes]

        self._passing = patterns("pass", own.passing)
        self._failing = patterns("fail", own.failing)
        self._decoys = patterns("decoys", ())
        self._ignored = own.ignored
        words = [marker["word"] for marker in (*known["pass"], *known["fail"])]
        self._words = {text.encode().lower().decode() for text in (*words, *own.passing, *own.failing)}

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
        lines = (line for text in strings for line in without_colour(text).splitlines())
        return any(_ASSEMBLED_PASS.fullmatch(line) or self.classify(line[:_CONTEXT]) == "pass" for line in lines)

    def scan(self, log: Path) -> Findings:
        """Reads a log of any size in bounded memory."""
        found = Findings()
        for text in _texts(log):
            for line in self._candidates(text):
                kind = self.classify(line)
                if kind == "fail":
                    return Findings(found.passed, printable(line.strip()))
                if kind == "pass" and found.passed is None:
                    found.passed = printable(line.strip())
        return found

    def _candidates(self, text: str) -> Iterator[str]:
        """The lines that hold some marker's word, in order and each wording once."""
        lowered = text.lower() if text.isascii() else text.encode().lower().decode()
        spans = set()
        for word in self._words:
            position = lowered.find(word)
            while position >= 0:
                low, high = max(0, position - _CONTEXT), position + len(word) + _CONTEXT
                start, end = text.rfind("\n", low, position), text.find("\n", position, high)
                spans.add((low if start < 0 else start + 1, high if end < 0 else end))
                position = lowered.find(word, position + len(word) + (_CONTEXT // 2) if end < 0 else end)
        return iter(dict.fromkeys(text[start:end] for start, end in sorted(spans)))


def _texts(log: Path) -> Iterator[str]:
    """The log in pieces that end with a whole line. A piece that is not UTF-8 is also offered as GBK."""
    with log.open("rb") as file:
        carried = b""
        while True:
            fresh = file.read(_CHUNK_BYTES)
            data = carried + fresh
            cut = data.rfind(b"\n") + 1 if fresh else len(data)
            # With no line end in sight, overlap the pieces so that no marker falls between them.
            piece, carried = (data[:cut], data[cut:]) if cut or not fresh else (data, data[-2 * _CONTEXT :])
            try:
                views = [piece.decode()]
            except UnicodeDecodeError:
                views = [piece.decode(errors="replace"), piece.decode("gb18030", errors="replace")]
            for view in views:
                yield without_colour(view).replace("\r", "\n").replace("\0", "\n")
            if not fresh:
                return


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
