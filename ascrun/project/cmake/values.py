"""Variables, and the CMake commands that only compute a value."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path

from ascrun.project.cmake.condition import UNKNOWN
from ascrun.project.cmake.syntax import Word

MAX_VALUE = 1 << 18
MAX_ITEMS = 4096

_PIECE = re.compile(r"\\(.)|\$(ENV|CACHE)?\{|\}|[^\\$}]+|.", re.DOTALL)
_PLAIN = re.compile(r"([^\\$]*)\$\{(\w+)\}([^\\$]*)")  # nearly all are
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", ";": "\\;"}

Lookup = Callable[[str], str | None]


def expand(text: str, lookup: Lookup, environment_names: set[str]) -> str:
    if "$" not in text and "\\" not in text:
        return text
    if plain := _PLAIN.fullmatch(text):
        value = plain[1] + (lookup(plain[2]) or "") + plain[3]
        return value if len(value) <= MAX_VALUE else UNKNOWN
    frames: list[tuple[str | None, list[str]]] = [(None, [])]
    for piece in _PIECE.finditer(text):
        if piece[1] is not None:
            frames[-1][1].append(_ESCAPES.get(piece[1], piece[1]))
        elif piece[0].startswith("$") and piece[0].endswith("{"):
            frames.append((piece[2], []))
        elif piece[0] == "}" and len(frames) > 1:
            kind, parts = frames.pop()
            name = "".join(parts)
            if kind == "ENV":
                environment_names.add(name)
            frames[-1][1].append(UNKNOWN if kind == "ENV" or UNKNOWN in name else lookup(name) or "")
        else:
            frames[-1][1].append(piece[0])
    too_long = sum(map(len, frames[0][1])) > MAX_VALUE
    return UNKNOWN if too_long or len(frames) > 1 else "".join(frames[0][1])


def expand_words(words: list[Word], lookup: Lookup, environment_names: set[str]) -> list[Word]:
    result = []
    for word in words:
        text = word.text if word.literal else expand(word.text, lookup, environment_names)
        if text is word.text and text and (word.quoted or ";" not in text):
            result.append(word)
        else:
            result += [Word(text, True)] if word.quoted else [Word(item) for item in items(text)]
    return result


def items(value: str | None) -> list[str]:
    return [item for item in (value or "").split(";") if item][:MAX_ITEMS]


def loop_values(arguments: list[str], lookup: Lookup) -> list[str]:
    """What `foreach` goes through, given the arguments after its variable."""
    if arguments[:1] == ["RANGE"]:
        if not 1 < len(arguments) <= 4 or not all(re.fullmatch(r"[0-9]{1,9}", text) for text in arguments[1:]):
            return [UNKNOWN]
        numbers = [int(text) for text in arguments[1:]]
        start, stop, step = (*([0] if len(numbers) == 1 else []), *numbers, 1)[:3]
        return [str(number) for number in range(start, stop + 1, step or 1)[:MAX_ITEMS]]
    if arguments[:1] != ["IN"]:
        return arguments
    values, keyword = [], ""
    for text in arguments[1:]:
        if text in ("LISTS", "ITEMS", "ZIP_LISTS"):
            keyword = text
        else:
            values += {"LISTS": items(lookup(text)), "ITEMS": [text]}.get(keyword, [UNKNOWN])
    return values


def compute(name: str, arguments: list[str], lookup: Lookup, folder: Path) -> dict[str, str]:
    """The variables that a command sets. Where the result is not worked out, it is unknown."""
    if len(arguments) < 2:
        return dict.fromkeys(arguments, UNKNOWN) if name.startswith("find_") else {}
    first, second, *rest = arguments
    if name == "list":
        return _list(first, second, rest, lookup)
    if name == "string":
        return _string(first, second, rest, lookup)
    if name == "get_filename_component" and rest:
        return {first: _component(second, rest[0], folder)}
    if name == "file" and first in ("GLOB", "GLOB_RECURSE"):
        return {second: _glob(rest, folder, recursive=first == "GLOB_RECURSE")}
    if name in ("math", "file"):
        return dict.fromkeys(arguments[1:3], UNKNOWN)
    if name.startswith(("find_", "get_", "try_", "separate_")):
        return {first: UNKNOWN}
    return {value: UNKNOWN for keyword, value in itertools.pairwise(arguments) if keyword.endswith("_VARIABLE")}


def _list(action: str, variable: str, rest: list[str], lookup: Lookup) -> dict[str, str]:
    current = items(lookup(variable))
    if action == "APPEND":
        return {variable: ";".join(current + rest)}
    if action == "REMOVE_ITEM":
        return {variable: ";".join(item for item in current if item not in rest)}
    if action in ("SORT", "REMOVE_DUPLICATES"):
        return {variable: ";".join(sorted(current) if action == "SORT" else dict.fromkeys(current))}
    if action in ("FIND", "LENGTH", "GET", "JOIN", "SUBLIST") and rest:
        if action == "FIND" and UNKNOWN not in "".join(current + rest):
            return {rest[-1]: str(current.index(rest[0]) if rest[0] in current else -1)}
        return {rest[-1]: UNKNOWN}
    return {variable: UNKNOWN}


def _string(action: str, second: str, rest: list[str], lookup: Lookup) -> dict[str, str]:
    if action == "APPEND":
        return {second: ((lookup(second) or "") + "".join(rest))[:MAX_VALUE]}
    if action in ("TOLOWER", "TOUPPER", "STRIP") and rest:
        return {rest[0]: {"TOLOWER": second.lower(), "TOUPPER": second.upper(), "STRIP": second.strip()}[action]}
    if action == "REPLACE" and len(rest) > 2 and second and len(rest[0]) < 256:
        return {rest[1]: "".join(rest[2:]).replace(second, rest[0])[:MAX_VALUE]}
    position = {"REGEX": 2 if second == "REPLACE" else 1, "REPLACE": 1, "JOIN": 0}.get(action, -1)
    if action in ("CONCAT", "PREPEND") or not rest or position >= len(rest):
        return {second: UNKNOWN}
    return {rest[position]: UNKNOWN}


def _component(path: str, part: str, folder: Path) -> str:
    name = os.path.basename(path)
    if part in ("DIRECTORY", "PATH"):
        return os.path.dirname(path)
    if part in ("ABSOLUTE", "REALPATH") and UNKNOWN not in path:
        return os.path.normpath(folder / path)
    return {"NAME": name, "NAME_WE": name.split(".")[0], "NAME_WLE": name.rsplit(".", 1)[0]}.get(part, UNKNOWN)


def _glob(arguments: list[str], folder: Path, recursive: bool) -> str:
    if UNKNOWN in "".join(arguments) or "\0" in "".join(arguments):
        return UNKNOWN
    options = dict(itertools.pairwise(arguments))
    skipped = {"CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"}
    skipped |= {word for key in ("RELATIVE", "LIST_DIRECTORIES") if key in options for word in (key, options[key])}
    found: list[str] = []
    for pattern in (folder / text for text in arguments if text not in skipped):
        # os.walk, unlike "**", does not follow a symlink loop.
        walked = itertools.islice(os.walk(pattern.parent), MAX_ITEMS) if recursive else ()
        parents = [glob.escape(top) for top, _, _ in walked] or [str(pattern.parent)]
        found += sorted(path for parent in parents for path in glob.glob(os.path.join(parent, pattern.name)))
    if options.get("RELATIVE"):
        found = [os.path.relpath(path, options["RELATIVE"]) for path in found]
    return ";".join(found[:MAX_ITEMS])
