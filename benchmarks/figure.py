"""One measured row. Each benchmark module has a `measure(folder)` that yields them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str  # such as "× the recipe", or "MB"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""  # the two times behind a ratio

    @property
    def holds(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and self.value >= (self.at_least or 0)

    def __str__(self) -> str:
        target = f"≤ {self.at_most:g}" if self.at_most else f"≥ {self.at_least:g}" if self.at_least else ""
        verdict = f"  [target {target}: {'holds' if self.holds else 'MISSED'}]" if target else ""
        return f"{self.work}: {self.value:.2f} {self.unit}{verdict}{f'  ({self.detail})' if self.detail else ''}"
