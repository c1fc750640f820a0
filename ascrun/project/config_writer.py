"""A recipe as a short, commented ascrun.toml that gives the same cases."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ascrun.core.files import read_text_or_empty
from ascrun.core.recipe import Kind, Recipe
from ascrun.project import config, schema

_EXAMPLES = """
# More that can be set:
#
# [matrix]                  # every combination is a case
# modes = ["cpu", "sim"]
# defines = { DTYPE = ["float16", "float32"] }
#
# [[compare]]               # in place of a verify script
# output = "output/output.bin"
# golden = "output/golden.bin"
# dtype = "float32"
"""
_EXAMPLE_COMMANDS = """# build = [["g++", "{source}/main.cpp", "-o", "{build}/main"]]
# run = ["{build}/main"]"""


def file_name(recipe: Recipe) -> str:
    """Many legacy run.sh scripts delete *.toml after a simulator run. The hidden name escapes that pattern."""
    deletes_toml = re.search(r"\brm\b.*\*\.toml", read_text_or_empty(recipe.folder / "run.sh"))
    return config.NAMES[1] if deletes_toml else config.NAMES[0]


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(str(key))} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if re.fullmatch(r"0|[1-9][0-9]{0,8}", str(value)):
        return str(value)
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)


def render(recipe: Recipe) -> str:
    def relative(path: Path) -> str:
        return os.path.relpath(path, recipe.folder)

    def table(name: str, values: Mapping[str, object], comment: str = "") -> list[str]:
        lines = []
        for key, value in values.items():
            origin = recipe.origins.get(
                {"values": "scenarios"}.get(key, key) if name != "defines" else f"defines.{key}"
            )
            if name == "scenarios" and key != "values":
                origin = None
            source = origin.describe(recipe.folder).replace("\n", " ") if origin else ""
            lines += [f"{_key(key)} = {_value(value)}" + (f"  # {source}" if source else "")] * bool(value)
        return ["", f"[{name}]", *([f"# {comment}"] * bool(comment)), *lines] if lines or comment else []

    project = {
        "kind": recipe.kind.value,
        "executables": recipe.executables,
        "sources": [relative(path) for path in recipe.sources],
        "include_dirs": [relative(path) for path in recipe.include_dirs],
        "libraries": recipe.libraries,
        "archs": recipe.archs,
        "default_arch": recipe.default_arch,
        "modes": recipe.modes,
        "min_cann": recipe.min_cann,
        "files": {relative(path): place for path, place in recipe.files.items()},
    }
    scenarios = {
        "variable": recipe.scenario_variable,
        "values": recipe.scenarios,
        "default": recipe.default_scenario,
        "archs": recipe.scenario_archs,
        "modes": recipe.scenario_modes,
    }
    commands = {"build": recipe.build, "data": recipe.data, "run": recipe.run, "verify": recipe.verify}
    if (
        recipe.later_rounds or recipe.unrun_checks or recipe.by_mode
    ):  # stated, they would be taken for all that there is to run
        commands = {"build": recipe.build}
    certain = {
        name: value
        for name, value in recipe.defines.items()
        if recipe.settled_by([f"defines.{name}"]) == recipe
        and all(own.defines.get(name) == value for own in recipe.by_mode.values())
    }
    placeholders = (
        "No shell. {python}, {program}, {source}, {build}, {scenario}, {arch} and each {DEFINE} are filled in."
    )
    lines = [
        "# What ascrun inferred from this project. Whatever you delete is inferred again.",
        *(f"# Unsure: {doubt}".replace("\n", " ") for doubt in recipe.doubts),
        f"version = {schema.VERSION}",
        *table("project", project),
        *table("scenarios", scenarios),
        *table("defines", certain),
        *table("commands", commands, placeholders),
        *([_EXAMPLE_COMMANDS] if recipe.kind is Kind.COMMANDS and not recipe.build else []),
    ]
    return "\n".join(lines) + "\n" + _EXAMPLES
