"""What runs on a host of the cluster: a keeper of its copy of the sources, and a task for each case."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import ray

from ascrun.core import locks, process_tree
from ascrun.core.errors import AscrunError, HostError, describe
from ascrun.core.files import read_text_or_empty, real, write_atomically
from ascrun.core.process_tree import Supervisor
from ascrun.devices import select
from ascrun.devices.probe import Survey
from ascrun.pipeline.host import Host
from ascrun.planning.planner import Planner
from ascrun.suite import attempts, host_facts, jobs, store
from ascrun.suite.budget import Cores
from ascrun.suite.card_faults import CardFaults
from ascrun.suite.cluster import node, shipping
from ascrun.suite.events import CaseActivity, Event, Notice
from ascrun.suite.jobs import Job
from ascrun.suite.request import SuiteRequest
from ascrun.suite.store import Record

MAX_RUN_FOLDER_BYTES = 256 << 20
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class WorkerHost:
    """One run's place on one host."""

    name: str
    copy: Path
    scratch: Path
    label: str
    survey: Survey
    jobs: int
    card_faults: int
    keeper: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class HostPlan:
    """The cases as one host plans them, with its own CANN and cards."""

    host: WorkerHost
    jobs: list[Job]
    cannot: dict[str, str]  # why, by case
    facts: dict[str, Any]


@dataclass
class TaskResult:
    records: list[Record] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    scratch: str = ""
    copy: str = ""


class SourceKeeper:
    """An actor that lives as long as its run, and so holds the lock on a copy. A second run gets a second copy."""

    def __init__(self, name: str, jobs: int) -> None:
        self._name, self._jobs = name, jobs
        self._stack = contextlib.ExitStack()
        self._label = os.urandom(8).hex()
        self._doing: dict[str, CaseActivity] = {}

    def open(self, key: str, tree_name: str, wanted: Mapping[str, shipping.Entry]) -> list[str]:
        for number in itertools.count(1):
            folder = real(node.cache_folder()) / f"{key}-{number}"
            with contextlib.suppress(HostError):
                self._stack.enter_context(locks.locked(folder, 2 if number == 1 else 0))
                break
        if earlier := read_text_or_empty(folder / "label"):
            process_tree.end_labelled(earlier)
        write_atomically(folder / "label", self._label)
        self._copy, self._scratch = folder / "sources" / (tree_name or "root"), folder / "scratch"
        locks.claim(self._scratch)
        locks.empty(self._scratch)
        # Cases are named by their path below this, as on the driver.
        (self._copy / ".git").mkdir(parents=True, exist_ok=True)
        return shipping.bring_in_line(self._copy, wanted)

    def receive(self, parcel: Sequence[shipping.Piece]) -> None:
        shipping.unpack(self._copy, parcel)

    def plan(self, request: SuiteRequest, card_faults: int) -> HostPlan | AscrunError:
        """`request` has its folder relative to the tree."""
        request = replace(request, folder=str(real(self._copy / request.folder)))
        Path(request.folder).mkdir(parents=True, exist_ok=True)
        try:
            planner = Planner(request.plan_request)
            planned = jobs.plan(request, planner)
            (about,) = host_facts.of_this_host(planner, planned).values()
        except AscrunError as error:
            return error
        cannot = {job.id: why for job in planned if (why := _obstacle(job, planner.survey))}
        host = WorkerHost(self._name, self._copy, self._scratch, self._label, planner.survey, self._jobs, card_faults)
        return HostPlan(host, planned, cannot, about)

    def note(self, doing: CaseActivity) -> None:
        self._doing[doing.case_id] = doing

    def news(self) -> list[CaseActivity]:
        latest, self._doing = self._doing, {}
        return list(latest.values())

    def close(self) -> None:
        process_tree.end_labelled(self._label)
        with contextlib.suppress(AttributeError, OSError):
            locks.empty(self._scratch)
        self._stack.close()


def _obstacle(job: Job, survey: Survey) -> str:
    case = job.case
    try:
        if job.takes_card or job.no_card_for_it:
            select.candidates(survey, case.device_ids, case.arch, case.device_count)
    except HostError as error:
        return error.message
    return job.settled.reason if job.settled else ""


class _Lane(Cores):
    """The tasks of a host are separate processes, so its budget is a set of lock files."""

    def __init__(self, host: WorkerHost, most: int) -> None:
        self._files = [host.scratch / f"lane-{number}" for number in range(node.lanes(host.jobs))]
        self._held: int | None = None
        self.number = min(most, host.jobs // len(self._files))

    def acquire(self) -> None:
        while self._held is None:
            for file in self._files:
                descriptor = os.open(file, os.O_CREAT | os.O_RDWR, 0o600)
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._held = descriptor
                    return
                os.close(descriptor)
            time.sleep(_POLL_SECONDS)

    def release(self) -> None:
        if self._held is not None:
            os.close(self._held)
            self._held = None


@cache
def _pipeline_host(host: WorkerHost) -> Host:
    """One for each worker process, so that CANN's environment is loaded once in it."""
    supervisor = Supervisor(host.label)
    supervisor.adopt_orphans()
    return Host(lambda: host.survey, supervisor=supervisor)


def run_task(by_node: Mapping[str, tuple[WorkerHost, Sequence[Job]]]) -> TaskResult | AscrunError:
    """One case, or an operator and then its callers, as the host that Ray chose has planned them."""
    host, group = by_node[ray.get_runtime_context().get_node_id()]
    task_result = TaskResult(scratch=str(host.scratch), copy=str(host.copy))

    def emit(event: Event) -> None:
        if isinstance(event, CaseActivity):
            host.keeper.note.remote(replace(event, cards=tuple(f"{host.name}:{card}" for card in event.cards)))
        elif isinstance(event, Notice) and not event.text.startswith("waiting"):
            out = tuple(f"{host.name}:{card}" for card in event.cards_out)
            task_result.notices.append(Notice(f"{host.name}: {event.text}", out))

    context = attempts.JobContext(
        _pipeline_host(host), host.scratch, CardFaults(host.scratch / "faults", host.card_faults), emit
    )
    done: dict[str, Record] = {}
    for job in group:
        lane = _Lane(host, job.case.jobs)
        try:
            done[job.id] = attempts.run_job(job, context, lane, 0, done)
            _pack(done[job.id], host, task_result)
        except AscrunError as error:
            return HostError(f"{host.name}: {error.message}", error.hint)
        except OSError as error:
            return HostError(f"{host.name}: {describe(error)}", "Mend that, then `ascrun test --resume`.")
        finally:
            lane.release()
    return task_result


def _pack(record: Record, host: WorkerHost, task_result: TaskResult) -> None:
    for attempt in record["attempts"]:
        attempt["host"] = host.name
        for log in (host.scratch / attempt["logs"]).glob("*"):
            task_result.files[str(log.relative_to(host.scratch))] = log.read_bytes()
            log.unlink()
    record["host"] = host.name
    if store.is_bad(record) and record["run_dir"]:
        run_dir, place, room = Path(record["run_dir"]), f"{record['attempts'][-1]['logs']}/run", MAX_RUN_FOLDER_BYTES
        files = [path for path in run_dir.rglob("*") if path.is_file() and not path.is_symlink()]
        for path in sorted(files, key=lambda path: (run_dir / "input" not in path.parents, path.stat().st_size)):
            if path.stat().st_size > room:
                task_result.notices.append(Notice(f"{host.name}: {path} is too large to bring back"))
                continue
            room -= path.stat().st_size
            task_result.files[f"{place}/{path.relative_to(run_dir)}"] = path.read_bytes()
        record["run_dir"] = str(host.scratch / place)
    task_result.records.append(record)
