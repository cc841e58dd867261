"""What a cluster holds of the Network Operator at one moment."""

from dataclasses import dataclass
from typing import NamedTuple

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.snapshot import with_pods
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.fleet.cloud_nodes import PASSING_TAINTS
from pulumi_gpu_operator.network.sections import NETWORK_LISTS

from .installed import Installed, find_network_operator

_SYNC_FIELDS = ("syncStatus", "lastSyncError")
_ATTACHMENTS = ("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition")
# NFD gives a node hundreds of these.
_NOISE = "feature.node.kubernetes.io/cpu-cpuid."


class NicNode(NamedTuple):
    """A node that is ready, and neither joining nor leaving the cluster."""

    name: str
    labels: dict[str, str]
    taints: list[str]
    offered: dict[str, int]
    """The extended resources of which it has any."""


@dataclass(frozen=True)
class NetworkSnapshot:
    installed: Installed
    workloads: dict[str, LiveWorkload]
    """The DaemonSets and Deployments of its namespace, by name."""
    nodes: list[NicNode]
    attachments: set[tuple[str, str]]
    """The namespace and name of each NetworkAttachmentDefinition."""
    sriov_states: dict[str, Tree]
    """By node, the status of its SriovNetworkNodeState."""


def take_network_snapshot(connection: Connection, config: Config) -> NetworkSnapshot:
    network = config["networkOperator"]
    says_where = config.origin == "model" or config.gave("networkOperator.namespace")
    installed = find_network_operator(connection, network["namespace"] if says_where else None)
    namespace = get(installed.operator, "metadata.namespace", network["namespace"])
    listed = (item for kind in ("DaemonSet", "Deployment") for item in connection.list("apps/v1", kind, namespace))
    workloads = {
        each.name: each if each.is_rolled_out else with_pods(connection, each) for each in map(LiveWorkload, listed)
    }
    attachments, states = set(), {}
    if any(get(network, key) for key in NETWORK_LISTS):
        attachments = {
            (each["metadata"]["namespace"], each["metadata"]["name"]) for each in connection.list(*_ATTACHMENTS)
        }
    if "sriov" in network:
        found = connection.list("sriovnetwork.openshift.io/v1", "SriovNetworkNodeState", namespace)
        states = {each["metadata"]["name"]: pick(each.get("status", {}), _SYNC_FIELDS) for each in found}
    return NetworkSnapshot(installed, workloads, read_nodes(connection), attachments, states)


def read_nodes(connection: Connection) -> list[NicNode]:
    return [_read_node(node) for node in connection.list("v1", "Node") if _is_in_service(node)]


def _is_in_service(node: Tree) -> bool:
    is_ready = any(each["type"] == "Ready" and each["status"] == "True" for each in get(node, "status.conditions", []))
    return is_ready and not any(PASSING_TAINTS.get(taint["key"]) for taint in get(node, "spec.taints", []))


def _read_node(node: Tree) -> NicNode:
    labels = {key: value for key, value in get(node, "metadata.labels", {}).items() if not key.startswith(_NOISE)}
    taints = [NodeTaint(each["key"], each.get("value", ""), each["effect"]) for each in get(node, "spec.taints", [])]
    amounts = {name: int(quantity(text)) for name, text in get(node, "status.allocatable", {}).items() if "/" in name}
    return NicNode(
        node["metadata"]["name"],
        labels,
        [str(taint) for taint in taints if taint.key not in PASSING_TAINTS],
        {name: count for name, count in amounts.items() if count},
    )
