"""The modules that ascrun knows how to install, from presets/modules.toml."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ascrun.core.resources import preset_data


class Module(NamedTuple):
    distribution: str
    cpu: str = ""
    by_hand: bool = False


def describe(name: str) -> Module:
    row = preset_data("modules")["modules"].get(name)
    return Module(**row) if row else Module(name, by_hand=True)


def by_hand(names: Iterable[str]) -> list[str]:
    """Those that ascrun never installs."""
    return [name for name in names if describe(name).by_hand]


def kept() -> list[str]:
    return list(preset_data("modules")["kept"])
