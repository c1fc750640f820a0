"""The options that hold for one project: flags over ASCRUN_* variables over configs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ascrun.core.chips import ChipTable
from ascrun.core.errors import UsageError, suggest
from ascrun.core.resources import preset_data
from ascrun.project import schema
from ascrun.project.config import Config

_FROM_ENVIRONMENT = (
    "cann",
    "mode",
    "arch",
    "soc",
    "scenario",
    "jobs",
    "timeout",
    "device",
    "build_root",
    "python",
    "warm_python",
    "strict",
    "ccache",
    "prefix",
    "results",
)
_AXES = {"cann": "cann", "mode": "modes", "arch": "archs"}


class Layer(NamedTuple):
    """One source of options. Its relative paths start at `base`."""

    values: Mapping[str, Any]
    base: Path
    source: str

    def path(self, text: str) -> str:
        return os.path.normpath(self.base / os.path.expanduser(text))


def flag_layer(values: Mapping[str, Any]) -> Layer:
    checked = {}
    for key, value in values.items():
        if key not in (*schema.OPTIONS, "preset"):
            raise UsageError(f"unknown option {key!r}", suggest(key, schema.OPTIONS))
        if value is not None and value != () and value != []:
            checked[key] = _checked(key, value, "-D" if key == "defines" else f"--{key.replace('_', '-')}")
    return Layer(checked, Path.cwd(), "the command line")


def _environment_layer() -> Layer:
    names = {key: f"ASCRUN_{key.upper()}" for key in (*_FROM_ENVIRONMENT, "preset")}
    values = {key: _checked(key, os.environ[name], name) for key, name in names.items() if os.environ.get(name)}
    return Layer(values, Path.cwd(), "the environment")


def _checked(key: str, value: Any, spelled: str) -> Any:
    try:
        return schema.FILE[key](os.fspath(value) if isinstance(value, Path) else value)
    except schema.Invalid as error:
        raise UsageError(f"{spelled}: {error.problem}", error.hint) from None


@cache
def _shipped_presets() -> dict[str, Any]:
    return dict(schema.FILE["presets"](preset_data("presets")["presets"]))


@cache
def _shipped_chips() -> ChipTable:
    return ChipTable()


class Settings:
    def __init__(self, flags: Layer, configs: Sequence[Config]) -> None:
        self.configs = configs
        stated = [flags, _environment_layer(), *(Layer(it.values, it.file.parent, str(it.file)) for it in configs)]
        self.layers = list(self._with_preset(stated))
        own_chips = [row for config in reversed(configs) for row in config.values.get("chips", ())]
        self.chips = ChipTable(own_chips) if own_chips else _shipped_chips()

    @cached_property
    def presets(self) -> dict[str, Layer]:
        presets = {name: Layer(values, Path.cwd(), f"preset {name}") for name, values in _shipped_presets().items()}
        for config in reversed(self.configs):
            for name, values in config.values.get("presets", {}).items():
                presets[name.lower()] = Layer(values, config.file.parent, f"preset {name} of {config.file}")
        return presets

    def _with_preset(self, layers: list[Layer]) -> Iterator[Layer]:
        """A preset ranks just below whatever named it."""
        chosen = False
        for layer in layers:
            yield layer
            if not chosen and (name := layer.values.get("preset")):
                if name.lower() not in self.presets:
                    raise UsageError(f"unknown preset {name!r} (from {layer.source})", suggest(name, self.presets))
                chosen = True
                yield self.presets[name.lower()]

    def layer_of(self, *keys: str) -> Layer | None:
        return next((layer for layer in self.layers if any(key in layer.values for key in keys)), None)

    def get(self, key: str, default: Any = None) -> Any:
        layer = self.layer_of(key)
        return layer.values[key] if layer else default

    def path(self, key: str) -> Path | None:
        layer = self.layer_of(key)
        return Path(layer.path(layer.values[key])) if layer else None

    @property
    def python(self) -> str | None:
        name: str | None = self.get("python")
        return str(self.path("python")) if name and "/" in name else name

    @property
    def hint_rules(self) -> tuple[Mapping[str, Any], ...]:
        return tuple(rule for config in self.configs for rule in config.values.get("hints", ()))

    def merged(self, key: str) -> dict[str, Any]:
        return {name: value for layer in reversed(self.layers) for name, value in layer.values.get(key, {}).items()}

    def collected(self, *key: str) -> tuple[str, ...]:
        """A list that every layer adds to."""
        found = [
            layer.values.get(key[0], {}).get(key[1], ()) if key[1:] else layer.values.get(key[0], ())
            for layer in self.layers
        ]
        return tuple(dict.fromkeys(item for items in found for item in items))

    def axis(self, key: str, whole_matrix: bool) -> tuple[str, ...]:
        """The values of cann, mode or arch. One case takes the plain setting, else the first of the matrix."""
        for layer in self.layers:
            plain, matrix = layer.values.get(key, ()), layer.values.get("matrix", {}).get(_AXES[key], ())
            if values := (matrix or plain) if whole_matrix else (plain or matrix[:1]):
                return tuple(_cann(value, layer) if key == "cann" else value for value in dict.fromkeys(values))
        return ()

    def define_axes(self, whole_matrix: bool) -> dict[str, tuple[str, ...]]:
        axes: dict[str, tuple[str, ...]] = {}
        for layer in reversed(self.layers):
            plain = {name: (value,) for name, value in layer.values.get("defines", {}).items()}
            matrix = {
                name: values for name, values in layer.values.get("matrix", {}).get("defines", {}).items() if values
            }
            axes.update({**plain, **matrix} if whole_matrix else {**{n: v[:1] for n, v in matrix.items()}, **plain})
        return axes

    def timeouts(self, defaults: Mapping[str, float]) -> dict[str, float]:
        """`timeout` covers the program and its scripts; `timeouts` has an entry for each stage."""
        result = dict(defaults)
        for layer in reversed(self.layers):
            if "timeout" in layer.values:
                result.update(dict.fromkeys(("data", "run", "verify"), layer.values["timeout"]))
            result.update(layer.values.get("timeouts", {}))
        return result


def _cann(value: str, layer: Layer) -> str:
    is_name = value.lower() == "bundled" or re.fullmatch(r"[vV]?\d[^/]*", value)
    return value if is_name else layer.path(value)
