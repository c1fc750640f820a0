"""C++ and Ascend C sources, without their comments."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import MAX_SOURCE_BYTES, UnreadableFile, first_file, is_file, read_text, real

_TOKEN = re.compile(
    r"""//(?:[^\n\\]|\\.?)* | /\*.*?(?:\*/|\Z)
    | R"(?P<tag>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=tag)"|\Z)
    | "(?P<string>[^"\\\n]*(?:\\.[^"\\\n]*)*)"?
    | '(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b[ \t]*(0\s*(?://|/\*|$))?")
_INCLUDE = re.compile(r'(?m)(?:^[ \t]*#[ \t]*include|__has_include)(?:_next)?[ \t(]*["<]([^">\n\0]+)[">]')
_HEADER_IN_MACRO = re.compile(r'(?m)^[ \t]*#[ \t]*define[ \t]+\w+[ \t]+["<]([^">\n\0]+\.(?:h|hpp|inc))[">]')
_ESCAPE = re.compile(r"\\(033|x1[bB]|e|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\n", "t": "\t", "\n": "", "033": "\x1b", "x1b": "\x1b", "x1B": "\x1b", "e": "\x1b"}
_MAX_FILES = 2000


class Source(NamedTuple):
    path: Path
    code: str  # no comments
    strings: tuple[str, ...]
    problem: str = ""  # why it could not be read

    @property
    def includes(self) -> list[str]:
        return included_names(self.code)

    @property
    def is_program(self) -> bool:
        """Whether it launches a kernel from a main() of its own."""
        return "<<<" in self.code and re.search(r"\bmain\s*\(", self.code) is not None


def included_names(code: str) -> list[str]:
    """Also those that __has_include asks for, and those that a macro holds."""
    return _INCLUDE.findall(code) + _HEADER_IN_MACRO.findall(code)


def read(path: Path) -> Source:
    try:
        return parse(read_text(path, MAX_SOURCE_BYTES), path)
    except UnreadableFile as error:
        return Source(path, "", (), f"{error.message}, so its verdict lines and includes are not known" * is_file(path))


def parse(text: str, path: Path) -> Source:
    without_comments = _TOKEN.sub(lambda token: " " if token[0].startswith("/") else token[0], text)
    code = _without_disabled(without_comments)
    strings: list[str] = []
    previous_end = -1
    for token in _TOKEN.finditer(code):
        if token["raw"] is None and token["string"] is None:
            continue
        value = token["raw"] or _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token["string"] or "")
        adjacent = previous_end >= 0 and not code[previous_end : token.start()].strip()
        strings.append(strings.pop() + value if adjacent and len(strings[-1]) < 4096 else value)
        previous_end = token.end()
    return Source(path, code, tuple(strings))


def _without_disabled(code: str) -> str:
    """`#if 0` is a comment by another name."""
    kept = []
    depth = 0
    for line in code.split("\n"):
        directive = _DIRECTIVE.match(line)
        if directive and directive[1].startswith("if") and (depth or directive[2]):
            depth += 1
        elif directive and depth and (directive[1] == "endif" or depth == 1):
            depth -= 1
        elif not depth:
            kept.append(line)
    return "\n".join(kept)


def with_headers(files: Iterable[Path], include_dirs: Sequence[Path] = ()) -> list[Source]:
    """The files, and the headers that they include from beside them or from `include_dirs`."""
    found: dict[Path, Source] = {}
    queue = list(files)
    while queue and len(found) < _MAX_FILES:
        path = Path(os.path.normpath(queue.pop()))
        if real(path) not in found:
            source = found[real(path)] = read(path)
            headers = (first_file(top / name for top in (path.parent, *include_dirs)) for name in source.includes)
            queue += [header for header in headers if header]
    return list(found.values())
