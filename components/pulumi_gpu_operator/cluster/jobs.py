"""The pods that use a cluster's GPUs now, and that a change or a delete would therefore stop."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet
from pulumi_gpu_operator.stack.usage import GpuJob, Node, Usage, describe_jobs
from pulumi_gpu_operator.stack.verify.marks import is_test_pod

from .connection import Connection
from .kinds import POLICY_KINDS
from .nodes import group_nodes

__all__ = ["GpuJob", "describe_jobs", "owner_of", "read_usage", "running_gpu_jobs", "running_gpu_pods"]

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
_CLAIM_VERSIONS = ("resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1")
_OPERANDS_WITH_CLAIMS = {
    f"DaemonSet/{name}" for name in ("nvidia-dra-validator", "nvidia-dcgm-dra", "nvidia-dcgm-exporter-dra")
}
# Up to this many nodes, one request for each is cheaper than reading every pod of the cluster.
_FEW_NODES = 20


def read_usage(connection: Connection, node_sets: Sequence[NodeSet], nic_resources: Sequence[str] = ()) -> Usage:
    """The nodes that are in any of the sets, and the GPU jobs on them."""
    label_keys = {key for node_set in node_sets for key in node_set.selector}
    nodes = tuple(
        Node(name, group.labels, group.seems_to_have_gpu)
        for group in group_nodes(connection.list("v1", "Node"), label_keys)
        for name in group.names
    )
    # A job shows that its node has a GPU, even where no label does.
    candidates = None if ALL_NODES in node_sets else Usage(nodes).within(node_sets).node_names
    return Usage(nodes, tuple(running_gpu_jobs(connection, candidates, nic_resources))).within(node_sets)


def running_gpu_jobs(
    connection: Connection, nodes: Collection[str] | None = None, nic_resources: Sequence[str] = ()
) -> list[GpuJob]:
    """The unfinished pods that have an NVIDIA device on these nodes, or on any. Operands and our tests are left out."""
    return sorted(
        GpuJob(pod["metadata"]["namespace"], pod["metadata"]["name"], owner_of(pod), pod["spec"]["nodeName"])
        for pod in running_gpu_pods(connection, nodes, nic_resources)
    )


def running_gpu_pods(
    connection: Connection, nodes: Collection[str] | None, nic_resources: Sequence[str] = ()
) -> Iterator[Tree]:
    """The same as manifests, a page at a time."""
    nvidia_claims = cache(lambda: _nvidia_claims(connection))
    for pod in _unfinished_pods(connection, nodes):
        if not (_is_operand(pod) or is_test_pod(pod)) and (
            _asks_for(pod, "nvidia.com/", *nic_resources) or _holds_claim(pod, nvidia_claims)
        ):
            yield pod


def _unfinished_pods(connection: Connection, nodes: Collection[str] | None) -> Iterator[Tree]:
    if nodes is not None and len(nodes) <= _FEW_NODES:
        for node in set(nodes):
            yield from connection.list("v1", "Pod", fields=f"{_UNFINISHED},spec.nodeName={node}")
        return
    wanted = None if nodes is None else set(nodes)
    for pod in connection.list("v1", "Pod", fields=f"{_UNFINISHED},spec.nodeName!="):
        if wanted is None or pod["spec"]["nodeName"] in wanted:
            yield pod


def owner_of(pod: Tree) -> str:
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
    owner = owner_of(pod)
    return owner.partition("/")[0] in POLICY_KINDS or owner in _OPERANDS_WITH_CLAIMS


def _asks_for(pod: Tree, *prefixes: str) -> bool:
    # Kubernetes requires a limit for an extended resource, and stores any zero as "0".
    containers = [*get(pod, "spec.initContainers", []), *get(pod, "spec.containers", [])]
    return any(
        resource.startswith(prefixes) and amount != "0"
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
