"""CANN's version spellings and their order."""

from __future__ import annotations

import re
from typing import NamedTuple

_SPELLING = re.compile(
    r"""v?(?P<major>\d{1,4}) (?:\.(?P<minor>\d{1,4})
    (?:\.(?:(?P<patch>\d{1,4})|rc(?P<candidate>\d{1,4})))?
    (?:[.\-_]?(?P<stage>alpha|beta|rc|b|t)[.\-_]?(?P<number>\d{0,6}))?
    (?P<build>(?:\.\d{1,6})*))? (?:\+.*)?""",
    re.VERBOSE | re.ASCII,
)
_STAGE_RANK = {"b": 0, "alpha": 1, "t": 2, "beta": 2, "rc": 3, None: 4}
# Up to 8.3, "RCn" stands where the patch number would, and comes before patch 0: 8.0.RC3 < 8.0.0.
_CANDIDATE_OFFSET = -10_000


class Version(NamedTuple):
    key: tuple[int, ...]


def parse(text: str) -> Version | None:
    match = _SPELLING.fullmatch(text.strip().lower())
    if match is None:
        return None
    patch = int(match["candidate"]) + _CANDIDATE_OFFSET if match["candidate"] else int(match["patch"] or 0)
    stage = (_STAGE_RANK[match["stage"]], int(match["number"] or 0))
    build = tuple(int(part) for part in (match["build"] or "").split(".") if part)
    return Version((int(match["major"]), int(match["minor"] or 0), patch, *stage, *build))


def sort_key(text: str) -> Version:
    """An unreadable version sorts first."""
    return parse(text) or Version(())


def matches(wanted: str, installed: str) -> bool:
    """Whether `9`, `9.1` or a full version names the installed one."""
    wanted_version, installed_version = parse(wanted), parse(installed)
    if wanted_version is None or installed_version is None:
        return False
    if re.fullmatch(r"v?\d+(\.\d+){0,2}", wanted.strip().lower()):
        given = wanted.count(".") + 1
        return wanted_version.key[:given] == installed_version.key[:given]
    return wanted_version == installed_version


def satisfies(installed: str, minimum: str) -> bool:
    """A version that cannot be read is given the benefit of the doubt: the build will tell."""
    have, need = parse(installed), parse(minimum.lstrip(">= "))
    if have is None or need is None:
        return True
    return have > need if re.match(r">(?!=)", minimum) else have >= need
