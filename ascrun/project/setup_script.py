"""What a setup.py or a pyproject.toml builds, read without running it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from ascrun.core.files import parse_toml
from ascrun.project.scripts import last_name, syntax_tree

_NAME = re.compile(r"[A-Za-z_][\w.-]*")


class Package(NamedTuple):
    names: frozenset[str]  # by which tests may import it
    needs: tuple[str, ...]  # the modules that build it
    compiled: tuple[str, ...] = ()  # its extension modules, as far as they are spelled out


def of_setup(text: str) -> Package | None:
    """None for one that compiles nothing."""
    tree = syntax_tree(text)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)] if tree else []
    given = {it.arg: it.value for call in calls if last_name(call.func) == "setup" for it in call.keywords}
    if tree is None or "ext_modules" not in given or getattr(given["ext_modules"], "elts", None) == []:
        return None
    makers = (call for call in calls if last_name(call.func).endswith("Extension"))
    named = [it for call in makers for it in (*call.args[:1], *(it.value for it in call.keywords if it.arg == "name"))]
    constants = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def texts(values: Iterable[ast.expr]) -> list[str]:
        known = (constants.get(value.id, value) if isinstance(value, ast.Name) else value for value in values)
        items = (item for value in known for item in getattr(value, "elts", [value]))
        return [it.value for it in items if isinstance(it, ast.Constant) and isinstance(it.value, str)]

    compiled = tuple(filter(_NAME.fullmatch, texts(named)))
    others = texts(given[key] for key in ("name", "packages", "py_modules") if key in given)
    return Package(_importable([*compiled, *others]), ("setuptools",), compiled)


def of_pyproject(text: str) -> Package | None:
    try:
        document = parse_toml(text)
        backend, name = document["build-system"]["build-backend"], document["project"]["name"]
    except (ValueError, RecursionError, KeyError, TypeError):
        return None
    needs = _importable([backend])
    return Package(_importable([name]), ("pip", *needs)) if needs else None


def _importable(values: list[object]) -> frozenset[str]:
    names = (match[0] for value in values if isinstance(value, str) and (match := _NAME.match(value)))
    return frozenset(name.partition(".")[0].replace("-", "_") for name in names)
