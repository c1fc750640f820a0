"""Files and variables on which a build folder depends, although neither CMake nor make would notice their change."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascrun.cmake import freshness
from ascrun.core.files import short_digest, shorten
from ascrun.core.source_files import is_by_product, source_files

MAX_FILES = 50_000
ANY_VARIABLE = ".*"

# What only a program of the project's own could bring into a binary.
_NOT_COMPILED = re.compile(r"(?i)(^|/)\.|\.(py|sh|toml|md|rst|pdf|png|jpe?g|svg|gif|log|xml|html|bin|npy|csv)$")
# They differ from one terminal, login or CI job to the next.
_OF_THE_SESSION = re.compile(
    r"_|(OLD)?PWD|SHLVL|TERM|(LS_|NO_)COLORS?|COLORTERM|DISPLAY|STY|WINDOWID|GPG_TTY|INVOCATION_ID|JOURNAL_STREAM|TMUX"
    r"|(TERM_|TMUX_|SSH_|XDG_SESSION|DBUS_|VSCODE_|SYSTEMD_|RAY_|CI_|GITHUB_|RUNNER_|JENKINS_|RUN_\w+_URL)\w*"
    r"|BUILD_(ID|NUMBER|URL|TAG|DISPLAY_NAME)|GIT_(PREVIOUS_\w*)?COMMIT|ASCRUN_(?!CHIP)\w+|CCACHE_\w+"
)
_ENVIRONMENT, _TOO_MANY = "the environment", f"a folder of over {MAX_FILES:,} files may"


class Watch(NamedTuple):
    """A folder stands for all below it. Paths need not exist."""

    present: Sequence[str] = ()  # only whether the path exists counts
    names: Sequence[str] = ()  # folders in which it counts if a file comes or goes that a compiler could read
    listings: Sequence[str] = ()  # the same, with any file
    sources: Sequence[str] = ()  # files, and folders in which any change to what a compiler could read counts
    everything: Sequence[str] = ()  # the same, with any change at all
    variables: Sequence[str] = ()  # patterns

    def look(self, environment: Mapping[str, str], started: int | None = None) -> dict[str, str]:
        """`started` is when the reading began, by `freshness.clock`."""
        seen = {path: str(os.path.exists(path)) for path in self.present}
        named = [*files_in(self.names), *files_in(self.listings, compiled_only=False)]
        signed = [*files_in(self.sources), *files_in(self.everything, compiled_only=False)]
        seen.update(dict.fromkeys(named, "True"))
        if started is not None:
            seen.update(freshness.changed_since(named, started))
        seen.update(freshness.snapshot(signed, started))
        if max(len(named), len(signed)) > MAX_FILES:
            return {_TOO_MANY: os.urandom(8).hex()}
        return {**seen, _ENVIRONMENT: environment_digest(environment, self.variables)}

    def record(self, environment: Mapping[str, str], started: int) -> dict[str, Any]:
        return {"watch": self._asdict(), "seen": self.look(environment, started)}


def change(record: Mapping[str, Any], environment: Mapping[str, str]) -> str | None:
    """The first thing that is no longer as recorded, in words."""
    before, now = record["seen"], Watch(**record["watch"]).look(environment)
    changed = next((name for name in (*now, *before) if before.get(name) != now.get(name)), None)
    if changed is None:
        return None
    return f"{changed} have changed" if changed == _TOO_MANY else f"{shorten(Path(changed))} has changed"


def may_matter(variable: str) -> bool:
    return not _OF_THE_SESSION.fullmatch(variable)


def environment_digest(environment: Mapping[str, str], patterns: Sequence[str]) -> str:
    """One for all, since a value may be a secret. A variable of the session counts only where it is named."""
    wanted = re.compile("|".join(patterns))
    chosen = (it for it in environment if it in patterns or (wanted.fullmatch(it) and may_matter(it)))
    return short_digest(sorted((name, environment[name]) for name in chosen))


def files_in(places: Sequence[str], compiled_only: bool = True) -> list[str]:
    def below(place: str) -> Iterator[str]:
        if not os.path.isdir(place):
            yield place
            return
        for path in map(str, source_files(Path(place), follow_links=True)):
            if not is_by_product(path) and not (compiled_only and _NOT_COMPILED.search(path[len(place) :])):
                yield path

    return list(itertools.islice(itertools.chain.from_iterable(map(below, places)), MAX_FILES + 1))
