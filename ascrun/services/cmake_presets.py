"""CMakeUserPresets.json, so that an IDE configures a project as ascrun does."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ascrun import kinds
from ascrun.cann import environment
from ascrun.cmake import commands
from ascrun.core.errors import UsageError
from ascrun.core.files import read_json, write_atomically
from ascrun.core.model import Case
from ascrun.core.recipe import Recipe
from ascrun.planning.planner import Planner

_FILE = "CMakeUserPresets.json"
_VERSION = 1


def export_presets(planner: Planner, recipe: Recipe) -> Path:
    if not kinds.backend(recipe).has_cmake_project:
        raise UsageError(f"{recipe.path} is not a CMake project")
    file = recipe.root / _FILE
    if os.path.lexists(file) and not _is_untouched(read_json(file)):
        raise UsageError(f"{file} is not as ascrun wrote it, so it is left alone", "Move it away first.")
    request = planner.request
    variants = {
        "": {"mode": "all", "arch": "all"},
        **{name: {"preset": name} for name in planner.layers(recipe.folder).presets},
    }
    presets: dict[str, dict[str, Any]] = {}
    loaded: dict[Path, dict[str, str]] = {}
    for name, options in variants.items():
        cases = Planner(replace(request, options={**request.options, "scenario": "default", **options})).cases([recipe])
        for case in (case for case in cases if not case.refusal):
            if case.toolchain.home not in loaded:
                loaded[case.toolchain.home] = environment.load(case.toolchain)
            title = f"ascrun-{name or f'{case.mode}-{case.arch}'}"
            presets.setdefault(title, _preset(title, case, loaded[case.toolchain.home]))
    document = {
        "version": 2,
        "configurePresets": list(presets.values()),
        "buildPresets": [{"name": title, "configurePreset": title} for title in presets],
    }
    marker = {"ascrun": {"version": _VERSION, "digest": _digest(document)}}
    write_atomically(file, json.dumps({**document, "vendor": marker}, indent=2, ensure_ascii=False) + "\n")
    return file


def _digest(document: dict[str, Any]) -> str:
    import hashlib

    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]


def _is_untouched(document: dict[str, Any]) -> bool:
    """Ours, and with no preset that the user added or changed since."""
    vendor: object = document.pop("vendor", None)
    return vendor == {"ascrun": {"version": _VERSION, "digest": _digest(document)}}


def _literal(text: str) -> str:
    return text.replace("$", "${dollar}")


def _preset(title: str, case: Case, loaded: dict[str, str]) -> dict[str, Any]:
    # Its own folder: what an IDE builds there has not been checked, and must not be taken for ours.
    case = replace(case, build_dir=case.build_dir.parent / f"ide-{title.removeprefix('ascrun-')}")
    spec = kinds.backend(case.recipe).cmake_spec(case, python=None)
    defines = {**commands.defines(case, spec), "CMAKE_EXPORT_COMPILE_COMMANDS": "ON"}
    variables = {name: _literal(value) for name, value in environment.difference(os.environ, loaded)[0].items()}
    for name in filter(loaded.__contains__, environment.SEARCH_PATHS):
        own = [part for part in loaded[name].split(":") if Path(part).is_relative_to(case.toolchain.home)]
        variables.pop(name, None)
        variables.update({name: f"{_literal(':'.join(own))}:$penv{{{name}}}"} if own else {})
    return {
        "name": title,
        "displayName": f"{title} ({case.mode}, {case.arch}, {case.toolchain.label})",
        "generator": "Unix Makefiles",
        "binaryDir": _literal(str(case.build_dir)),
        "cacheVariables": {name.partition(":")[0]: _literal(value) for name, value in defines.items()},
        "environment": {**variables, **{name: _literal(value) for name, value in case.toolchain.variables.items()}},
    }
