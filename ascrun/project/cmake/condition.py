"""CMake's `if` conditions, where None stands for "cannot be known without configuring"."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable

from ascrun.project.cmake.syntax import Word

UNKNOWN = "\ufffc"  # inside a value: a part that only a real configure can supply

Truth = bool | None

_FALSE = re.compile(r"(?i)|0|off|no|false|n|ignore|(.*-)?notfound")
_TRUE = re.compile(r"(?i)on|yes|true|y|-?\d*\.?\d+")
_ORDER = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
_UNARY = ("DEFINED", "EXISTS", "IS_DIRECTORY", "TARGET", "COMMAND", "POLICY", "IS_ABSOLUTE", "IS_SYMLINK", "TEST")
_BINARY = re.compile(r"(STR|VERSION_|PATH_)?(EQUAL|LESS|GREATER)(_EQUAL)?|MATCHES|IN_LIST|IS_NEWER_THAN")
# A quantified group can take exponential time, which reading a project must not.
_RISKY_PATTERN = re.compile(r"\)[*+{]")


def _join(is_or: bool, *both: Truth) -> Truth:
    return is_or if is_or in both else None if None in both else not is_or


class Condition:
    def __init__(self, words: list[Word], lookup: Callable[[str], str | None], root: str) -> None:
        self._root = root
        self._words = words[::-1]
        self._lookup = lookup

    def truth(self) -> Truth:
        result = self._joined()
        return None if self._words else result

    def _next_is(self, *keywords: str) -> bool:
        return bool(self._words) and not self._words[-1].quoted and self._words[-1].text in keywords

    def _joined(self) -> Truth:
        values, is_or = [self._negated()], []
        while self._next_is("AND", "OR"):
            is_or.append(self._words.pop().text == "OR")
            values.append(self._negated())
        # CMake gives AND and OR one precedence, and joins pairs pass by pass: (a b) (c d), not ((a b) c) d.
        while is_or:
            pairs = zip(is_or[::2], values[::2], values[1::2], strict=False)
            values = [_join(*pair) for pair in pairs] + values[len(values) // 2 * 2 :]
            is_or = is_or[1::2]
        return values[0]

    def _negated(self) -> Truth:
        negate = False
        while self._next_is("NOT"):
            self._words.pop()
            negate = not negate
        result = self._primary()
        return None if result is None else result != negate

    def _primary(self) -> Truth:
        if not self._words:
            return False
        if self._next_is("("):
            self._words.pop()
            result = self._joined()
            if self._next_is(")"):
                self._words.pop()
            return result
        if self._next_is(*_UNARY) and len(self._words) > 1:
            return self._unary(self._words.pop().text, self._words.pop().text)
        left = self._words.pop()
        if len(self._words) > 1 and not self._words[-1].quoted and _BINARY.fullmatch(self._words[-1].text):
            return self._binary(left, self._words.pop().text, self._words.pop())
        return self._single(left)

    def _value(self, word: Word) -> str:
        value = None if word.quoted else self._lookup(word.text)
        return word.text if value is None else value

    def _single(self, word: Word) -> Truth:
        if UNKNOWN in word.text:
            return None
        if _FALSE.fullmatch(word.text):
            return False
        if _TRUE.fullmatch(word.text):
            return True
        value = "" if word.quoted else self._lookup(word.text) or ""
        return None if UNKNOWN in value else not _FALSE.fullmatch(value)

    def _unary(self, test: str, text: str) -> Truth:
        if UNKNOWN in text or text.startswith(("ENV{", "CACHE{")):
            return None
        if test == "DEFINED":
            value = self._lookup(text)
            return None if value == UNKNOWN else value is not None
        # Outside the project the answer is the host's, and mostly about a CANN that only the real configure is told of.
        if test in ("EXISTS", "IS_DIRECTORY") and (text + "/").startswith(self._root + "/"):
            return os.path.exists(text) if test == "EXISTS" else os.path.isdir(text)
        return None

    def _binary(self, left_word: Word, test: str, right_word: Word) -> Truth:
        left = self._value(left_word)
        if test == "IN_LIST":
            right = self._lookup(right_word.text) or ""
        else:
            right = right_word.text if test == "MATCHES" else self._value(right_word)
        if UNKNOWN in left + right:
            return None
        try:
            if test == "IN_LIST":
                return left in right.split(";")
            if test == "MATCHES":
                return None if _RISKY_PATTERN.search(right) else re.search(right, left[:200]) is not None
            if test.startswith("STR"):
                return bool(_ORDER[test[3:]](left, right))
            return bool(_ORDER[test](float(left), float(right)))
        except ValueError:
            return False
        except (KeyError, re.error):
            return None
