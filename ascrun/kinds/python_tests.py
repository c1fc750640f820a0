"""What the kinds share whose program is a Python test of the libraries that were built."""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ascrun.core.errors import HostError
from ascrun.core.files import is_file
from ascrun.core.model import Case, Refusal, Status
from ascrun.core.stages import Stop
from ascrun.launch import run_folder
from ascrun.launch.built import Built

if TYPE_CHECKING:
    from ascrun.verdict.run import Check, Run

_LOADER_LOG = f"{run_folder.OUR_FILES}-loader"
_LOADED = re.compile(rb"calling init: (.*\.so[.\d]*)$")


def npu_refusal(case: Case) -> Refusal:
    where = f"{case.mode} mode" if case.toolchain.reaches_npu else f"the {case.toolchain.label} toolchain"
    hint = "Use --mode npu." if case.toolchain.reaches_npu else "Run it on a host with CANN and an NPU."
    return Refusal(f"it needs torch_npu, which runs only on an NPU, and {where} uses none", hint, HostError.exit_code)


def seen_to_load(built: Built, libraries: Sequence[Path], is_required: bool) -> Built:
    """An author's script installs the extension, and a test that found that old copy would prove nothing."""
    variables = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{{run}}/{_LOADER_LOG}", **built.variables}
    log_name = Path(variables["LD_DEBUG_OUTPUT"]).name
    checks: list[Check] = [*built.checks, partial(_confirm_loaded, libraries, is_required, log_name)]
    return built._replace(variables=variables, checks=[partial(_after_last_test, check) for check in checks])


def _after_last_test(check: Check, run: Run) -> str | None:
    """The loader's logs add up in the run folder, and not every test need load everything."""
    case = run.case
    is_last = bool(case.arguments or case.replay) or _starts(run) >= len(case.recipe.rounds)
    return check(run) if is_last else None


def _starts(run: Run) -> int:
    return int(Path(run.placeholders["log"]).stem.partition("-")[2] or 1)


def require_every_test(run: Run) -> None:
    if (total := len(run.case.recipe.rounds)) > _starts(run):
        raise Stop(Status.UNCHECKED, f"only one of the {total} runs of its tests was made")


def _confirm_loaded(libraries: Sequence[Path], is_required: bool, log_name: str, run: Run) -> None:
    is_tested = False
    for log in run.folder.glob(f"{log_name}.*"):  # one for each process
        loaded = [run.folder / path for path in _loaded(log)]
        for library in libraries:
            namesakes = [path for path in loaded if _module(path) == _module(library) and is_file(path)]
            ours = [it for it in libraries if _module(it) == _module(library)]
            if any(filecmp.cmp(path, it, shallow=False) for path in namesakes for it in ours):
                is_tested = True
            # Every package has its own _C.
            elif other := next((it for it in namesakes if it.name[0] != "_" or _same_package(it, library)), None):
                raise Stop(Status.UNCHECKED, f"the test loaded {other}, not the library that was built", "Remove it.")
    if is_required and not is_tested:
        raise Stop(Status.UNCHECKED, "the test was not seen to load any library that was built")


def _loaded(log: Path) -> Iterator[str]:
    with log.open("rb") as lines:
        yield from (os.fsdecode(match[1]) for line in lines if (match := _LOADED.search(line.rstrip(b"\n"))))


def _module(library: Path) -> str:
    return library.name.partition(".")[0]


def _same_package(one: Path, other: Path) -> bool:
    return one.parent.name == other.parent.name
