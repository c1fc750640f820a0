"""What the pipeline tells whoever is watching. Listeners only render."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ascrun.core.model import Case, Result, Stage


@dataclass(frozen=True)
class CaseStarted:
    case: Case


@dataclass(frozen=True)
class StageStarted:
    stage: Stage


@dataclass(frozen=True)
class Output:
    """More of a running stage's log."""

    stage: Stage
    data: bytes


@dataclass(frozen=True)
class StageFinished:
    stage: Stage


@dataclass(frozen=True)
class DevicesHeld:
    """The cards that the case holds from now on; none once it has given them back."""

    devices: tuple[int, ...]


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class CaseFinished:
    result: Result


Event = CaseStarted | StageStarted | Output | StageFinished | DevicesHeld | Note | CaseFinished


@dataclass(frozen=True)
class Listener:
    emit: Callable[[Event], None] = lambda event: None
    whole_output: bool = False  # otherwise Output events skip ahead when a program prints fast
