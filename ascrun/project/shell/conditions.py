"""The conditions of a shell script that its own variables decide. None stands for one that cannot be told."""

from __future__ import annotations

import fnmatch
import operator
from collections.abc import Callable, Sequence

from ascrun.project.shell.syntax import TESTS, Simple

_OF_NUMBERS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}

Lookup = Callable[[str], str | None]


def either(first: bool | None, second: bool | None) -> bool | None:
    return True if first or second else None if None in (first, second) else False


def truth(commands: Sequence[Simple], value_of: Lookup) -> bool | None:
    """Of tests that are all joined by && or all by ||."""
    joints = {it.followed_by for it in commands[:-1]}
    if not commands or commands[0].words[0] not in TESTS or joints not in (set(), {"&&"}, {"||"}):
        return None
    takes_patterns = commands[0].words[0] == "[["
    tests = ([word for word in it.words if word not in (*TESTS, "]", "]]")] for it in commands)
    results = [_test([value_of(word) for word in words], takes_patterns) for words in tests]
    deciding = joints == {"||"}
    return deciding if deciding in results else None if None in results else not deciding


def _test(words: Sequence[str | None], takes_patterns: bool) -> bool | None:
    match words:
        case ["!", *rest]:
            return None if (result := _test(rest, takes_patterns)) is None else not result
        case [str(text)]:
            return bool(text)
        case ["-n" | "-z" as question, str(text)]:
            return bool(text) == (question == "-n")
        case [str(left), str(name), str(right)] if name in ("=", "==", "!="):
            return (fnmatch.fnmatchcase(left, right) if takes_patterns else left == right) == (name != "!=")
        case [str(left), str(name), str(right)] if name in _OF_NUMBERS and left.isdecimal() and right.isdecimal():
            return bool(_OF_NUMBERS[name](int(left), int(right)))
    return None
