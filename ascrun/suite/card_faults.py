"""Taking a card out of a run when it keeps faulting. Kept in files, so that it outlasts a resume."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CardFaults:
    folder: Path
    limit: int

    def _count(self, device: int) -> int:
        try:
            return os.stat(self.folder / str(device)).st_size
        except FileNotFoundError:
            return 0

    def is_out(self, device: int) -> bool:
        return self._count(device) >= self.limit

    def blame(self, devices: Iterable[int]) -> list[int]:
        """For a fault that the same case did not have on another card. Returns the cards that this takes out."""
        taken_out = []
        for device in devices:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / str(device)).open("ab", buffering=0) as tally:
                tally.write(b"x")
                taken_out += [device] * (tally.tell() == self.limit)
        return taken_out

    def clear(self, devices: Iterable[int]) -> None:
        """Only faults in a row count: a program that hangs now and then must not use up the good cards."""
        for device in devices:
            if 0 < self._count(device) < self.limit:
                (self.folder / str(device)).unlink(missing_ok=True)
