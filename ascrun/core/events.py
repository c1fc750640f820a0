"""What the pipeline tells whoever is watching. Listeners only render."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ascrun.core.model import Case, Result, Stage


class CaseStarted(NamedTuple):
    case: Case


class StageStarted(NamedTuple):
    stage: Stage


class Output(NamedTuple):
    """More of a running stage's log."""

    stage: Stage
    data: bytes


class StageFinished(NamedTuple):
    stage: Stage


class DevicesHeld(NamedTuple):
    """The cards that the case holds from now on; none once it has given them back."""

    devices: tuple[int, ...]


class Note(NamedTuple):
    text: str
    is_routine: bool = False  # not worth a line among hundreds of cases


class CaseFinished(NamedTuple):
    result: Result


Event = CaseStarted | StageStarted | Output | StageFinished | DevicesHeld | Note | CaseFinished


class Listener(NamedTuple):
    emit: Callable[[Event], None] = lambda event: None
    whole_output: bool = False  # otherwise Output events skip ahead when a program prints fast
