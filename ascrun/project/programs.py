"""The recipes of programs that have no CMake file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ascrun.core.files import entries, is_file, read_text_or_empty, up_to_repository_root
from ascrun.core.recipe import Kind, Origin, Recipe
from ascrun.project import compile_line, infer, operators, sources
from ascrun.project import readme as readme_reader
from ascrun.project.cmake.model import LISTS
from ascrun.project.extent import Extent
from ascrun.project.step_arguments import Facts

_SUFFIXES = (".asc", ".cpp", ".cc", ".cce")
_DEFAULT_LIBRARIES = ("tiling_api", "platform", "m", "dl")
_CALLER_LIBRARIES = ("nnopbase", "ascendcl")
_SHARED_FOLDERS = ("include", "common", "inc", "utils")


def in_folder(folder: Path, names: Sequence[str], around: Sequence[Extent]) -> list[Recipe]:
    if any(folder in it.folders for it in around):
        return []
    mains = [it for name in names if name.endswith(_SUFFIXES) and (it := sources.read(folder / name)).has_main]
    below = "".join(read_text_or_empty(folder / name / LISTS) for name in names if mains and "." not in name)
    mains = [it for it in mains if f"../{it.path.name}" not in below]
    return [
        source_file(it.path) if it.is_program else _bare_caller(it.path, alone=len(mains) == 1)
        for it in mains
        if (it.is_program or it.calls_operator) and not any(project.has(it.path) for project in around)
    ]


def named(file: Path) -> Recipe:
    """Whatever the user names is built."""
    source = sources.read(file)
    is_host_code = source.calls_operator and not source.is_program and file.suffix != ".asc"
    caller = _bare_caller(file, alone=False) if is_host_code else None
    return caller if caller and caller.operators else source_file(file)


def source_file(file: Path) -> Recipe:
    folder = file.parent
    readme = readme_reader.read(folder)
    line = compile_line.of_file(file, readme)
    include_dirs = dict.fromkeys((*line.include_dirs, *_shared_include_dirs(file)))
    facts = Facts(folder, readme, [line.output or file.stem], sources.with_headers(line.sources))
    recipe = Recipe(
        file,
        folder,
        Kind.SOURCE,
        folder,
        (file.stem,),
        archs=tuple(sorted(readme.products)),
        sources=tuple(dict.fromkeys((file, *line.sources))),
        include_dirs=tuple(include_dirs),
        libraries=tuple(dict.fromkeys((*line.libraries, *_DEFAULT_LIBRARIES))),
        macros=line.macros,
        origins={"kind": Origin(file, note="a source file with no CMake project")},
    )
    return infer.with_steps(recipe, facts)


def _bare_caller(file: Path, alone: bool) -> Recipe:
    """A program that calls an operator, and has no CMake file. `alone` says that the folder has no other."""
    folder, readme = file.parent, readme_reader.read(file.parent)
    line = compile_line.of_file(file, readme)
    beside = (path for path in entries(folder) if path.suffix == file.suffix and alone and not line.origin)
    helpers = [it.path for it in map(sources.read, beside) if not it.has_main and not it.has_kernel]
    files, name = (*line.sources, *helpers), line.output or file.stem
    include_dirs = tuple(dict.fromkeys((*line.include_dirs, *_shared_include_dirs(file))))
    code = sources.with_headers(files, include_dirs)
    called = operators.called_by(folder if alone else None, code, "cust_opapi" in line.libraries)
    recipe = Recipe(
        folder if alone else file,
        folder,
        Kind.CALLER,
        folder,
        (name,),
        sources=files,
        include_dirs=include_dirs,
        libraries=line.libraries or ("cust_opapi" if called else "opapi", *_CALLER_LIBRARIES),
        macros=line.macros,
        files=infer.settings_files(folder, code),
        operators=called,
        origins={"kind": line.origin or Origin(file, note="a caller with no CMake project")},
    )
    return infer.with_steps(recipe, Facts(folder, readme, [name], code))


def _shared_include_dirs(file: Path) -> list[Path]:
    """The repository's shared folders that hold a header which the file includes and does not have beside it."""
    missing = [name for name in sources.read(file).includes if not is_file(file.parent / name)]
    parents = up_to_repository_root(file.parent)
    # Outside a repository the chain reaches /usr and the like, which are not the project's.
    parents = (
        parents if os.path.lexists(parents[-1] / ".git") else [path for path in parents[:3] if len(path.parts) > 2]
    )
    candidates = [parent / name for parent in parents for name in _SHARED_FOLDERS]
    chosen = (next((folder for folder in candidates if is_file(folder / name)), None) for name in missing)
    return list(dict.fromkeys(folder for folder in chosen if folder))
