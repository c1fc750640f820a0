"""C++ and Ascend C sources, without their comments."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import MAX_SOURCE_BYTES, UnreadableFile, is_file, read_text, signature

_TOKEN = re.compile(
    r"""//(?:[^\n\\]|\\.?)* | /\*.*?(?:\*/|\Z)
    | R"(?P<tag>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=tag)"|\Z)
    | "(?P<string>[^"\\\n]*(?:\\.[^"\\\n]*)*)"?
    | '(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b[ \t]*(0\s*(?://|/\*|$))?")
_DISABLED = re.compile(r"#[ \t]*if\w*[ \t]*0")
_INCLUDE = re.compile(r'include(?:_next)?[ \t(]*["<]([^">\n\0]+)[">]')
_BEFORE_INCLUDE = re.compile(r"(?m)(^[ \t]*#[ \t]*|__has_)\Z")
_HEADER_IN_MACRO = re.compile(r'#[ \t]*define[ \t]+\w+[ \t]+["<]([^">\n\0]+\.(?:h|hpp|inc))[">]')
_ESCAPE = re.compile(r"\\(033|x1[bB]|e|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\n", "t": "\t", "\n": "", "033": "\x1b", "x1b": "\x1b", "x1B": "\x1b", "e": "\x1b"}
_OPERATOR_CALL = re.compile(r"aclnn[A-Z]\w*GetWorkspaceSize\b|aclop(CompileAnd)?Execute")
_ASCEND = re.compile(r"__aicore__|__gm__|GM_ADDR|AscendC|kernel_operator\.h|acl/acl|aclnn|aclrt")
_MAX_FILES = 2000
_REMEMBERED = 512


class Source(NamedTuple):
    path: Path
    code: str  # no comments
    strings: tuple[str, ...]
    problem: str = ""  # why it could not be read

    @property
    def includes(self) -> Sequence[str]:
        return included_names(self.code)

    @property
    def is_program(self) -> bool:
        """Whether it launches a kernel from a main() of its own."""
        return "<<<" in self.code and self.has_main

    @property
    def has_kernel(self) -> bool:
        return "__global__" in self.code and (self.is_for_ascend or self.path.suffix == ".asc")

    @property
    def calls_operator(self) -> bool:
        """Whether it does so from a main() of its own."""
        return _OPERATOR_CALL.search(self.code) is not None and self.has_main

    @property
    def has_main(self) -> bool:
        return "main" in self.code and re.search(r"\bmain\s*\(", self.code) is not None

    @property
    def is_for_ascend(self) -> bool:
        return _ASCEND.search(self.code) is not None


@lru_cache(maxsize=_REMEMBERED)
def included_names(code: str) -> Sequence[str]:
    """Also those that __has_include asks for, and those that a macro holds."""
    named = (
        it[1] for it in _INCLUDE.finditer(code) if _BEFORE_INCLUDE.search(code, max(0, it.start() - 40), it.start())
    )
    return (*named, *_HEADER_IN_MACRO.findall(code))


def read(path: Path) -> Source:
    return _read(path, signature(path))


@lru_cache(maxsize=_REMEMBERED)
def _read(path: Path, _version: str) -> Source:
    try:
        return parse(read_text(path, MAX_SOURCE_BYTES), path)
    except UnreadableFile as error:
        return Source(path, "", (), f"{error.message}, so its verdict lines and includes are not known" * is_file(path))


def parse(text: str, path: Path) -> Source:
    return Source(path, *_code_and_strings(text))


@lru_cache(maxsize=_REMEMBERED)  # projects are mostly copies of each other
def _code_and_strings(text: str) -> tuple[str, tuple[str, ...]]:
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
    return code, tuple(strings)


def _without_disabled(code: str) -> str:
    """`#if 0` is a comment by another name."""
    if not _DISABLED.search(code):
        return code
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


def _identity(path: str) -> object:
    """The same through any link."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return path
    return status.st_dev, status.st_ino


def with_headers(files: Iterable[Path], include_dirs: Sequence[Path] = ()) -> list[Source]:
    """The files, and the headers that they include from beside them or from `include_dirs`."""
    found: dict[object, Source] = {}
    queue, looked_for = list(map(str, files)), set[tuple[str, str]]()
    while queue and len(found) < _MAX_FILES:
        path = os.path.normpath(queue.pop())
        if (identity := _identity(path)) in found:
            continue
        source = found[identity] = read(Path(path))
        folder = os.path.dirname(path)
        for name in (name for name in source.includes if (folder, name) not in looked_for):
            looked_for.add((folder, name))
            candidates = (os.path.join(top, name) for top in (folder, *map(str, include_dirs)))
            queue += itertools.islice(filter(os.path.isfile, candidates), 1)
    return list(found.values())
