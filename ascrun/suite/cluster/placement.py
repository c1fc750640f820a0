"""What Ray is told about each task: the hosts that can serve it, what it takes of one, and where its build is warm."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ascrun.suite.cluster import node
from ascrun.suite.cluster.worker import WorkerHost
from ascrun.suite.history import History
from ascrun.suite.jobs import Job

NODE_ID = "ray.io/node-id"
_RERUNS = 3  # after a lost host or worker process, never after a failure
_TOLERATED_IMBALANCE = 1.15


@dataclass(eq=False)
class JobGroup:
    """What one task does."""

    jobs: list[Job]
    nodes: list[str]
    task: Any = None

    @property
    def cards(self) -> int:
        return max(job.case.device_count * job.takes_card for job in self.jobs)


def options(
    units: Sequence[JobGroup], sites: Mapping[str, WorkerHost], history: History
) -> dict[JobGroup, dict[str, Any]]:
    by_name = {site.name: node_id for node_id, site in sites.items()}
    warm, alike = {}, defaultdict(list)
    for unit in units:
        last = next((by_name.get(past.row.host) for past in history.of(unit.jobs[0].id)), None)
        if last in unit.nodes:
            warm[unit] = str(last)
            alike[tuple(unit.nodes), bool(unit.cards)].append(unit)
    # A busy cluster scatters the tasks that may move, so they stay put for as long as that split is a fair one.
    staying = {unit for same in alike.values() if _is_fair(same, warm, sites) for unit in same}
    return {
        unit: {
            "num_cpus": 1,
            "resources": {node.CARD_TURNS: unit.cards * _turns(unit, history)} if unit.cards else {},
            "label_selector": {NODE_ID: f"in({','.join(unit.nodes)})"},
            "scheduling_strategy": NodeAffinitySchedulingStrategy(warm[unit], True, unit not in staying)
            if unit in warm
            else None,
            "max_retries": _RERUNS,
        }
        for unit in units
    }


def _is_fair(units: Sequence[JobGroup], warm: Mapping[JobGroup, str], sites: Mapping[str, WorkerHost]) -> bool:
    def size(site: WorkerHost) -> int:
        return sum(card.state == "free" for card in site.survey.devices) if units[0].cards else site.jobs

    sizes = {name: size(sites[name]) for name in units[0].nodes}
    loads = dict.fromkeys(sizes, 0.0)
    for unit in units:
        loads[warm[unit]] += max(1, unit.cards) * sum(job.seconds or 0 for job in unit.jobs)
    each = sum(loads.values()) / max(1, sum(sizes.values()))
    return all(loads[name] <= _TOLERATED_IMBALANCE * each * sizes[name] for name in sizes)


def _turns(unit: JobGroup, history: History) -> int:
    """A card keeps several cases busy that mostly build. Cases that mostly run would only queue for it."""
    rows = [past.row for job in unit.jobs for past in history.of(job.id)[:1]]
    on_card, seconds = sum(row.run_seconds or 0 for row in rows), sum(row.seconds for row in rows)
    cases_per_card = min(6, max(2, round(1.5 * seconds / on_card))) if on_card else 2
    return node.TURNS_PER_CARD // cases_per_card
