"""Reading what pip prints, and the names that it leaves in a site folder."""

from __future__ import annotations

import re
from collections.abc import Iterable

_INSTALLED = re.compile(r"([^-]+)-(\d[^-]*)(?:-py.*)?\.(?:dist|egg)-info")
_URL = re.compile(r"(?<=://)\S+")


def without_secrets(text: str) -> str:
    """pip hides an index's password in its usual lines, and not in its tracebacks. A token may also be the query."""
    return _URL.sub(_masked, text)


def _masked(url: re.Match[str]) -> str:
    user, _, rest = url[0].rpartition("@")
    return "****" if "?" in user else "****@" * bool(user) + re.sub(r"\?.+", "?****", rest)


def versions(listing: str) -> list[str]:
    """Those of `pip index versions`, the newest first."""
    found = re.search(r"(?m)^Available versions: (.*)", listing)
    return re.findall(r"\b\d[\w.!+]*", found[1]) if found else []


def complaint(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.match(r"(?i)error:|\w+Error:", line) and not line.startswith("ERROR: Exc")]
    return (errors or lines[::-1] or ["it printed nothing"])[0][:300]


def distributions(file_names: Iterable[str]) -> dict[str, str]:
    """The version of each. Of two with one name the first counts, as it does for an import."""
    found: dict[str, str] = {}
    for match in filter(None, map(_INSTALLED.fullmatch, file_names)):
        found.setdefault(re.sub(r"[_.]+", "-", match[1]).lower(), match[2])
    return found
