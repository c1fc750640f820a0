"""Other programs' text, made safe to match and to show."""

from __future__ import annotations

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def without_colour(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def printable(text: str, width: int = 400) -> str:
    """Without colour codes and control characters, and with overlong lines cut."""
    lines = (text if text.isprintable() else _CONTROL.sub("\ufffd", without_colour(text))).split("\n")
    return "\n".join(line if len(line) <= width else line[:width] + "..." for line in lines)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
