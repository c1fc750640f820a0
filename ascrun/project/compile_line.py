"""The compiler's command line in a README or a script, for a source file that has no CMake file."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import UnreadableFile, entries, is_dir, is_file
from ascrun.core.recipe import SOURCE_SUFFIXES, Origin
from ascrun.project import shell
from ascrun.project.readme import Readme
from ascrun.project.shell import ShellCommand

_COMPILER = re.compile(r"(\S+-)?(g\+\+|gcc|c\+\+|clang(\+\+)?)(-\d+)?|bisheng|ccec|\$\{?(CXX|CC)\b.*")
_TAKES_A_VALUE = ("-I", "-l", "-D", "-o")


class CompileLine(NamedTuple):
    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...] = ()  # those of the project. The toolchain's are ascrun's to give
    libraries: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    output: str = ""
    origin: Origin | None = None


def of_file(file: Path, readme: Readme) -> CompileLine:
    """The first that builds a program of it. Without one, the file alone."""
    commands = itertools.chain(_in_scripts(file.parent), readme.commands)
    lines = (parse(it, file.parent) for it in commands if not it.is_opt_in and "-c" not in it.words)
    return next((line for line in lines if line and file in line.sources), CompileLine((file,)))


def _in_scripts(folder: Path) -> Iterable[ShellCommand]:
    for file in (path for path in entries(folder) if path.suffix == ".sh"):
        try:
            yield from shell.script(file, folder)
        except UnreadableFile:
            continue  # it is reported with the steps


def parse(command: ShellCommand, folder: Path) -> CompileLine | None:
    words = list(command.expanded())
    if not words or not _COMPILER.fullmatch(os.path.basename(words[0])):
        return None
    joined = [
        first + second if first in _TAKES_A_VALUE else first for first, second in itertools.pairwise([*words, ""])
    ]
    known = [word for word in joined if "$" not in word]

    def values(option: str) -> list[str]:
        return [word[2:] for word in known if word.startswith(option)]

    def path(word: str) -> Path:
        return Path(os.path.normpath(folder / (command.place_of(word) or word)))

    files = (path(word) for word in known if word.endswith(SOURCE_SUFFIXES) and not word.startswith("-"))
    return CompileLine(
        tuple(filter(is_file, files)),
        tuple(filter(is_dir, (path(word) for word in values("-I") if not os.path.isabs(word)))),
        tuple(values("-l")),
        tuple(values("-D")),
        os.path.basename("".join(values("-o")[:1])),
        command.origin,
    )
