"""Printing what `--dry-run` found, as one script."""

from __future__ import annotations

from collections.abc import Iterable

from ascrun.cli import output
from ascrun.core.model import Result
from ascrun.pipeline.preview import Preview


def show(previews: Iterable[Preview]) -> list[Result]:
    results = []
    for result, lines in previews:
        case = result.case
        if case.refusal:
            output.note(f"{case.id}: {case.refusal.reason}")
        else:
            output.say((f"# {case.id} with {case.toolchain.label}".replace("\n", " "), "dim"))
            output.verbatim(lines)
        results.append(result)
    return results
