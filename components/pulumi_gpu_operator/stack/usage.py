"""Which nodes a change reaches, and whose GPU jobs run on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pulumi_gpu_operator.fleet.hazards import NodeSet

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
        busy = {job.node for job in self.jobs}
        chosen = [node_set for node_set in node_sets if node_set.names or node_set.selector]
        everywhere = len(chosen) < len(node_sets)
        reached = {
            node.name: node
            for node in self.nodes
            if (everywhere and (node.has_gpu or node.name in busy))
            or any(node_set.matches(node.name, node.labels) for node_set in chosen)
        }
        return Usage(tuple(reached.values()), tuple(job for job in self.jobs if job.node in reached))

    @property
    def node_names(self) -> list[str]:
        return sorted(node.name for node in self.nodes)

    def describe(self) -> str:
        if not self.nodes:
            return "No existing GPU node is affected."
        nodes = f"Nodes affected: {_some_of(self.node_names, _MOST_NODES)}."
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
    names = _some_of([f"{job.pod} on {job.node}" for job in pods], _MOST_PODS)
    return f"namespace {pods[0].namespace}, {pods[0].owner or 'no owner'}: {names}"


def _some_of(names: list[str], most: int) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
