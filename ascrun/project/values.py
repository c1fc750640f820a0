"""The values that a key can take. Configs, flags and ASCRUN_* variables all go through these checks."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascrun.core.chips import spell_arch
from ascrun.core.errors import suggest
from ascrun.core.mode import MODES, Mode

DTYPES = (
    "float64",
    "float32",
    "float16",
    "bfloat16",
    "bool",
    "raw",
    *(f"{u}int{n}" for n in (8, 16, 32, 64) for u in ("", "u")),
)
DTYPE_ALIASES = {"float": "float32", "fp32": "float32", "half": "float16", "fp16": "float16", "bf16": "bfloat16"}

Check = Callable[[Any], Any]


@dataclass(eq=False, repr=False)
class Invalid(Exception):
    """A wrong value. Its `key` grows as it passes up through the tables."""

    problem: str
    hint: str = ""
    key: tuple[str, ...] = ()


class UnknownKey(Invalid):
    """The last part of its `key` is not in its table."""


def _expected(what: str, value: object) -> Invalid:
    shown = str(value).lower() if isinstance(value, bool) else "a table" if isinstance(value, dict) else repr(value)
    return Invalid(f"expected {what}, not {shown[:80]}")


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise _expected("some text", value)
    return value.strip()


def scalar(value: Any) -> str:
    """Text, a number or a switch, as CMake and command lines spell it."""
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    if not isinstance(value, str | int | float) or "\0" in str(value) or "\n" in str(value):
        raise _expected("one line of text or a number", value)
    return str(value)


def name(value: Any) -> str:
    return text(value if isinstance(value, bool | dict | list) else scalar(value))


def switch(value: Any) -> bool:
    spelled = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}
    if str(value).strip().lower() not in spelled:
        raise _expected("true or false", value)
    return spelled[str(value).strip().lower()]


def number(minimum: float, whole: bool = False, above: bool = False) -> Check:
    def check(value: Any) -> float:
        try:
            parsed = float(value) if not isinstance(value, bool) else math.nan
        except (TypeError, ValueError, OverflowError):
            parsed = math.nan
        if not math.isfinite(parsed) or parsed < minimum or (above and parsed == minimum) or (whole and parsed % 1):
            raise _expected(f"a {'whole ' * whole}number {'above' if above else 'of at least'} {minimum:g}", value)
        return int(parsed) if whole else parsed

    return check


def one_of(choices: Sequence[str], aliases: Mapping[str, str] | None = None) -> Check:
    def check(value: Any) -> str:
        word = text(value).lower()
        word = (aliases or {}).get(word, word)
        if word not in choices:
            raise Invalid(f"unknown value {value!r}", suggest(word, choices))
        return word

    return check


def mode(value: Any) -> Mode:
    return Mode(one_of(MODES)(value))


def arch(value: Any) -> str:
    """Spelling only: whether the chip table has it is known once every config is read."""
    return spell_arch(name(value)) or name(value)


def vendor(value: Any) -> str:
    """The vendor's scripts put it into sed patterns, C++ names and a comma-separated list."""
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", text(value), re.ASCII):
        raise _expected("a name of ASCII letters, digits and underscores", value)
    return text(value)


def pattern(value: Any) -> str:
    try:
        return re.compile(text(value)).pattern
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(f"not a regular expression: {error}") from None


def many(item: Check, commas: bool = False) -> Check:
    """A list, or one item without the brackets."""

    def check(value: Any) -> tuple[Any, ...]:
        values = value if isinstance(value, list | tuple) else [value]
        if commas:
            values = [
                part for whole in values for part in (re.split("[,，]", whole) if isinstance(whole, str) else [whole])
            ]
        return tuple(_under(f"[{index}]" if len(values) > 1 else "", item, entry) for index, entry in enumerate(values))

    return check


def command(value: Any) -> tuple[str, ...]:
    if isinstance(value, list) and value:
        return tuple(scalar(word) for word in value)
    try:
        words = tuple(shlex.split(text(value)))
    except ValueError as error:
        raise Invalid(f"cannot split the command: {error}") from None
    if operator := next((word for word in words if word in ("&&", "||", "|", ";", ">", ">>", "2>&1")), None):
        raise Invalid(
            f"commands run without a shell, so {operator} has no meaning", "List each command, or use bash -c '...'."
        )
    return words


def commands(value: Any) -> tuple[tuple[str, ...], ...]:
    """One command, or a list of commands. A flat list that starts with a single word is that command's words."""
    flat = isinstance(value, list) and value and not any(isinstance(item, list) for item in value)
    if flat and len(str(value[0]).split()) == 1:
        return (command(value),)
    return tuple(many(command)(value))


def shape(value: Any) -> tuple[int, ...]:
    return tuple(many(number(1, whole=True))(re.split(r"[xX×,*]", value) if isinstance(value, str) else value))


def _under(key: str, check: Check, value: Any) -> Any:
    try:
        return check(value)
    except Invalid as error:
        error.key = (key, *error.key) if key else error.key
        raise


def mapping(item: Check, key_pattern: str = r".+") -> Check:
    def check(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _expected("a table", value)
        if wrong := [key for key in value if not re.fullmatch(key_pattern, key)]:
            raise Invalid(f"{wrong[0]!r} is not a valid name")
        return {key: _under(key, item, entry) for key, entry in value.items()}

    return check


def spell_key(given: str) -> str:
    return given.strip().lower().replace("-", "_")


def table(fields: Mapping[str, Check], required: Sequence[str] = ()) -> Check:
    def check(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _expected("a table", value)
        checked = {}
        for given, entry in value.items():
            key = spell_key(given)
            if key not in fields:
                raise UnknownKey("unknown key", suggest(key, fields), (given,))
            if key in checked:
                raise Invalid("given twice", key=(given,))
            checked[key] = _under(given, fields[key], entry)
        if missing := [key for key in required if key not in checked]:
            raise Invalid(f"{missing[0]} is missing")
        return checked

    return check


def table_or(item: Check, plain: Check) -> Check:
    return lambda value: mapping(item)(value) if isinstance(value, Mapping) else plain(value)


dtype = one_of(DTYPES, DTYPE_ALIASES)
above_zero = number(0, above=True)
positive = number(1, whole=True)
natural = number(0, whole=True)
CMAKE_VARIABLE = r"[A-Za-z_][\w.+-]*(:[A-Z]+)?"
