"""What a suite tells whoever is watching. Listeners only render, and may be called from any thread."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ascrun.suite.store import Record, Run


@dataclass(frozen=True)
class Began:
    run: Run
    done: int  # before a resume
    cards: Mapping[str, str]  # what each is called, and its state


@dataclass(frozen=True)
class Doing:
    case_id: str
    activity: str
    cards: tuple[str, ...] = ()


@dataclass(frozen=True)
class Notice:
    text: str
    cards_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finished:
    record: Record


Event = Began | Doing | Notice | Finished
Emit = Callable[[Event], None]
