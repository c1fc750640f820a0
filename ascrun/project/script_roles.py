"""Which of a project's scripts make its data, and which check its result, by their names and by what they do."""

from __future__ import annotations

import re
from pathlib import Path

from ascrun.core.files import entries, is_file, read_text_or_empty
from ascrun.core.recipe import HEADER_SUFFIXES
from ascrun.project import scripts
from ascrun.project.scripts import Script

GENERATOR = re.compile(r"gen(erate)?_?(golden|input|test)?_?(data|golden|inputs?)\.py")
VERIFIER = re.compile(r"(verify|check|compare)(_?(results?|outputs?|data|golden))?\.py")
CHECK_NAME = re.compile(r"(?i)verif|check|compar|valid|(?<![a-z])(cmp|diff|judge|accuracy)(?![a-z])")
_GENERATOR_NAME = re.compile(r"(?i)(?<![a-z])(gen|generat[a-z]+|make|create|prepare)(?![a-z])")
_FOLDERS = ("scripts", "script", ".", "test", "tests", "tools")
_READS = {"fromfile", "load", "loadtxt", "genfromtxt", "memmap", "frombuffer", "open", "read_bytes", "read_text", "cmp"}
_WRITES = {"tofile", "save", "savetxt", "savez", "write_bytes"}
_COMPARES = re.compile(r"(all|is)close|array_equal|assert_\w*(close|equal)|cmp")
_RESULT_FILE = re.compile(r"(?i)output|golden|expect|\.(bin|npy)\b")
_STARTS_PROGRAMS = {"subprocess", "system", "popen"}


def _all_in(folder: Path) -> list[Path]:
    paths = (path for part in _FOLDERS for path in entries(folder / part) if path.suffix in (".py", ".sh"))
    return list(filter(is_file, paths))


def generators(folder: Path) -> list[Path]:
    """Inputs before golden files. One with an unusual name counts only if it is the only one."""
    found = _all_in(folder)
    usual = [path for path in found if GENERATOR.fullmatch(path.name)]
    if usual:
        beside = [path for path in usual if path.parent == usual[0].parent]
        return sorted(_without_helpers(beside, found), key=lambda path: "golden" in path.name) or beside[:1]
    others = other_generators(folder)
    return others if len(others) == 1 else []


def other_generators(folder: Path) -> list[Path]:
    found = _all_in(folder)
    named = (path for path in found if path.suffix == ".py" and _GENERATOR_NAME.search(path.name))
    writers = [path for path in named if not GENERATOR.fullmatch(path.name) and scripts.read(path).names & _WRITES]
    return _without_helpers(writers, found)


def checks(folder: Path) -> list[Path]:
    found = _all_in(folder)
    return _without_helpers([path for path in found if is_check(path)], found)


def is_check(path: Path) -> bool:
    if VERIFIER.fullmatch(path.name):
        return True
    is_named = bool(CHECK_NAME.search(path.name))
    if path.suffix != ".py":
        return is_named and bool(_RESULT_FILE.search(read_text_or_empty(path)))
    if not is_named and (GENERATOR.fullmatch(path.name) or _GENERATOR_NAME.search(path.name)):
        return False
    parts = scripts.with_helpers(path)
    return (is_named and not parts[0].parsed) or _checks_files(parts, is_named)


def is_inline_check(code: str) -> bool:
    return _checks_files([scripts.parse(code, Path())], is_named=bool(re.search(r"(?i)gold|expect|assert|pass", code)))


def _checks_files(parts: list[Script], is_named: bool) -> bool:
    names = {name for part in parts for name in part.names}
    texts = [text for part in parts for text in part.strings]
    takes_files = names & {"argv", "add_argument"} or any(map(_RESULT_FILE.search, texts))
    judges = any(map(_COMPARES.fullmatch, names)) or any(re.search(r"(?i)\bpass(ed)?\b|通过", text) for text in texts)
    return bool(names & _READS and takes_files and (is_named or (judges and not parts[0].names & _WRITES)))


def makes_data(path: Path) -> bool:
    """By its name alone: a script that writes files after the program may just as well be converting its output."""
    return path.suffix == ".py" and bool(re.match(r"(?i)gen|make|create|prepare", path.name))


def writes_files(path: Path) -> bool:
    parts = scripts.with_helpers(path)
    return any(it.names & {*_WRITES, "write", "write_text", "dump", "makedirs", "mkdir"} for it in parts)


def is_open(path: Path) -> bool:
    """Whether it may run code that is not beside it."""
    parts = scripts.with_helpers(path)
    return any(it.prepends_to_path or "sys.path" in it.names for it in parts) or starts_programs(path)


def writes_code(path: Path) -> bool:
    texts = scripts.read(path).strings if path.suffix == ".py" else []
    return any(text.endswith(HEADER_SUFFIXES) for text in texts) and writes_files(path) and not starts_programs(path)


def starts_programs(path: Path) -> bool:
    return path.suffix != ".py" or any(part.names & _STARTS_PROGRAMS for part in scripts.with_helpers(path))


def _without_helpers(paths: list[Path], everything: list[Path]) -> list[Path]:
    """A module that another of them imports is run by that one."""
    if len(paths) < 2 and all(GENERATOR.fullmatch(it.name) or VERIFIER.fullmatch(it.name) for it in paths):
        return paths
    users = [it for it in everything if it.suffix == ".py" and (it in paths or GENERATOR.fullmatch(it.name))]
    imported = {name for user in users for name in scripts.read(user).modules - {user.stem}}
    return [path for path in paths if path.stem not in imported or VERIFIER.fullmatch(path.name)]
