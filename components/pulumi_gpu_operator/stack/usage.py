"""Which nodes a change reaches, and whose GPU jobs run on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet

_MOST_NODES = 10
_MOST_OWNERS = 12
_MOST_PODS = 3


class GpuJob(NamedTuple):
    namespace: str
    pod: str
    owner: str
    """Such as `Job/train`. Empty for a pod that has no controller."""
    node: str


class Node(NamedTuple):
    name: str
    labels: Mapping[str, str]
    has_gpu: bool


@dataclass(frozen=True)
class Usage:
    """Nodes that exist, and the GPU jobs on them."""

    nodes: tuple[Node, ...] = ()
    jobs: tuple[GpuJob, ...] = ()

    def within(self, node_sets: Sequence[NodeSet]) -> "Usage":
        """The part that is in any of the sets. A set of every node leaves out the idle ones that have no GPU."""
        names = {name for node_set in node_sets if node_set != ALL_NODES for name in self._names_in(node_set)}
        if ALL_NODES in node_sets:
            names.update(node.name for node in self.nodes if node.has_gpu or node.name in self._jobs_by_node)
        return Usage(
            tuple(self._by_name[name] for name in sorted(names)),
            tuple(sorted(job for name in names for job in self._jobs_by_node.get(name, []))),
        )

    def _names_in(self, node_set: NodeSet) -> list[str]:
        # Only these can match. Trying every node for each of hundreds of pools would take seconds.
        labelled = min((self._by_label.get(label, []) for label in node_set.selector.items()), key=len, default=[])
        named = [self._by_name[name] for name in node_set.names if name in self._by_name]
        return [node.name for node in (*named, *labelled) if node_set.matches(node.name, node.labels)]

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.nodes}

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], list[Node]]:
        index: dict[tuple[str, str], list[Node]] = {}
        for node in self.nodes:
            for label in node.labels.items():
                index.setdefault(label, []).append(node)
        return index

    @cached_property
    def _jobs_by_node(self) -> dict[str, list[GpuJob]]:
        index: dict[str, list[GpuJob]] = {}
        for job in self.jobs:
            index.setdefault(job.node, []).append(job)
        return index

    @property
    def node_names(self) -> list[str]:
        return sorted(node.name for node in self.nodes)

    def describe(self) -> str:
        if not self.nodes:
            return "No existing GPU node is affected."
        nodes = f"Nodes affected: {first_few(self.node_names, _MOST_NODES)}."
        if not self.jobs:
            return f"{nodes} No GPU pod runs there now."
        return f"{nodes}\nGPU pods that run there now ({len(self.jobs)}):\n{describe_jobs(self.jobs)}"


def describe_jobs(jobs: Iterable[GpuJob]) -> str:
    """An indented line for each namespace and owner, the largest first. Its length does not grow with the cluster."""
    pods_by_owner: dict[tuple[str, str], list[GpuJob]] = {}
    for job in sorted(jobs):
        pods_by_owner.setdefault((job.namespace, job.owner), []).append(job)
    groups = sorted(pods_by_owner.values(), key=len, reverse=True)
    lines = [_describe_owner(pods) for pods in groups[:_MOST_OWNERS]]
    if others := groups[_MOST_OWNERS:]:
        lines.append(f"and {sum(map(len, others))} more, of other owners")
    return "\n".join(f"  {line}" for line in lines)


def _describe_owner(pods: list[GpuJob]) -> str:
    names = first_few([f"{job.pod} on {job.node}" for job in pods], _MOST_PODS)
    return f"namespace {pods[0].namespace}, {pods[0].owner or 'no owner'}: {names}"
