"""Which files of a run are its results, and which golden file belongs to each."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from pathlib import Path

from ascrun.verdict.run import Run

DATA_SUFFIXES = (".bin", ".npy", ".npz", ".dat", ".raw", ".pt")
_GOLDEN = re.compile(r"(?i)golden|expect|truth|(?<![a-z])(ref(erence)?|gold|baseline)(?![a-z])")
_LIKE_GOLDEN = re.compile(r"(?i)(?<![a-z])(cpu|host|numpy|torch|true|target|answer|want)(?![a-z])")
_INPUT = re.compile(r"(?i)(^|/)in(put)?s?/")
_LIKE_INPUT = re.compile(r"(?i)(input|in_)(?!.*grad)|.*(tiling|workspace)")
_ROLE = re.compile(
    r"(?i)(ground_?)?truth|gold(en)?|expect(ed)?|ref(erence)?|baseline|out(put)?s?|actual|results?|npu|cpu|host|[_./-]"
)
# What the vendor's simulator, checks and profiler leave in the working folder.
_LITTER = re.compile(
    r"(^|/)(sim_log|npuchk|cceprint|kernel_meta\w*|OPPROF_\w+|PROF_\w+|extra-info|__pycache__)/|\.(log|dump|vcd|toml)$"
)


def is_golden(run: Run, path: Path) -> bool:
    """Some names tell only for a file that the program did not write."""
    name = run.name(path)
    is_ready = path not in run.written and not _INPUT.search(name)
    return bool(_GOLDEN.search(name) or (is_ready and _LIKE_GOLDEN.search(name)))


def mentions_golden(strings: Sequence[str]) -> bool:
    return any(_GOLDEN.search(text) or _LIKE_GOLDEN.search(text) for text in strings)


def goldens(run: Run) -> list[Path]:
    files = (path for path in {*run.made, *run.written} if is_golden(run, path) and path.is_file())
    return sorted(path for path in files if path.suffix in (*DATA_SUFFIXES, ".txt", ".csv"))


def results(run: Run) -> list[Path]:
    """The data files that the program wrote, and whatever else of its writing a check names or has a golden file."""
    written = sorted(path for path in run.written if not _is_ignored(run, path))
    given = {path for command in run.verify for path in run.files_in(command)}
    candidates = [path for path in written if not is_golden(run, path) and not _LITTER.search(run.name(path))]
    texts = [text for command in run.verify for text in run.strings_of(command)]
    cores = {_core(path.stem) for path in goldens(run)}

    def is_result(path: Path) -> bool:
        if _INPUT.search(run.name(path)):
            return False
        if path.suffix in DATA_SUFFIXES:
            return not _LIKE_INPUT.match(path.name) or _core(path.stem) in cores
        return path in given or _core(path.stem) in cores or any(text.endswith(path.name) for text in texts)

    log = Path(run.placeholders["log"])
    found = [*filter(is_result, candidates), *[log] * (log in given)]
    return found or (candidates or [path for path in written if path in given] if run.verify else [])


def _is_ignored(run: Run, path: Path) -> bool:
    patterns = (text.removeprefix("./") for text in run.case.ignored_outputs)
    return any(fnmatch.fnmatchcase(name, text) for text in patterns for name in (run.name(path), path.name))


def _core(name: str) -> str:
    """The same for output_z, z_golden and golden/z."""
    return _ROLE.sub("", name).lower()


def pairs(run: Run, outputs: Sequence[Path]) -> dict[Path, Path]:
    """Each output's golden file: the one that a check is given with it, the one of its name, or the only one."""
    known, found = goldens(run), dict[Path, Path]()
    for command in run.verify:
        given = run.files_in(command)
        own = [it for it in given if it in outputs]
        others = [it for it in given if it not in own and any(_are_alike(it, output) for output in own)]
        others = [
            it for it in others if is_golden(run, it) or not re.search(r"(?i)(^|/)in|(^|/)[a-z]\d?\.", run.name(it))
        ]
        if len(own) == len(others) == 1 and command not in run.guessed:
            found.setdefault(own[0], others[0])
    for output in (path for path in outputs if path not in found):
        named = [it for it in known if _core(it.stem) == _core(output.stem) and _are_alike(it, output)]
        nearest = [it for it in named if _core(run.name(it.parent)) == _core(run.name(output.parent))] or named
        if len(nearest) == 1:
            found[output] = nearest[0]
    left, spare = [it for it in outputs if it not in found], [it for it in known if it not in found.values()]
    if len(spare) == 1:
        fitting = [it for it in left if _are_alike(it, spare[0])]
        if len(outputs) > 1 or len(known) > 1:
            fitting = [it for it in fitting if it.stat().st_size == spare[0].stat().st_size]
        found.update({fitting[0]: spare[0]} if len(fitting) == 1 else {})
    return found


def never_written(run: Run, golden: Path) -> str | None:
    """The output that the program's code names for this golden file, if it is not there."""
    named = (Path(text) for text in run.literals if text.endswith(golden.suffix) and not _GOLDEN.search(text))
    written = {path.name for path in run.written}
    twins = [it for it in named if it.stem and _core(it.stem) == _core(golden.stem) and not _INPUT.search(str(it))]
    return twins[0].name if twins and written.isdisjoint(it.name for it in twins) else None


def _are_alike(first: Path, second: Path) -> bool:
    return first.suffix == second.suffix or {first.suffix, second.suffix} == {".bin", ".npy"}
