"""Which of the planned cases a run takes."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Container, Sequence

from ascrun.core.errors import NothingFound, UsageError, suggest
from ascrun.suite.jobs import Job, contains
from ascrun.suite.request import SuiteRequest


def select(jobs: Sequence[Job], request: SuiteRequest, failed: Container[str], changed: Container[str]) -> list[Job]:
    """`failed` holds ids, and `changed` projects. A caller always brings its operator."""
    chosen = _by_name_and_tag(jobs, request)
    if request.shard:
        # Before the filters that differ from machine to machine, so that every shard sees the same split.
        own = _shard(with_providers(chosen, jobs), *request.shard)
        chosen = [job for job in chosen if job.id in own]
    if request.last_failed:
        chosen = _or_nothing(_with_callers(chosen, jobs, lambda job: job.id in failed), "no case failed last time")
    if request.changed_since is not None:
        nothing = f"no project has changed since {request.changed_since}"
        chosen = _or_nothing(_with_callers(chosen, jobs, lambda job: job.project in changed), nothing)
    return with_providers(chosen, jobs)


def _or_nothing(jobs: list[Job], why: str, hint: str = "") -> list[Job]:
    if not jobs:
        raise NothingFound(f"nothing to run: {why}", hint)
    return jobs


def _by_name_and_tag(jobs: Sequence[Job], request: SuiteRequest) -> list[Job]:
    known_tags = {tag.lower() for job in jobs for tag in job.case.tags}
    wanted, unwanted = ({tag.lower() for tag in tags} for tags in (request.tags, request.excluded_tags))
    # A mistyped one among several would quietly test less.
    if unknown := sorted(wanted - known_tags):
        hint = suggest(unknown[0], sorted(known_tags)) or 'Give a project tags = ["..."] in its ascrun.toml.'
        raise (UsageError if wanted & known_tags else NothingFound)(f"no case has the tag {unknown[0]!r}", hint)
    if unmatched := [text for text in request.names if not any(contains(job.id, text) for job in jobs)]:
        hint = suggest(unmatched[0], dict.fromkeys(job.project for job in jobs))
        raise (UsageError if len(unmatched) < len(request.names) else NothingFound)(
            f"no case matches {unmatched[0]!r}", hint
        )

    def is_chosen(job: Job) -> bool:
        tags = {tag.lower() for tag in job.case.tags}
        if tags & unwanted or any(contains(job.id, text) for text in request.excluded_names):
            return False
        is_named = not request.names or any(contains(job.id, text) for text in request.names)
        return is_named and (not wanted or bool(tags & wanted))

    return _or_nothing(list(filter(is_chosen, jobs)), "the filters leave no case", "`ascrun list` shows the cases.")


def with_providers(chosen: Sequence[Job], jobs: Sequence[Job]) -> list[Job]:
    wanted = {name for job in chosen for name in (job.id, *job.needs)}
    return [job for job in jobs if job.id in wanted]


def _with_callers(chosen: Sequence[Job], jobs: Sequence[Job], holds: Callable[[Job], bool]) -> list[Job]:
    hit = {job.id for job in jobs if holds(job)}
    return [job for job in chosen if job.id in hit or hit.intersection(job.needs)]


def _shard(jobs: Sequence[Job], which: int, of: int) -> set[str]:
    """By names alone: machines with different histories would split differently, and lose cases."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.group or job.id].append(job.id)
    loads = [(0, number) for number in range(1, of + 1)]
    own: set[str] = set()
    for name in sorted(groups, key=lambda name: (-len(groups[name]), name)):
        load, number = loads[0]
        heapq.heapreplace(loads, (load + len(groups[name]), number))
        own.update(groups[name] if number == which else ())
    return own
