"""The pods that use a cluster's GPUs now, and that a change or a delete would therefore stop."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import Tree, get

from .connection import Connection
from .kinds import POLICY_KINDS

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
_CLAIM_VERSIONS = ("resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1")
_OPERANDS_WITH_CLAIMS = {
    f"DaemonSet/{name}" for name in ("nvidia-dra-validator", "nvidia-dcgm-dra", "nvidia-dcgm-exporter-dra")
}
# Up to this many nodes, one request for each is cheaper than reading every pod of the cluster.
_FEW_NODES = 20
_MOST_OWNERS = 12
_MOST_PODS = 3


class GpuJob(NamedTuple):
    namespace: str
    pod: str
    owner: str
    """Such as `Job/train`. Empty for a pod that has no controller."""
    node: str


def running_gpu_jobs(connection: Connection, nodes: Collection[str] | None = None) -> list[GpuJob]:
    """The unfinished pods that have an NVIDIA device on these nodes, or on any. The operator's own are left out."""
    nvidia_claims = cache(lambda: _nvidia_claims(connection))
    return sorted(
        GpuJob(pod["metadata"]["namespace"], pod["metadata"]["name"], _owner(pod), pod["spec"]["nodeName"])
        for pod in _unfinished_pods(connection, nodes)
        if not _is_operand(pod) and (_asks_for_gpu(pod) or _holds_claim(pod, nvidia_claims))
    )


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
    names = ", ".join(f"{job.pod} on {job.node}" for job in pods[:_MOST_PODS])
    if len(pods) > _MOST_PODS:
        names += f" and {len(pods) - _MOST_PODS} more"
    return f"namespace {pods[0].namespace}, {pods[0].owner or 'no owner'}: {names}"


def _unfinished_pods(connection: Connection, nodes: Collection[str] | None) -> Iterator[Tree]:
    if nodes is not None and len(nodes) <= _FEW_NODES:
        for node in set(nodes):
            yield from connection.list("v1", "Pod", fields=f"{_UNFINISHED},spec.nodeName={node}")
        return
    wanted = None if nodes is None else set(nodes)
    for pod in connection.list("v1", "Pod", fields=f"{_UNFINISHED},spec.nodeName!="):
        if wanted is None or pod["spec"]["nodeName"] in wanted:
            yield pod


def _owner(pod: Tree) -> str:
    references = get(pod, "metadata.ownerReferences", [])
    if not references:
        return ""
    owner = next((each for each in references if each.get("controller")), references[0])
    template_hash = get(pod, ("metadata", "labels", "pod-template-hash"))
    if owner["kind"] == "ReplicaSet" and owner["name"].endswith(f"-{template_hash}"):
        return f"Deployment/{owner['name'].rpartition('-')[0]}"
    return f"{owner['kind']}/{owner['name']}"


def _is_operand(pod: Tree) -> bool:
    # The validator gives its test pods to the policy.
    owner = _owner(pod)
    return owner.partition("/")[0] in POLICY_KINDS or owner in _OPERANDS_WITH_CLAIMS


def _asks_for_gpu(pod: Tree) -> bool:
    # Kubernetes requires a limit for an extended resource, and stores any zero as "0".
    containers = [*get(pod, "spec.initContainers", []), *get(pod, "spec.containers", [])]
    return any(
        resource.startswith("nvidia.com/") and amount != "0"
        for container in containers
        for resource, amount in get(container, "resources.limits", {}).items()
    )


def _holds_claim(pod: Tree, nvidia_claims: Callable[[], set[tuple[str, str]]]) -> bool:
    # A claim made from a template is named in the status.
    entries = [*get(pod, "spec.resourceClaims", []), *get(pod, "status.resourceClaimStatuses", [])]
    names = [entry["resourceClaimName"] for entry in entries if "resourceClaimName" in entry]
    return any((pod["metadata"]["namespace"], name) in nvidia_claims() for name in names)


def _nvidia_claims(connection: Connection) -> set[tuple[str, str]]:
    """The namespace and name of each ResourceClaim that was given a device by one of NVIDIA's DRA drivers."""
    version = next((each for each in _CLAIM_VERSIONS if connection.serves(each, "ResourceClaim")), _CLAIM_VERSIONS[0])
    return {
        (claim["metadata"]["namespace"], claim["metadata"]["name"])
        for claim in connection.list(version, "ResourceClaim")
        for device in get(claim, "status.allocation.devices.results", [])
        if device["driver"].endswith(".nvidia.com")
    }
