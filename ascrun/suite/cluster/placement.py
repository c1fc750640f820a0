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
    groups: Sequence[JobGroup], hosts: Mapping[str, WorkerHost], history: History
) -> dict[JobGroup, dict[str, Any]]:
    by_name = {host.name: node_id for node_id, host in hosts.items()}
    warm, alike = {}, defaultdict(list)
    for group in groups:
        last = next((by_name.get(past.row.host) for past in history.of(group.jobs[0].id)), None)
        if last in group.nodes:
            warm[group] = str(last)
            alike[tuple(group.nodes), bool(group.cards)].append(group)
    # A busy cluster scatters the tasks that may move, so they stay put for as long as that split is a fair one.
    staying = {group for same in alike.values() if _is_fair(same, warm, hosts) for group in same}
    return {
        group: {
            "num_cpus": 1,
            "resources": {node.CARD_TURNS: group.cards * _turns(group, history)} if group.cards else {},
            "label_selector": {NODE_ID: f"in({','.join(group.nodes)})"},
            "scheduling_strategy": NodeAffinitySchedulingStrategy(warm[group], True, group not in staying)
            if group in warm
            else None,
            "max_retries": _RERUNS,
        }
        for group in groups
    }


def _is_fair(groups: Sequence[JobGroup], warm: Mapping[JobGroup, str], hosts: Mapping[str, WorkerHost]) -> bool:
    def size(host: WorkerHost) -> int:
        return sum(card.state == "free" for card in host.survey.devices) if groups[0].cards else host.jobs

    sizes = {name: size(hosts[name]) for name in groups[0].nodes}
    loads = dict.fromkeys(sizes, 0.0)
    for group in groups:
        loads[warm[group]] += max(1, group.cards) * sum(job.seconds or 0 for job in group.jobs)
    each = sum(loads.values()) / max(1, sum(sizes.values()))
    return all(loads[name] <= _TOLERATED_IMBALANCE * each * sizes[name] for name in sizes)


def _turns(group: JobGroup, history: History) -> int:
    """A card keeps several cases busy that mostly build. Cases that mostly run would only queue for it."""
    rows = [past.row for job in group.jobs for past in history.of(job.id)[:1]]
    on_card, seconds = sum(row.run_seconds or 0 for row in rows), sum(row.seconds for row in rows)
    cases_per_card = min(6, max(2, round(1.5 * seconds / on_card))) if on_card else 2
    return node.TURNS_PER_CARD // cases_per_card
