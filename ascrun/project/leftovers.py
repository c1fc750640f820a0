"""What a search met that looks like part of the job and is in no case, with the reason."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ascrun.core.files import MAX_SOURCE_BYTES, read_text_or_empty
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.project import sources
from ascrun.project.cmake.model import LISTS
from ascrun.project.extent import Extent


def reasons(
    met: Mapping[Path, Sequence[str]], projects: Sequence[Extent], known: Mapping[Path, str]
) -> Iterator[tuple[Path, str]]:
    """`met` has the file names of each folder, and `known` what was already found to speak against some."""
    compiled = {folder for project in projects for folder in project.folders}
    by_folder = {project.recipe.folder: project for project in projects}
    by_folder.update({overlay: project for project in projects for overlay in project.recipe.overlays})
    for folder, names in met.items():
        around = [by_folder[parent] for parent in folder.parents if parent in by_folder]
        if folder in known and folder not in by_folder:
            yield folder, known[folder]
        elif (
            folder not in compiled
            and not any(it.holds(folder) for it in around)
            and (code := _code_in(folder, names, around))
        ):
            yield folder, f"{code}, and {_lack(folder, names, around)}"
        if notebooks := [name for name in names if name.endswith(".ipynb") and _has_kernel(folder / name)]:
            yield folder, f"notebooks are not run: {', '.join(notebooks)}"
        if tests := [name for name in names if name.endswith(".json") and _is_msopst_case(folder / name)]:
            yield folder, f"test cases for msopst are not run: {', '.join(tests)}"


def _code_in(folder: Path, names: Sequence[str], around: Sequence[Extent]) -> str:
    is_shared = not {"include", "inc", "common"}.isdisjoint(folder.parts[-3:]) or any(
        it.endswith(SOURCE_SUFFIXES) for it in names
    )
    for file in (folder / name for name in names if name.endswith(SOURCE_SUFFIXES if is_shared else HEADER_SUFFIXES)):
        source = sources.read(file)
        what = "has a kernel" if source.has_kernel else "calls an operator" if source.calls_operator else ""
        if what and not any(project.has(file) for project in around):
            return f"{file.name} {what}"
    mains = (name for name in names if name.endswith(SOURCE_SUFFIXES) and LISTS in names)
    return next(
        (
            f"{it} is a program"
            for it in mains
            if (source := sources.read(folder / it)).has_main and source.is_for_ascend
        ),
        "",
    )


def _lack(folder: Path, names: Sequence[str], around: Sequence[Extent]) -> str:
    if LISTS in names:
        return f"its {LISTS} is a part of a larger tree, which does not build it as a program by default"
    if around:
        return f"the project in {around[0].recipe.folder.name} does not build it"
    if "run.sh" in names and re.search(r"(?m)^\s*cmake\b", read_text_or_empty(folder / "run.sh")):
        return f"the {LISTS} that run.sh needs is missing"
    return "nothing that ascrun knows builds it; [commands] in an ascrun.toml there would"


def _has_kernel(notebook: Path) -> bool:
    return (
        re.search(r"__aicore__|__global__|msopgen|bisheng|aclnn", read_text_or_empty(notebook, MAX_SOURCE_BYTES))
        is not None
    )


def _is_msopst_case(file: Path) -> bool:
    text = read_text_or_empty(file)
    return '"case_name"' in text and '"input_desc"' in text
