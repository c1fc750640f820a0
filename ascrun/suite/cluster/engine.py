"""The engine for a cluster: a Ray task for each case, limited to the hosts that can serve it."""

from __future__ import annotations

import contextlib
import os
import queue
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

from ascrun import kinds
from ascrun.core.errors import AscrunError, HostError
from ascrun.core.mode import Mode
from ascrun.core.model import Result, Status, next_step
from ascrun.core.text import printable
from ascrun.planning.planner import Planner
from ascrun.suite import local, records
from ascrun.suite.cluster import connection, placement, shipping, worker
from ascrun.suite.cluster.connection import Member
from ascrun.suite.cluster.placement import NODE_ID, JobGroup
from ascrun.suite.cluster.worker import HostPlan, TaskResult, WorkerHost
from ascrun.suite.events import Emit, Notice
from ascrun.suite.history import History
from ascrun.suite.jobs import Job
from ascrun.suite.request import SuiteRequest, digest
from ascrun.suite.store import Record, Run

_LOOK_SECONDS = 1.0
_PREPARE_SECONDS = 900
_CLOSE_SECONDS = 15
_ONLY_HERE = ("build_root", "results", "jobs")  # options that describe the driver's machine
_SEE_HOSTS = "`ascrun cluster status ADDRESS` lists the hosts."


class RayEngine:
    def __init__(self, request: SuiteRequest, planner: Planner, emit: Emit) -> None:
        self._request = request
        self._planner = planner
        self._emit = emit
        self._keepers: dict[str, Any] = {}
        self._host_plans: dict[str, HostPlan] = {}
        self._jobs: dict[str, dict[str, Job]] = defaultdict(dict)  # by case, then by each node that can serve it

    def close(self) -> None:
        if closing := [keeper.close.remote() for keeper in self._keepers.values()]:
            ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_SECONDS)

    def plan(self) -> list[Job]:
        everyone = connection.members()
        alive = [member for member in everyone if member.is_alive]
        connection.require_usable(alive, str(self._request.ray))
        for member in (member for member in everyone if not member.is_alive):
            self._emit(Notice(f"{member.name} had joined the cluster, but is gone"))
        broken = self._prepare(alive)
        proposals: dict[str, list[tuple[HostPlan, Job]]] = defaultdict(list)
        any_cards = any(host_plan.host.survey.devices for host_plan in self._host_plans.values())
        for node_id, host_plan in self._host_plans.items():
            for job in host_plan.jobs:
                # A host with no card can only guess an arch. It may build what the others ask for.
                if host_plan.host.survey.devices or job.case.mode is not Mode.NPU or not any_cards:
                    proposals[job.id].append((host_plan, job))
                if job.id not in host_plan.cannot:
                    self._jobs[job.id][node_id] = job
        planned = [self._agreed(proposed) for proposed in proposals.values()]
        planned.sort(key=lambda job: job.project)
        return planned + [_host_error(planned[0], name, error) for name, error in broken.items()]

    def _prepare(self, alive: Sequence[Member]) -> dict[str, AscrunError]:
        """Sends the sources, and has each host plan for itself. Returns the hosts that could not."""
        request, tree = self._request, self._request.tree
        wanted = ray.put(shipping.manifest(tree, request.places, self._planner.recipes()))
        keeper_class = ray.remote(num_cpus=0)(worker.SourceKeeper)
        for it in alive:
            self._keepers[it.node_id] = keeper_class.options(label_selector={NODE_ID: it.node_id}).remote(
                it.name, it.jobs
            )
        # The same for a fresh checkout of the same project, whose builds then stay warm too.
        key = digest(tree.name)
        opened = {name: keeper.open.remote(key, tree.name, wanted) for name, keeper in self._keepers.items()}
        limit = self._planner.settings(request.places[0]).test.card_faults
        answers, broken = {}, dict[str, AscrunError]()
        for member in alive:
            keeper = self._keepers[member.node_id]
            with _blaming(member, broken):
                for parcel in shipping.parcels(tree, ray.get(opened[member.node_id], timeout=_PREPARE_SECONDS)):
                    ray.get(keeper.receive.remote(parcel), timeout=_PREPARE_SECONDS)
                answers[member] = keeper.plan.remote(_as_seen_from_copy(request), limit)
        for member, answer in answers.items():
            with _blaming(member, broken):
                host_plan = ray.get(answer, timeout=_PREPARE_SECONDS)
                if isinstance(host_plan, AscrunError):
                    raise host_plan
                self._host_plans[member.node_id] = replace(
                    host_plan, host=replace(host_plan.host, keeper=self._keepers[member.node_id])
                )
        for name, error in broken.items():
            if not self._host_plans:
                raise HostError(f"{name}: {error.message}", error.hint)
            self._emit(Notice(f"{name} takes no part: {error.message}"))
        # --cann picks the hosts that have that version.
        return {} if request.options.get("cann") else broken

    def _agreed(self, proposed: Sequence[tuple[HostPlan, Job]]) -> Job:
        first = proposed[0][1]
        if able := self._jobs[first.id]:
            return next(iter(able.values()))
        if all(job.settled for _, job in proposed):
            return next((job for _, job in proposed if job.settled and job.settled.status is Status.SKIPPED), first)
        reasons = "; ".join(f"{host_plan.host.name}: {host_plan.cannot[first.id]}" for host_plan, _ in proposed[:4])
        return _settled(first, f"no host can serve it ({reasons})", _SEE_HOSTS)

    def hosts(self, chosen: Sequence[Job]) -> dict[str, Any]:
        return {host_plan.host.name: host_plan.facts for host_plan in self._host_plans.values()}

    def run(
        self, planned: Sequence[Job], run: Run, history: History, goes_on: Callable[[], bool]
    ) -> Generator[list[Record], None, None]:
        groups = self._groups(planned)
        yield [record for group in groups if not group.nodes for record in _unserved(group, "no one host can serve it")]
        inbox: queue.SimpleQueue[tuple[JobGroup, Future[Any]]] = queue.SimpleQueue()
        pending: set[JobGroup] = set()
        task = ray.remote(worker.run_task)
        try:
            hosts = {name: host_plan.host for name, host_plan in self._host_plans.items()}
            for group, options in placement.options([group for group in groups if group.nodes], hosts, history).items():
                group.task = task.options(**options).remote(self._by_node(group))
                pending.add(group)
                group.task.future().add_done_callback(partial(_post, inbox, group))
            yield from self._collect(pending, inbox, run, goes_on)
        finally:
            for group in pending:
                ray.cancel(group.task)
            if pending:
                ray.wait([group.task for group in pending], num_returns=len(pending), timeout=_CLOSE_SECONDS)

    def _groups(self, planned: Sequence[Job]) -> list[JobGroup]:
        """The longest first, since Ray starts tasks in about the order given."""
        ranks, together = local.ranks(planned), defaultdict(list)
        for job in sorted(planned, key=lambda job: -ranks[job.id]):
            # A caller that cannot run is reported at once. A skipped operator is still what its callers wait for.
            is_apart = job.settled and kinds.backend(job.case.recipe).runs_program
            together[job.id if is_apart else job.group or job.id].append(job)
        groups = []
        for jobs in together.values():
            able = [self._jobs[job.id].keys() for job in jobs if not job.settled]
            nodes = [name for name in self._host_plans if able and all(name in nodes for nodes in able)]
            groups.append(JobGroup(sorted(jobs, key=lambda job: bool(job.needs)), nodes))
        return groups

    def _by_node(self, group: JobGroup) -> dict[str, tuple[WorkerHost, list[Job]]]:
        def as_planned_on(name: str, job: Job) -> Job:
            return job if job.settled else replace(self._jobs[job.id][name], slow_above=job.slow_above)

        return {it: (self._host_plans[it].host, [as_planned_on(it, job) for job in group.jobs]) for it in group.nodes}

    def _collect(
        self, pending: set[JobGroup], inbox: queue.SimpleQueue[Any], run: Run, goes_on: Callable[[], bool]
    ) -> Iterator[list[Record]]:
        alive, looked, news = set(self._host_plans), time.monotonic(), list[Any]()
        while pending and goes_on():
            finished, stop = [], None
            for group, future in local.drain(inbox):
                if group in pending:
                    pending.remove(group)
                    answer, group.task = future.exception() or future.result(), None
                    if isinstance(answer, TaskResult):
                        finished += self._take_in(answer, run)
                    elif isinstance(answer, AscrunError):
                        stop = answer
                    else:
                        finished += _unserved(group, f"its task was lost: {_last_line(answer)}")
            if time.monotonic() - looked > _LOOK_SECONDS:
                looked = time.monotonic()
                finished += self._without_host(pending, alive)
                news = self._pass_on(news, alive, pending)
            if finished:
                yield finished
            if stop:
                raise stop

    def _without_host(self, pending: set[JobGroup], alive: set[str]) -> Iterator[Record]:
        """Ray keeps a task waiting for ever when no node is left for it."""
        lost = alive - {member.node_id for member in connection.members() if member.is_alive}
        alive -= lost
        for name in lost:
            self._keepers.pop(name)
            self._emit(Notice(f"{self._host_plans[name].host.name} was lost; its cases go to the other hosts"))
        for group in [group for group in pending if lost and alive.isdisjoint(group.nodes)]:
            pending.remove(group)
            ray.cancel(group.task)
            yield from _unserved(group, "every host that could serve it was lost")

    def _pass_on(self, asked: list[Any], alive: set[str], pending: set[JobGroup]) -> list[Any]:
        """What the hosts were doing when last asked. Nothing waits for an answer."""
        under_way = {job.id for group in pending for job in group.jobs}
        for answer in ray.wait(asked, num_returns=len(asked), timeout=0)[0] if asked else ():
            with contextlib.suppress(RayError):
                for doing in (doing for doing in ray.get(answer) if doing.case_id in under_way):
                    self._emit(doing)
        return [self._keepers[name].news.remote() for name in alive]

    def _take_in(self, task_result: TaskResult, run: Run) -> list[Record]:
        for notice in task_result.notices:
            self._emit(notice)
        for name, data in task_result.files.items():
            path = Path(os.path.normpath(run.folder / name))
            if path.is_relative_to(run.folder):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        for record in task_result.records:
            places = [(record, "log"), (record, "run_dir"), *((stage, "log") for stage in record["stages"])]
            for table, key in places:
                table[key] = _moved(table[key], task_result.scratch, run.folder)
            record["path"] = _moved(record["path"], task_result.copy, self._request.tree)
        return task_result.records


def _post(inbox: queue.SimpleQueue[Any], group: JobGroup, future: Future[Any]) -> None:
    inbox.put((group, future))


def _moved(path: str | None, there: str, here: Path) -> str | None:
    return str(here / Path(path).relative_to(there)) if path and Path(path).is_relative_to(there) else path


def _as_seen_from_copy(request: SuiteRequest) -> SuiteRequest:
    start = Path(request.folder) if Path(request.folder).is_relative_to(request.tree) else request.tree
    return replace(
        request,
        folder=str(start.relative_to(request.tree)),
        paths=[os.path.relpath(place, start) for place in request.places],
        options={key: value for key, value in request.options.items() if key not in _ONLY_HERE},
        variables={name: value for name, value in request.variables.items() if name != "ASCRUN_CANN"},
    )


@contextlib.contextmanager
def _blaming(member: Member, broken: dict[str, AscrunError]) -> Iterator[None]:
    try:
        yield
    except HostError as error:
        broken[member.name] = error
    except RayError as error:
        broken[member.name] = HostError(_last_line(error), _SEE_HOSTS)


def _last_line(error: object) -> str:
    return (printable(str(error)).strip().splitlines() or [type(error).__name__])[-1]


def _settled(job: Job, reason: str, hint: str) -> Job:
    return replace(job, settled=Result(job.case, Status.ERROR, reason, next_step(reason, hint), host=""))


def _host_error(like: Job, name: str, error: AscrunError) -> Job:
    """A host that drops out takes the cases of its chip with it, and that must not look like a good night."""
    job = Job(replace(like.case, id=f"host {name}"), f"host {name}", launch=False, reproduce="")
    return _settled(job, error.message, error.hint)


def _unserved(group: JobGroup, reason: str) -> list[Record]:
    skipped = {job.id: job.settled for job in group.jobs if job.settled}
    results = []
    for job in group.jobs:
        lacking = next((name for name in job.needs if name in skipped), None)
        instead = lacking and Result(job.case, Status.SKIPPED, f"its operator {lacking} is {skipped[lacking].status}")
        result = job.settled or instead or _settled(job, reason, _SEE_HOSTS).settled
        assert result is not None
        results.append(records.record(job, result))
    return results
