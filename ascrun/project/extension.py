"""Recognising PyTorch extensions: compiled code with no program, which Python tests import or load.

This is asked of every folder, so each rule first looks at names alone.
"""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ascrun.core.chips import ChipTable, spell_arch
from ascrun.core.files import read_text_or_empty, up_to_repository_root
from ascrun.core.recipe import SOURCE_SUFFIXES, Kind, Origin, Recipe
from ascrun.core.source_files import source_files
from ascrun.project import infer, operators, readme, scripts, sources
from ascrun.project.cmake.model import LISTS, Reader
from ascrun.project.cmake.view import View
from ascrun.project.steps import PYTHON_TEST

if TYPE_CHECKING:
    from ascrun.project.setup_script import Package

SITE = "site"  # in the build folder: what an install would put into site-packages
_SETUP, _PYPROJECT = "setup.py", "pyproject.toml"
# `build`, since the hooks of `install` and `develop` are written to change the Python that runs them.
_BY_SETUPTOOLS = ("{python}", _SETUP, "build", "--build-lib", f"{{build}}/{SITE}")
_BY_PIP = (
    *("{python}", "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-user", "--verbose"),
    *("--root=/", "--prefix=", f"--target={{build}}/{SITE}", "."),
)
_ASCEND = re.compile(
    r"torch_npu|NpuExtension|bisheng|ascendcl|ascendc[_.]|ASCEND_\w*(HOME|PATH)|find_package\s*\(\s*ASC\b|cust_opapi"
    r"|kernel_operator\.h|acl/acl|aclrtlaunch_|\baclnn[A-Z_]"
)
_CALLED = re.compile(r'(?:\bEXEC_\w+\s*\(\s*|"|\b(?=\w+GetWorkspaceSize))aclnn([A-Z]\w*?)(?:GetWorkspaceSize)?\b')
_UPWARDS = re.compile(r"(?<![.\w])(?:\.\./)*\.\.(?=/|$)")
_MAX_FILES = 5000


def recipe(folder: Path, names: Sequence[str], reader: Reader, chips: ChipTable) -> Recipe | None:
    has_tests = any(PYTHON_TEST.fullmatch(name) or name in ("test", "tests") for name in names)
    if not has_tests and _SETUP not in names:
        return None
    view = None
    if LISTS in names and any(call.name == "project" for call in reader.calls(folder / LISTS)):
        view = View(reader, folder, folder, chips.archs)
        if any(target.executable for defines in view.each_arch({}) for target in view.targets(defines).values()):
            return None
    found = _package(folder, names, view) if _SETUP in names or (view and _PYPROJECT in names) else None
    return found or (_legacy_library(view, chips) if view else _compiled_by_script(folder, names))


def _package(folder: Path, names: Sequence[str], view: View | None) -> Recipe | None:
    from ascrun.project import extension_tests, setup_script

    file = folder / (_SETUP if _SETUP in names else _PYPROJECT)
    text = read_text_or_empty(file)
    package = setup_script.of_setup(text) if _SETUP in names else setup_script.of_pyproject(text)
    code = _code_in(folder) if package else []
    texts = [text, read_text_or_empty(folder / LISTS), *(source.code for source in code)]
    if not package or not code or not any(map(_ASCEND.search, texts)):
        return None
    tests = extension_tests.find(folder, readme.read(folder), package.names)
    if view and not _is_tested_as_package(package, tests.imported, view):
        return None
    setup = scripts.read(folder / _SETUP) if _SETUP in names else scripts.Script(file)
    modules = {*package.needs, *(scripts.third_party_modules(setup.path) if _SETUP in names else ())}
    modules.update(re.findall(r"find_package\s*\(\s*(pybind11)\b", texts[1]))
    found = Recipe(
        folder,
        folder,
        Kind.EXTENSION,
        _reach(folder, [*setup.strings, *tests.outside], code),
        build=(_BY_SETUPTOOLS if _SETUP in names else _BY_PIP,),
        modules=tuple(modules),
        origins={"kind": Origin(file)},
    )
    return tests.complete(_with_code_facts(found, code), package.compiled)


def _is_tested_as_package(package: Package, imported: Collection[str], view: View) -> bool:
    """Otherwise CMake alone builds all that the tests need, and the rest is packaging."""
    targets = {name for defines in view.each_arch({}) for name in view.targets(defines)}
    return bool(package.names.intersection(imported) - targets - _output_names(view))


def _compiled_by_script(folder: Path, names: Sequence[str]) -> Recipe | None:
    for file in (folder / name for name in sorted(names, key=lambda name: name != "run.sh") if name.endswith(".sh")):
        if "-shared" not in (text := read_text_or_empty(file)):
            continue
        from ascrun.project import extension_tests, library_script

        if (build := library_script.parse(text, file)) is None:
            continue
        words = [word for command in build.commands for word in command]
        built = {Path(name).name.partition(".")[0] for flag, name in itertools.pairwise(words) if flag == "-o"}
        tests = extension_tests.find(folder, readme.read(folder), built)
        if not tests.exist:
            continue
        named = (spell_arch(word.partition("=")[2]) for word in words if re.match("--(npu|cce-aicore)-arch=", word))
        asked = library_script.PYTHON_PLACEHOLDER.findall(" ".join(words))
        code, place = _code_in(folder), build.origin.describe(folder)
        found = Recipe(
            folder,
            folder,
            Kind.EXTENSION,
            _reach(folder, [*(re.sub("^-[IL]", "", word) for word in words if "{" not in word), *tests.outside], code),
            archs=tuple(dict.fromkeys(filter(None, named))),
            build=build.commands,
            modules=tuple(name for sort, name in asked if sort == "module"),
            needs=f"{place}: cannot tell what {build.unknown} means; give commands.build in the file of `ascrun init`"
            * bool(build.unknown),
            origins=dict.fromkeys(("kind", "build", "archs"), build.origin),
        )
        return tests.complete(_with_code_facts(found, code))
    return None


def _legacy_library(view: View, chips: ChipTable) -> Recipe | None:
    """pybind11 or TORCH_LIBRARY over `ascendc_library`."""
    if not view.is_legacy:
        return None
    found = infer.cmake_project(view, chips)
    if found.kind is not Kind.LEGACY or found.run[:1] != ("{python}",):
        return None
    asked = [name for name in ("torch", "torch_npu", "pybind11") if view.mentions(rf"(import|-m) {name}\b")]
    return replace(found, kind=Kind.LIBRARY, modules=tuple(sorted({*found.modules, *asked} - _output_names(view))))


def _output_names(view: View) -> set[str]:
    return set(re.findall(r'OUTPUT_NAME\s+"?(\w+)', view.reader.text(view.folder / LISTS)))


def _code_in(folder: Path) -> list[sources.Source]:
    files = itertools.islice(source_files(folder, left_out={folder / "build", folder / "third_party"}), _MAX_FILES)
    return sources.with_headers(path for path in files if path.suffix in SOURCE_SUFFIXES)


def _with_code_facts(found: Recipe, code: Sequence[sources.Source]) -> Recipe:
    """A harness has no kernel: it looks up `aclnnName` in the package's library, by a macro or by a string."""
    texts = "\n".join(source.code for source in code)
    if re.search(r'include\s*["<]torch_npu/', texts):
        found = replace(found, modules=(*found.modules, "torch", "torch_npu"))
    if "cust_opapi" not in texts + " ".join(scripts.read(found.folder / _SETUP).strings):
        return found
    return replace(found, operators=tuple(dict.fromkeys(map(operators.file_name, _CALLED.findall(texts)))))


def _reach(folder: Path, paths: Iterable[str], code: Sequence[sources.Source]) -> Path:
    """The nearest folder that holds all that the build names. That one is copied, and built in."""
    named = [Path(os.path.normpath(folder / match[0])) for path in paths if (match := _UPWARDS.search(path))]
    places = [*named, *(source.path for source in code)]
    parents = up_to_repository_root(folder)
    # Outside a repository the chain reaches /home and the like, which are not the project's.
    parents = parents if os.path.lexists(parents[-1] / ".git") else [folder, *(it for it in parents if it.parts[3:])]
    return next((top for top in parents if all(place.is_relative_to(top) for place in places)), parents[-1])
