"""What a project's own CMake code looked at, from a trace of the commands that it ran.

The trace has every variable expanded, and only the branches that were taken.
"""

from __future__ import annotations

import itertools
import json
import os
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

FILE = ".ascrun-trace.json"

_RUNS_PROGRAMS = re.compile(
    r"execute_process|exec_program|try_(compile|run)|add_custom_(command|target)|load_cache"
    r"|check_\w+|fetchcontent_\w+|externalproject_\w+|pkg_\w+"
)
_READING_FILE = re.compile(r"READ\w*|STRINGS|MD5|SHA\w+|TIMESTAMP|SIZE|COPY\w*|INSTALL|DOWNLOAD|ARCHIVE_\w+|GENERATE")
_TESTS_PATH = ("EXISTS", "IS_DIRECTORY", "IS_SYMLINK", "IS_READABLE", "IS_EXECUTABLE")
_PATH_IN_TEXT = re.compile(r"(?:^|[\s=,:@<>\"']|-[IL])((?:\.\.)?/[^\s=,:<>\"'|&]+)")
_WHERE = re.compile(rb'"file":("(?:[^"\\]|\\.)*")')


@dataclass
class Trace:
    is_opaque: bool = False  # it read files or ran programs, so that anything may have mattered
    searches: bool = False  # with find_package and the like
    programs: set[str] = field(default_factory=set)  # the words that may name one
    read: set[str] = field(default_factory=set)  # files and folders
    listed: set[str] = field(default_factory=set)  # folders
    tested: set[str] = field(default_factory=set)  # for whether they exist
    named: set[str] = field(default_factory=set)  # by any command
    variables: set[str] = field(default_factory=set)


def options(build_dir: Path) -> tuple[str, ...]:
    return "--trace-expand", "--trace-format=json-v1", f"--trace-redirect={build_dir / FILE}"


def read(build_dir: Path, own_files: Container[str], root: Path) -> Trace:
    """Without a trace, as from CMake 3.16, nothing is known."""
    if not (build_dir / FILE).exists():
        return Trace(is_opaque=True)
    trace = Trace()
    with (build_dir / FILE).open("rb") as lines:
        for line in lines:
            file = json.loads(os.fsdecode(where[1])) if (where := _WHERE.search(line)) else ""
            if file in own_files or (file.startswith(f"{build_dir}/") and "/CMakeFiles/" not in file):
                call = json.loads(os.fsdecode(line))
                words = [word for argument in call["args"] for word in argument.split(";") if word]
                # A relative path in an included file starts from the folder that includes it.
                _note(trace, call["cmd"].lower(), words, {os.path.dirname(file), str(root)})
    return trace


def _note(trace: Trace, command: str, words: list[str], starts: set[str]) -> None:
    def paths(*texts: str) -> Iterator[str]:
        found = (path for text in texts for path in (text, *_PATH_IN_TEXT.findall(text)))
        return (os.path.normpath(os.path.join(start, path)) for path in found for start in starts)

    first = words[0] if words else ""
    trace.named.update(paths(*words))
    trace.variables.update(name for word in words for name in re.findall(r"ENV\{(\w+)\}", word))
    if _RUNS_PROGRAMS.fullmatch(command) or (command == "file" and _READING_FILE.fullmatch(first)):
        trace.is_opaque = True
        trace.programs.update(os.path.basename(part) for word in words for part in word.split())
        trace.read.update(paths(*words))
    elif command == "file" and first.startswith("GLOB"):
        trace.listed.update(paths(*(re.sub(r"[^/]*[*?\[].*", "", word) or "." for word in words[2:])))
    elif command == "aux_source_directory":
        trace.listed.update(paths(first))
    elif command.startswith("find_") and (command, first) != ("find_package", "ASC"):
        trace.searches = True
        trace.listed.update(paths(*words[1:]))
        trace.variables.update(name for word, name in itertools.pairwise(words) if word == "ENV")
    elif command == "include":
        trace.tested.update(paths(first))
    else:
        trace.tested.update(paths(*(path for word, path in itertools.pairwise(words) if word in _TESTS_PATH)))
