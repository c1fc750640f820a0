"""The compiler's lines in a shell script that builds a shared library, as templates."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ascrun.core.recipe import Argv, Origin
from ascrun.project import shell

# What such scripts ask their Python. The build asks the Python that it is for.
PYTHON_PLACEHOLDER = re.compile(r"\{(module|python)_(\w+)\}")
_COMPILERS = ("bisheng", "ccec")
_CANN_HOME = re.compile(r"\$\{?_?(ASCEND_(INSTALL|HOME|CANN_PACKAGE)_PATH|ASCEND_TOOLKIT_HOME)\b(:?-[^{}]*\}|\})?")
_CAPTURED = re.compile(r"""(?m)^([ \t]*(?:export )?\w+=)"?\$\((.*)\)"?[ \t]*$""")
_ANSWERS = (
    (r"python.* -c .*print\((\w+)\.__path__\[0\]\)\W*", r"{module_\1}"),
    (r"python.* -c .*print\(os\.path\.dirname\((\w+)\.__file__\)\)\W*", r"{module_\1}"),
    (r"python.* -c .*print\(sysconfig\.get_path(?:\(|s\(\)\[)\W+(include|stdlib|purelib|platlib)\W+", r"{python_\1}"),
    (r'dirname "?(\$\{?\w+\}?)"?', r"\1/.."),
    (r'(?:realpath|readlink -f) "?([^\s"]+)"?', r"\1"),
    (r"pwd", "."),
)


class Build(NamedTuple):
    commands: tuple[Argv, ...]
    origin: Origin
    unknown: str  # a word that only running the script would tell


def parse(text: str, file: Path) -> Build | None:
    lines = [_CAPTURED.sub(_answered, line[: shell.MAX_LINE]) for line in text.split("\n")]
    lines = [_CANN_HOME.sub("{cann}", line) for line in lines]
    compiles: list[shell.ShellCommand] = []
    for command in shell.commands(list(enumerate(lines, 1)), file, 0, {}):
        if command.program in _COMPILERS and not any(map(command.is_alternative_to, compiles)):
            compiles.append(command)
    if not any({"-shared", "--shared"} & set(command.words) for command in compiles):
        return None
    commands = tuple((it.program, *list(it.expanded())[1:]) for it in compiles)
    unknown = next((word for words in commands for word in words if re.search(r"[$`*]", word)), "")
    return Build(commands, compiles[0].origin, unknown)


def _answered(assignment: re.Match[str]) -> str:
    for question, answer in _ANSWERS:
        if match := re.fullmatch(question, assignment[2].strip()):
            return assignment[1] + match.expand(answer)
    return assignment[0]
