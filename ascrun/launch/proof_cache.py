"""Remembering which verifiers reject which damaged outputs, so that finding out costs once."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascrun.core.files import MAX_TEXT_BYTES, digest, own_folder, read_json, signature, write_json
from ascrun.core.source_files import source_files
from ascrun.project import script_roles, scripts
from ascrun.verdict.outputs import DATA_SUFFIXES
from ascrun.verdict.run import Run

_VERSION = 1
_LOADS_OTHER_CODE = {"sys.path", "importlib", "exec", "__import__", "runpy"}


class ProofCache:
    """By the verifiers' code and arguments, the names and sizes of the run's files, and all that the code names."""

    def __init__(self, run: Run, results: Sequence[Path], *more: object) -> None:
        self._file = None
        if all(_is_transparent(run, command) for command in run.verify):
            facts = repr([*_facts(run), [run.name(path) for path in results], *more])
            # Without the places, so that another checkout has the same key.
            facts = facts.replace(str(run.folder), "").replace(str(run.case.recipe.folder), "")
            self._file = own_folder("cache") / f"checks-{_VERSION}" / hashlib.sha256(os.fsencode(facts)).hexdigest()

    def load(self) -> list[list[int]] | None:
        return read_json(self._file).get("rejecting") if self._file else None

    def save(self, rejecting: list[list[int]]) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # it is then found out again
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_json(self._file, {"rejecting": rejecting})


def _is_transparent(run: Run, command: Sequence[str]) -> bool:
    """Whether all of its code can be seen."""
    if command[0] != run.placeholders.get("python") or not command[1:] or not command[1].endswith(".py"):
        return False
    script = run.folder / command[1]
    parts = scripts.with_helpers(script)
    is_open = any(not it.parsed or it.prepends_to_path or it.names & _LOADS_OTHER_CODE for it in parts)
    return not is_open and not script_roles.starts_programs(script)


def _facts(run: Run) -> Iterator[object]:
    case = run.case
    yield run.verify, run.data, case.markers, sorted(case.environment.items())
    for path in sorted(it for it in {*run.made, *run.written} if it.suffix != ".log" and it.is_file()):
        is_setting = path not in run.written and path.suffix in (".json", ".txt", ".ini", ".cfg", ".yaml", ".yml")
        yield run.name(path), _contents(path) if is_setting else path.suffix in DATA_SUFFIXES and path.stat().st_size
    folders = {(run.folder / command[1]).parent for command in run.verify}
    yield [(str(it), _contents(it)) for top in sorted(folders) for it in source_files(top) if it.suffix == ".py"]
    for command in run.verify:
        texts = sorted({text for text in (*command[2:], *run.strings_of(command)) if text and "\0" not in text})
        yield [os.environ.get(text) for text in texts if text.isidentifier()]
        named = (top / text for text in texts for top in (*folders, case.recipe.folder))
        yield sorted(_contents(it) for it in named if not it.is_relative_to(run.folder) and os.path.isfile(it))


def _contents(path: Path) -> str:
    try:
        return digest(path) if path.stat().st_size <= MAX_TEXT_BYTES else signature(path)
    except OSError:
        return "unreadable"
