"""Handing the host's cards to the cases that wait for them."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ascrun.core.errors import HostError
from ascrun.core.text import count
from ascrun.devices import lease, probe
from ascrun.devices.probe import Device, Survey

SHARE_VARIABLE = "ASCRUN_SHARE_DEVICE"
_POLL_SECONDS = 0.05
_YIELD_SECONDS = 0.25
_QUIET_SECONDS = 0.5
_GATHERING = "gathering"


@dataclass(frozen=True)
class LeaseRequest:
    purpose: str
    candidates: Callable[[], Sequence[Device]]  # the best first; asked again while waiting, as cards drop out
    number: int
    seconds: float
    rank: float = 0.0  # the highest is served first


@dataclass(eq=False)
class _Ticket:
    request: LeaseRequest
    cards: Sequence[Device]
    held: dict[Device, int] = field(default_factory=dict)
    gathering: int | None = None
    wake: threading.Event = field(default_factory=threading.Event)


@dataclass
class _Card:
    """What this process knows of a card. The times are monotonic."""

    locked: bool = False
    launched: bool = False
    released: float = -math.inf
    seen_idle: float = -math.inf
    trouble: str = ""  # why it could not be used although nobody had leased it
    next_try: float = -math.inf
    awaited_since: float | None = None


class Pool:
    def __init__(self, survey: Callable[[], Survey]) -> None:
        self._survey = survey
        self._cards: dict[int, _Card] = {}
        self._tickets: list[_Ticket] = []
        self._dealing = threading.Lock()
        self._next_deal = 0.0
        self._trust_seconds = 1.0

    @contextmanager
    def lease(self, request: LeaseRequest, on_wait: Callable[[str], None]) -> Iterator[dict[Device, int]]:
        """The cards, each with the descriptor that holds it."""
        ticket = _Ticket(request, request.candidates())
        with self._dealing:
            if not self._cards:
                self._cards = {card.id: _Card() for card in self._survey().devices}
                self._take_in(self._survey())
            self._tickets.append(ticket)
            self._tickets.sort(key=lambda it: -it.request.rank)
            self._next_deal = 0.0
        try:
            self._wait(ticket, on_wait)
            yield dict(ticket.held)
        finally:
            with self._dealing:
                self._tickets.remove(ticket)
                self._give_back(ticket, list(ticket.held))
                self._next_deal = 0.0
                for waiting in self._tickets:
                    waiting.wake.set()

    def _wait(self, ticket: _Ticket, on_wait: Callable[[str], None]) -> None:
        request, told = ticket.request, False
        while True:
            ticket.wake.clear()
            with self._dealing:
                if len(ticket.held) < request.number and time.monotonic() >= self._next_deal:
                    self._next_deal = time.monotonic() + _POLL_SECONDS
                    self._deal()
                is_served = len(ticket.held) == request.number
            if is_served and self._confirm(ticket):
                return
            cards = request.candidates()
            with self._dealing:
                ticket.cards = cards
                waited = self._waited(ticket)
            if waited > request.seconds and (is_served or not ticket.wake.is_set()):
                raise HostError(
                    f"no free device within {request.seconds:g} s: {self._obstacles(ticket)}",
                    f"Raise timeouts.device in ascrun.toml. {SHARE_VARIABLE}=1 shares a card that is in use.",
                )
            if waited > _QUIET_SECONDS and not told:
                told = True
                on_wait(f"waiting for {count(request.number, 'free device')}: {self._obstacles(ticket)}")
            ticket.wake.wait(_POLL_SECONDS)

    def _waited(self, ticket: _Ticket) -> float:
        """Queueing behind our own cases is progress. Without any, all cases share one deadline, not one each."""
        now, since = time.monotonic(), []
        for card in (self._cards[it.id] for it in ticket.cards if it not in ticket.held):
            # Two cases that each want more cards than are free must not keep each other's hope alive.
            is_being_checked = card.locked and not card.trouble and ticket.request.number == 1
            if card.launched or is_being_checked or card.awaited_since is None:
                card.awaited_since = now
            since.append(card.awaited_since)
        return now - max(since, default=now)

    def _obstacles(self, ticket: _Ticket) -> str:
        reasons = []
        for card in ticket.cards:
            known = self._cards[card.id]
            holder = None if known.locked else lease.holder(card.lock_name)
            if reason := f"is leased by {holder}" if holder else known.trouble:
                reasons.append(f"device {card.id} {reason}")
        return "; ".join(reasons) or "the cards are taken"

    def _deal(self) -> None:
        tried: set[int] = set()
        for ticket in self._tickets:
            number = ticket.request.number
            if len(ticket.held) == number:
                continue
            for card in ticket.cards:
                if len(ticket.held) < number and card.id not in tried:
                    tried.add(card.id)
                    if (descriptor := self._lock(card)) is not None:
                        lease.sign(descriptor, ticket.request.purpose)
                        ticket.held[card] = descriptor
            if len(ticket.held) == number:
                self._give_back(ticket, [])
                ticket.wake.set()
            elif ticket.held and not self._may_gather(ticket):
                tried -= {card.id for card in ticket.held}
                self._give_back(ticket, list(ticket.held))

    def _may_gather(self, ticket: _Ticket) -> bool:
        """A case for several cards keeps those it has, or it would starve. One at a time, or two could deadlock."""
        if sum(not self._cards[card.id].trouble for card in ticket.cards) < ticket.request.number:
            return False
        if ticket.gathering is None:
            ticket.gathering = lease.try_lock(_GATHERING)
        return ticket.gathering is not None

    def _lock(self, card: Device) -> int | None:
        known, now = self._cards[card.id], time.monotonic()
        if known.locked or now < known.next_try:
            return None
        if now - known.released < _YIELD_SECONDS and lease.is_asked_for(card.lock_name):
            return None
        descriptor = lease.try_lock(card.lock_name)
        known.locked = descriptor is not None
        if descriptor is None:
            lease.ask_for(card.lock_name)
        return descriptor

    def _confirm(self, ticket: _Ticket) -> bool:
        """Whether nobody uses the cards without a lease. A real npu-smi is slow, so its answer is kept a while."""
        started, survey = time.monotonic(), None
        if any(started - self._cards[card.id].seen_idle > self._trust_seconds for card in ticket.held):
            survey = probe.again(self._survey())
        allowed = ticket.request.candidates()
        with self._dealing:
            if survey:
                self._trust_seconds = min(15.0, max(1.0, 20 * (time.monotonic() - started)))
                self._take_in(survey, ticket.held)
            if unfit := [card for card in ticket.held if self._cards[card.id].trouble or card not in allowed]:
                self._give_back(ticket, unfit)
                return False
            for card in ticket.held:
                self._cards[card.id].launched = True
            for card in ticket.cards:
                self._cards[card.id].awaited_since = None
        return True

    def _take_in(self, survey: Survey, locked: Container[Device] = ()) -> None:
        found, now = {card.id: card for card in survey.devices}, time.monotonic()
        for card in self._survey().devices:
            known, trouble = self._cards[card.id], _trouble(found.get(card.id), survey)
            if not trouble:
                known.seen_idle, known.next_try, known.trouble = survey.taken_at, -math.inf, ""
            elif card in locked:
                # The driver takes a moment to free the memory of a program that has just ended.
                pause = 1.0 if now - known.released < self._trust_seconds else self._trust_seconds
                known.seen_idle, known.next_try, known.trouble = -math.inf, now + pause, trouble
            elif not known.launched and known.released < survey.taken_at:
                known.seen_idle = -math.inf  # perhaps another ascrun's case: a look with the lock in hand will tell

    def _give_back(self, ticket: _Ticket, cards: Sequence[Device]) -> None:
        if ticket.gathering is not None:
            os.close(ticket.gathering)
            ticket.gathering = None
        for card in cards:
            # Closed, not unlocked: a program that is stuck in the driver keeps its card.
            os.close(ticket.held.pop(card))
            known = self._cards[card.id]
            if known.launched:
                known.released, known.awaited_since = time.monotonic(), None
            known.locked = known.launched = False


def _trouble(card: Device | None, survey: Survey) -> str:
    if card is None:
        return f"cannot be checked ({survey.fault or 'npu-smi no longer lists it'})"
    if card.faulty:
        return f"reports its health as {card.health}"
    if card.busy and os.environ.get(SHARE_VARIABLE, "0").lower() in ("", "0", "false", "no", "off"):
        return f"is in use by something else ({card.memory_used_mb} MB)"
    return ""
