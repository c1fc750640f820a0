"""From a log to its likely cause. The rules are data: presets/hints.toml, and [[hints]] in a config."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ascrun.core import logs
from ascrun.core.files import decode
from ascrun.core.model import Hint
from ascrun.core.resources import preset_data
from ascrun.core.text import printable

MAX_HINTS = 3
MAX_LINES = 5
_SHORTEST_WORD = 3
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\d*,?\d*\}|.", re.DOTALL)
# Syntax after which a pattern's text is no longer what it matches: verbose mode, comments, numbered escapes.
_NOT_LITERAL = re.compile(r"\(\?(?:[a-zA-Z]*x|#)|\\[xuUN0-9]")
_CODE = r"(?:{words})[\s:=,.\[(\"']{{0,4}}(?:(?:is|with|value|code)[\s:=\[(]{{1,3}}){{0,2}}(\d{{6}})(?!\w|\.\d)"


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    cause: str
    fix: str
    fault: str = ""
    patterns: tuple[str, ...] = ()
    codes: tuple[int, ...] = ()
    hides: tuple[str, ...] = ()
    vague: bool = False
    device: bool = False
    own: bool = False  # from a config

    @staticmethod
    def from_table(table: Mapping[str, Any], own: bool = False) -> Rule:
        values = {key: tuple(it) if isinstance(it, list) else it for key, it in table.items() if key != "sample"}
        return Rule(**{**values, "own": own})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Line:
    text: str
    source: str
    number: int
    order: tuple[int, int]  # among all that was read: the piece, and the offset in it


@dataclass(frozen=True)
class Match:
    rule: Rule
    line: Line
    by_code: bool = False

    @property
    def hint(self) -> Hint:
        return Hint(self.rule.id, self.rule.cause, self.rule.fix, self.rule.fault, self.line.text)


@dataclass(frozen=True)
class _Pattern:
    rule: Rule
    regex: str
    word: bytes  # as a shape; every line that the pattern matches holds it


@cache
def shipped_rules() -> tuple[Rule, ...]:
    return tuple(Rule.from_table(table) for table in preset_data("hints")["hints"])


def rules(own: Iterable[Mapping[str, Any]] = ()) -> list[Rule]:
    """A config's rule replaces a farther config's, or a shipped one, of the same id."""
    by_id: dict[str, Rule] = {}
    for rule in (*(Rule.from_table(table, own=True) for table in own), *shipped_rules()):
        by_id.setdefault(rule.id, rule)
    return list(by_id.values())


def required_text(pattern: str) -> str:
    """The longest plain text that every match holds. Searching for it is far quicker than the pattern."""
    if _NOT_LITERAL.search(pattern):
        return ""
    runs, depth = [""], 0
    for token in _TOKEN.findall(pattern):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            return ""
        if token in "*?" or (token[0] == "{" and len(token) > 1):
            runs[-1] = runs[-1][:-1]
        escaped = token[0] == "\\" and not token[-1].isalnum()
        if not depth and token.isascii() and (escaped or (len(token) == 1 and token not in ".^$*+?()")):
            runs[-1] += token[-1]
        else:
            runs.append("")
    longest = max(runs, key=len)
    return longest if len(longest) >= _SHORTEST_WORD else ""


@cache
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.IGNORECASE)


def _listed(name: str) -> re.Pattern[str]:
    return _compiled("|".join(preset_data("hints")[name]))


@dataclass
class _Piece:
    data: bytes
    source: str
    index: int
    first_line: int
    shaped: bytes = field(init=False)
    distinct: set[bytes] = field(init=False)
    digest: bytes = field(init=False)

    def __post_init__(self) -> None:
        self.shaped = logs.shape(self.data)
        self.distinct = set(self.shaped.split(b"\n"))
        self.digest = b"\n".join(self.distinct)

    def lines(self, words: Iterable[bytes]) -> Iterator[tuple[int, str]]:
        """The offset and text of the lines that hold one of the words."""
        for start, end in logs.spans(self.shaped, [word for word in words if word in self.digest]):
            yield start, decode(self.data[start:end])

    def line(self, offset: int, text: str) -> Line:
        number = self.first_line + self.data.count(b"\n", 0, offset)
        return Line(printable(text.strip(), 1000), self.source, number, (self.index, offset))


class Reader:
    """Takes the logs of one failure, the most telling first, and keeps the first line that each rule matches."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        rules = list(rules)
        data = preset_data("hints")
        self._patterns = [
            _Pattern(rule, regex, logs.shape(required_text(regex).encode()))
            for rule in rules
            for regex in rule.patterns
        ]
        self._by_code = {code: rule for rule in rules for code in rule.codes}
        self._code = _compiled(_CODE.format(words="|".join(data["code_words"])))
        self._trouble_words = [word.encode(it) for word in data["trouble_words"] for it in ("utf-8", "gb18030")]
        self._found: dict[tuple[str, bool], Match] = {}
        self._telling: dict[bytes, Line] = {}
        self._pieces = 0

    def read(self, pieces: Iterable[bytes], source: str = "") -> None:
        first_line = 1
        for data in pieces:
            piece = _Piece(data, source, self._pieces, first_line)
            self._match_patterns(piece)
            self._match_codes(piece)
            self._collect_telling(piece)
            self._pieces += 1
            first_line += data.count(b"\n")

    def _match_patterns(self, piece: _Piece) -> None:
        for pattern in self._patterns:
            earlier = self._found.get((pattern.rule.id, False))
            if earlier and earlier.line.order[0] < piece.index:
                continue
            for offset, text in piece.lines([pattern.word]):
                if _compiled(pattern.regex).search(text) and (pattern.rule.own or not _listed("harmless").search(text)):
                    if earlier is None or offset < earlier.line.order[1]:
                        self._keep(pattern.rule, piece, offset, text, by_code=False)
                    break

    def _match_codes(self, piece: _Piece) -> None:
        words = {
            match[0].encode("latin-1")
            for shape in piece.distinct
            if b"000000" in shape
            for match in self._code.finditer(shape.decode("latin-1"))
        }
        for offset, text in piece.lines(words):
            for code in self._code.findall(text):
                rule = self._by_code.get(int(code))
                if rule and (rule.id, True) not in self._found and not _is_beside_the_point(text):
                    self._keep(rule, piece, offset, text, by_code=True)

    def _keep(self, rule: Rule, piece: _Piece, offset: int, text: str, by_code: bool) -> None:
        self._found[rule.id, by_code] = Match(rule, piece.line(offset, text), by_code)

    def _collect_telling(self, piece: _Piece) -> None:
        if len(self._telling) >= MAX_LINES:
            return
        judged: set[bytes] = set(self._telling)
        for start, end in logs.spans(piece.shaped, [word for word in self._trouble_words if word in piece.digest]):
            if piece.shaped[start:end] in judged:
                continue
            judged.add(piece.shaped[start:end])
            text = decode(piece.data[start:end])
            if _listed("telling").search(text) and not _is_beside_the_point(text):
                self._telling.setdefault(re.sub(rb"0+", b"0", piece.shaped[start:end]), piece.line(start, text))
                if len(self._telling) >= MAX_LINES:
                    return

    @property
    def matches(self) -> list[Match]:
        """Detail text beats a code, since one code has several causes. Later codes only follow from the first."""
        found = sorted(self._found.values(), key=lambda match: (not match.rule.own, match.line.order))
        hidden = {name for match in found for name in match.rule.hides}
        found = [match for match in found if match.rule.id not in hidden]
        detailed = [match for match in found if not match.by_code and not match.rule.vague]
        return detailed[:MAX_HINTS] or found[:1]

    @property
    def telling_lines(self) -> list[Line]:
        """The first lines that report trouble, each wording once."""
        return list(self._telling.values())

    def lines_before(self, matches: Iterable[Match]) -> list[Line]:
        first = min(match.line.order for match in matches)
        return [line for line in self.telling_lines if line.order < first]


def _is_beside_the_point(text: str) -> bool:
    return bool(_listed("harmless").search(text) or _listed("noise").search(text))
