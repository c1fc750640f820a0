"""All that depends on a project's kind, once that is known. `project.discover` recognises it."""

from __future__ import annotations

import importlib
from functools import cache

from ascrun.core.recipe import Kind, Recipe
from ascrun.kinds.base import Backend

# Each kind's module and class. Only the one that is asked for is imported.
_BACKENDS = {
    Kind.CMAKE: ("base", "Backend"),
    Kind.LEGACY: ("legacy", "LegacyProject"),
    Kind.SOURCE: ("source", "BareSource"),
    Kind.LEAF: ("leaf", "Leaf"),
    Kind.LIBRARY: ("library", "Library"),
    Kind.COMMANDS: ("commands", "OwnCommands"),
    Kind.OPERATOR: ("operator", "Operator"),
    Kind.CALLER: ("caller", "Caller"),
    Kind.CCE: ("cce", "CceProject"),
    Kind.EXTENSION: ("extension", "Extension"),
}


def backend(recipe: Recipe) -> Backend:
    return _load(recipe.kind).variant(recipe)


@cache
def _load(kind: Kind) -> Backend:
    module, name = _BACKENDS[kind]
    backend_class: type[Backend] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return backend_class()
