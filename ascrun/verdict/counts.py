"""Reading the numbers in a verdict line: `3 passed, 0 failed`, `PASSED 3/5`, `测试失败: 0`."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

_NOUN = (
    r"(?:tests?|cases?|checks?|elements?|values?|points?|count|cnt|num(?:ber)?"
    r"|个|项|例|处|数量?|个数|用例数?|元素(?:个?数量?)?)"
)
_WORD = (
    r"(?P<passed>pass(?:ed)?|correct|matched|通过(?!率))|(?P<failed>fail(?:ed|ing|ures?|s)?|失败|[未不]通过)"
    r"|(?P<wrong>mismatch(?:e[sd])?|errors?|err(?=[ _]?(?:num|count|cnt))|wrong|incorrect|differences|bad"
    r"|不一致|不匹配|错误)|(?P<total>total|总计|总数|共)|(?P<skipped>skipped|跳过)"
)
_NUMBER = r"(?P<number>\d{1,18})(?:\s*(?:/|of|out of)\s*(?P<whole>\d{1,18}))?(?![\w.]*\w)"
_NUMBER_FIRST = re.compile(
    rf"(?i)(?<![\w.-]){_NUMBER}\s*(?P<noun>(?:{_NOUN}\s*){{0,2}})(?:{_WORD})(?!\w|\s*[:=：]\s*\d)", re.ASCII
)
_WORD_FIRST = re.compile(
    rf"(?i)(?<![a-z])(?:{_WORD})(?P<noun>(?:[ _]?{_NOUN})?)(?:\([^:]{{0,40}}\))?"
    rf"\s*(?:[:=：]|\](?= \d+ tests))?\s*{_NUMBER}",
    re.ASCII,
)
_BOTH = re.compile(r"(?i)\bpass(?:ed)?/fail(?:ed)?\W*(\d+)/(\d+)")
_SHARE = re.compile(
    r"(?i)(?:(?P<good>pass(?:ing)?[ _]rat(?:e|io)|通过率|[正准]确率|(?:precision|accuracy) is)"
    r"|(?:fail(?:ure)?|mismatch)[ _]rat(?:e|io))"
    r"\W{0,4}(?P<value>\d{1,3}(?:\.\d+)?)(?![\d.e])(?P<percent>%?)|(?<![\d.])(?P<tests>\d{1,3})% tests passed",
    re.ASCII,
)
_NO_AS_NUMBER = re.compile(r"(?i)\b(all_?close|(is_?)?equal|success)\s*[:=]\s*0\s*($|[,;])")
_ACCURACY = re.compile(r"(?i)\baccuracy\s*[:=]\s*(\d{1,3}(?:\.\d+)?)%")  # a tolerance may allow a little
_OTHER_FORMS = (_SHARE, _BOTH, _NO_AS_NUMBER, _ACCURACY)
_VALUE = r"\s*(?:[:=]|is)?\s*([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?![\w.]*\w)"
_GOT = re.compile(rf"(?i)(?:\b(?:got|actual)|\] is){_VALUE}", re.ASCII)
_EXPECTED = re.compile(rf"(?i)\b(?:expect(?:ed)?|want(?:ed)?){_VALUE}", re.ASCII)
_WEIGHED = re.compile(r"(?i)diff|err|tol|!=")
# What stands around a number that counts, and not around one that names a case or a place.
_BEFORE_COUNT = re.compile(
    r"(?i)(^|[,;(|=\]，；]|\b(with|and|found|has|summary|results?|tests|total)\W?|发现|结果\W?)\s*$"
)
_AFTER_COUNT = re.compile(
    rf"(?i)\s*($|[,;|(/)\]，；。]|[.!=]+\s*$|\w+\s*[:=：]\s*\d|{_NOUN}|times|in |pass|fail|skip|total|通过|失败|跳过)"
)
_ONE_CASE = re.compile(r"(?i)\b(test|case|scenario)[ _#]*\d*:?\s*$")
_BARE = ("pass", "correct", "matched")  # `pass 2` alone is a step of an algorithm
_MEASUREMENT = re.compile(r"(?i)ratio|toleran|threshold|allow")


class Progress(NamedTuple):
    """`2/3 PASSED` is a failure, unless the lines around it count from 1/3 to 3/3."""

    series: str
    done: int
    whole: int


class Counted(NamedTuple):
    rest: str  # the line without what was read
    kinds: set[str]
    progress: Progress | None = None


def has_counts(line: str) -> bool:
    """Of a line in which every digit is a zero."""
    found = (match for form in (_NUMBER_FIRST, _WORD_FIRST) for match in form.finditer(line))
    return any(not _is_amount(match) for match in found) or any(it.search(line) for it in _OTHER_FORMS)


def read(line: str) -> Counted:
    line, kinds = _read_shares(_BOTH.sub(r"passed: \1, failed: \2", line))
    kinds.update(["doubt"] if _NO_AS_NUMBER.search(line) else ())
    kinds.update("doubt" for match in _ACCURACY.finditer(line) if float(match[1]) < 99)
    kinds.update(["doubt"] if _shows_a_wrong_value(line) else ())
    numbers: dict[str, int] = {}
    kept, position, progress = [], 0, None
    while match := _next(line, position):
        kind = next(name for name in ("passed", "failed", "wrong", "total", "skipped") if match[name])
        number, before = int(match["number"]), line[position : match.start()]
        is_count = _is_count(match, before, line[match.end() :])
        is_read = True
        is_bare = (match["passed"] or "").lower() in _BARE
        if kind == "passed" and match["whole"]:
            progress = Progress(f"{line[: match.start()]}/{match['whole']}", number, int(match["whole"]))
            kinds.update(["pass"] if progress.done == progress.whole and match["passed"] != "pass" else ())
        elif is_bare and not re.search(r"(?i)fail|total|wrong", line):
            kinds.update(["doubt"] if is_count and not number and re.search("[:=]", match[0]) else ())
            is_read = False
        elif kind == "failed" and number:
            kinds.add("fail")
        elif kind == "wrong" and number and not _is_amount(match):
            is_measured = match["wrong"].lower().startswith("error") and _MEASUREMENT.search(line)
            kinds.update(() if is_measured else ["doubt"])
        elif is_count and not _is_amount(match):
            numbers[kind] = number
        else:
            is_read = False
        kept += [before, " " if is_read else match[0]]
        position = match.end()
    if "passed" in numbers:
        left = numbers.get("total", 0) - numbers["passed"] - numbers.get("skipped", 0)
        kinds.add("fail" if left > 0 and "failed" not in numbers else "doubt" if left > 0 else "pass")
        kinds.update(() if numbers["passed"] else ["doubt"])
    return Counted("".join([*kept, line[position:]]), kinds, progress)


def pairs_values(line: str) -> bool:
    """As in `got 1.0, expected 2.0`. A check that also prints the difference has weighed it."""
    return bool(_GOT.search(line) and _EXPECTED.search(line)) and not _WEIGHED.search(line)


def _shows_a_wrong_value(line: str) -> bool:
    if not pairs_values(line):
        return False
    got, expected = (float(form.findall(line)[0]) for form in (_GOT, _EXPECTED))
    return not math.isclose(got, expected, rel_tol=0.1, abs_tol=0.01)


def _read_shares(line: str) -> tuple[str, set[str]]:
    kinds = set()
    for match in _SHARE.finditer(line):
        if match["tests"]:
            kinds.add("pass" if match["tests"] == "100" else "fail")
        elif not match["good"]:
            kinds.update(["doubt"] if float(match["value"]) else ())
        else:
            kinds.add("pass" if float(match["value"]) == (100 if match["percent"] else 1) else "doubt")
    return _SHARE.sub(" ", line), kinds


def _next(line: str, position: int) -> re.Match[str] | None:
    """From left to right, so that in `3 passed 2 failed 0 skipped` each number goes with its own word."""
    found = (form.search(line, position) for form in (_NUMBER_FIRST, _WORD_FIRST))
    return min(filter(None, found), key=lambda match: match.start(), default=None)


def _is_amount(match: re.Match[str]) -> bool:
    """In `max error 3` the number says how large, and not how many."""
    return match.re is _WORD_FIRST and (match["wrong"] or "").lower() == "error" and not match["noun"]


def _is_count(match: re.Match[str], before: str, after: str) -> bool:
    if match.re is _WORD_FIRST:
        return bool(_AFTER_COUNT.match(after)) and not _ONE_CASE.search(before)
    is_plural = match["noun"] or match["whole"] or match[0].lower().endswith("s")
    is_alone = match[0].isupper() and match[0] == match.string.strip()  # `0 FAILED`, after a case's number
    return bool(is_plural or _BEFORE_COUNT.search(before)) and not is_alone and not _ONE_CASE.search(before)
