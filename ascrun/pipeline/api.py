"""The Python API. Options have the names and values of ascrun.toml's keys."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ascrun.core.errors import UsageError
from ascrun.core.model import Case, Result
from ascrun.pipeline import deployment
from ascrun.pipeline.execute import execute
from ascrun.pipeline.host import Host
from ascrun.planning import linking, refusals
from ascrun.planning.planner import Planner, one_project
from ascrun.planning.request import Request

PathLike = str | os.PathLike[str]


def plan(*paths: PathLike, **options: Any) -> list[Case]:
    """Every case at or below the paths, as `ascrun list` shows them."""
    return Planner(Request([Path(path) for path in paths or ["."]], options, whole_matrix=True)).cases()


def build(what: PathLike | Case = ".", *, fresh: bool = False, force: bool = False, **options: Any) -> Result:
    """Build a project's default case, or one from `plan`."""
    return _execute(what, options, (), launch=False, fresh=fresh, force=force)


def run(
    what: PathLike | Case = ".",
    *,
    arguments: Sequence[str] = (),
    fresh: bool = False,
    force: bool = False,
    **options: Any,
) -> Result:
    """Build, run and judge a project's default case, or one from `plan`. A failure is a result, not an exception."""
    return _execute(what, options, tuple(arguments), launch=True, fresh=fresh, force=force)


def _execute(
    what: PathLike | Case,
    options: Mapping[str, Any],
    arguments: tuple[str, ...],
    launch: bool,
    fresh: bool,
    force: bool,
) -> Result:
    planned = isinstance(what, Case)
    path = what.recipe.path if isinstance(what, Case) else Path(what)
    if planned and (options or arguments or force):
        raise UsageError("a planned case takes no options", "Give them to plan().")
    planner = Planner(Request([path], options, force=force, arguments=arguments))
    cases = [what] if isinstance(what, Case) else planner.cases(one_project(planner))
    if len(cases) > 1:
        raise UsageError(
            f"{path} has {len(cases)} cases for these options", "Run each of the cases that plan() returns."
        )
    if not planned:
        refusals.require_one_supported(cases)
    with Host(lambda: planner.survey).in_use() as host:
        if launch:
            return deployment.run_with_callers(linking.with_callers(cases, planner.request), host, fresh)[0]
        return execute(cases[0], host, launch=False, fresh=fresh)
