"""Our own checks of a run's output files, beside whatever the project checks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ascrun.core.errors import UsageError
from ascrun.core.model import Status
from ascrun.core.recipe import fill
from ascrun.core.stages import Stop
from ascrun.project import values
from ascrun.project.data_types import float_type
from ascrun.verdict.run import Run

_GOLDEN = re.compile(r"(?i)golden|expect|(?<![a-z])ref(erence)?(?![a-z])")
# Each type's size, and the values that the top byte of a NaN can have.
_NAN_SIGNS = {"float16": (2, b"|}~\x7f\xfc\xfd\xfe\xff"), "bfloat16": (2, b"\x7f\xff"), "float32": (4, b"\x7f\xff")}
_ROLE = re.compile(r"(?i)golden|expect(ed)?|ref(erence)?|output|out|actual|result|npu|cpu|[_-]")


def run_comparisons(run: Run) -> str | None:
    """The [[compare]] tables of the config."""
    folder, line = run.folder, None
    for wanted in run.case.comparisons:
        from ascrun.verdict.compare import compare  # NumPy takes as long to load as all of ascrun

        output, golden, dtype, shape = fill(
            (wanted.output, wanted.golden, wanted.dtype or "", wanted.shape or ""), run.placeholders
        )
        if folder / output not in run.written:
            state = "was there before the program ran" if (folder / output).exists() else "was not written"
            raise Stop(Status.FAILED, f"{output} {state}")
        try:
            layout = (values.dtype(dtype) if dtype else None, values.shape(shape) if shape else ())
        except values.Invalid as error:
            raise UsageError(f"[[compare]] for {output}: {error.problem}", error.hint) from None
        outcome = compare(folder / output, folder / golden, *layout, wanted.rtol, wanted.atol)
        if not outcome.ok:
            raise Stop(Status.FAILED, f"{output}: {outcome.summary}".replace(f"{folder}/", ""), detail=outcome.detail)
        line = f"{output}: {outcome.summary}"
    return line


def reject_nan(run: Run) -> None:
    """Many checks test `error > limit`, which NaN never is, and so pass an output full of NaN."""
    generators, verifiers = ([*run.scripts_in(*steps), *run.scripts_of_program] for steps in (run.data, run.verify))
    for output, golden in _pairs(run.made, run.written):
        dtype = float_type(golden.name, generators, verifiers)
        if dtype is None and golden.suffix != ".npy":
            continue
        if golden.suffix != ".npy" and not any(_may_hold_nan(path, dtype) for path in (output, golden)):
            continue
        from ascrun.verdict.compare import compare

        outcome = compare(output, golden, None if golden.suffix == ".npy" else dtype, only_nan=True)
        if outcome.wrong:
            reason = f"NaN against a number in {outcome.wrong:,} of {outcome.total:,} elements of {output.name}"
            raise Stop(Status.FAILED, f"{reason} (as {outcome.dtype}, against {golden.name})", detail=outcome.detail)


def _may_hold_nan(path: Path, dtype: str | None) -> bool:
    """A quick look, which spares most runs the loading of NumPy."""
    if dtype not in _NAN_SIGNS:
        return True
    size, signs = _NAN_SIGNS[dtype]
    with path.open("rb") as file:
        tops = (chunk[size - 1 :: size] for chunk in iter(lambda: file.read(1 << 22), b""))
        return any(sign in top for top in tops for sign in signs)


def _pairs(made: Collection[Path], written: Collection[Path]) -> Iterator[tuple[Path, Path]]:
    """Each golden file and the output of the same size that belongs to it: by name, or as the only one."""
    everything = sorted(path for path in {*made, *written} if path.suffix in (".bin", ".npy") and path.is_file())
    goldens = [path for path in everything if _GOLDEN.search(path.stem)]
    outputs = [
        path
        for path in everything
        if path in written and path not in goldens and "input" not in (path.parent.name, path.name[:5])
    ]
    for golden in goldens:
        fitting = [
            path for path in outputs if path.suffix == golden.suffix and path.stat().st_size == golden.stat().st_size
        ]
        named = [path for path in fitting if _ROLE.sub("", path.stem) == _ROLE.sub("", golden.stem)]
        chosen = named or (fitting if len(goldens) == 1 else [])
        if len(chosen) == 1:
            yield chosen[0], golden
