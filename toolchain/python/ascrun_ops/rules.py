"""What a project says about its kernels' files and compile options, collected while it configures.

A file has a rule on each line: an operator or ALL, the compute units with spaces between them, and the values. Tabs
separate the three.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

OPTIONS_FILE = "custom_compile_options.ini"
SOURCES_FILE = "kernel_sources.ini"

# CANN's kernel build acts on these itself. They keep files, and add checks that are always on here.
_NOT_FOR_THE_COMPILER = ("--save-temp-files", "--oom", "-sanitizer")


def append(path: Path, operator_type: str, units: Sequence[str], values: Sequence[str]) -> None:
    with path.open("ab") as file:
        file.write(os.fsencode("\t".join([operator_type, " ".join(units), *values])) + b"\n")


def matching(path: Path, operator_type: str, unit: str) -> list[list[str]]:
    """The values of the rules that apply, with those for ALL before the operator's own."""
    rows = [line.split("\t") for line in os.fsdecode(path.read_bytes()).split("\n") if "\t" in line]
    return [
        values
        for wanted in ("ALL", operator_type)
        for name, units, *values in rows
        if name == wanted and unit in (units.lower().split() or [unit])
    ]


def compile_options(folder: Path, operator_type: str, unit: str) -> list[str]:
    values = [value for rule in matching(folder / OPTIONS_FILE, operator_type, unit) for value in rule]
    return [word for value in values for word in split_options(value) if word not in _NOT_FOR_THE_COMPILER]


def split_options(value: str) -> list[str]:
    """Projects put several options in one quoted value. A space in a path stays, unless a dash follows it."""
    if not value.startswith("-"):
        return [value] if value else []
    words: list[str] = []
    for option in re.split(r"\s+(?=-)", value.strip()):
        flag = re.match(r"(-I|-D|-U|-include|-isystem|-mllvm)\s+", option)
        words += [flag[1], option[flag.end() :]] if flag else [option]
    return words
