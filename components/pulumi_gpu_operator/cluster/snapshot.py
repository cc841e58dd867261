"""What a cluster holds at one moment, cut down to what readiness depends on."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get

from .connection import Connection
from .kinds import CRD_KIND, DRIVER_KIND, POLICY_KINDS
from .live_objects import LiveObject, LiveWorkload
from .nodes import NodeGroup, group_nodes
from .pods import REVISION_LABEL, read_pod

if TYPE_CHECKING:
    from .network.snapshot import NetworkSnapshot

API_VERSIONS = {**POLICY_KINDS, DRIVER_KIND[1]: DRIVER_KIND[0]}
_LEADER_LEASE = "53822513.nvidia.com"


@dataclass(frozen=True)
class Snapshot:
    resources: list[LiveObject] = field(default_factory=list)
    """Every ClusterPolicy, GPUCluster and NVIDIADriver."""
    schemas: dict[str, Tree] = field(default_factory=dict)
    """The schema of `spec` in the cluster's CRD, by kind."""
    daemon_sets: list[LiveWorkload] = field(default_factory=list)
    deployments: list[LiveWorkload] = field(default_factory=list)
    nodes: list[NodeGroup] = field(default_factory=list)
    serves_service_monitors: bool = False
    leader_lease: LiveObject | None = None
    network: "NetworkSnapshot | None" = None

    @property
    def gpu_nodes(self) -> list[NodeGroup]:
        return [group for group in self.nodes if group.has_gpu]

    def resource(self, kind: str, name: str) -> LiveObject | None:
        return next((item for item in self.resources if item.kind == kind and item.name == name), None)


def custom_resources(connection: Connection) -> list[LiveObject]:
    return [LiveObject(item) for kind, version in API_VERSIONS.items() for item in connection.list(version, kind)]


def is_nfd(manifest: Tree) -> bool:
    name, app = manifest["metadata"]["name"], get(manifest, ("metadata", "labels", "app.kubernetes.io/name"))
    return "node-feature-discovery" in f"{name} {app}" or name in ("nfd-master", "nfd-worker")


def is_operator(manifest: Tree) -> bool:
    return bool(manifest["metadata"]["name"] == "gpu-operator")


def take_snapshot(connection: Connection, config: Config) -> Snapshot:
    # The operator writes DaemonSets and then a status. Reading the status first means that it is never the newer.
    resources = custom_resources(connection)
    namespace = config["namespace"]
    daemon_sets = _workloads(connection, "DaemonSet", namespace)
    deployments = _workloads(connection, "Deployment", namespace)
    selecting = [*(config["pools"] or []), *config["nvidiaDrivers"], *(item.pod_spec for item in daemon_sets)]
    selector_keys = {key for item in selecting for key in item.get("nodeSelector", {})}
    nodes = group_nodes(connection.list("v1", "Node"), selector_keys)
    schemas = {kind: _schema(connection, kind) for kind in {item.kind for item in resources}}
    daemon_sets = [item if _is_on_all_nodes(item, nodes) else with_pods(connection, item) for item in daemon_sets]
    deployments = [item if item.is_rolled_out else with_pods(connection, item) for item in deployments]
    has_monitors = connection.serves("monitoring.coreos.com/v1", "ServiceMonitor")
    lease = connection.get("coordination.k8s.io/v1", "Lease", _LEADER_LEASE, namespace)
    leader_lease = LiveObject(lease) if lease else None
    snapshot = Snapshot(resources, schemas, daemon_sets, deployments, nodes, has_monitors, leader_lease)
    if "networkOperator" not in config.values:
        return snapshot
    from .network.snapshot import take_network_snapshot

    return replace(snapshot, network=take_network_snapshot(connection, config))


def _workloads(connection: Connection, kind: str, namespace: str) -> list[LiveWorkload]:
    """Those of the operator, of NFD and of the operands."""
    return [
        item
        for item in map(LiveWorkload, connection.list("apps/v1", kind, namespace))
        if is_nfd(item.manifest) or is_operator(item.manifest) or item.owner_kind in API_VERSIONS
    ]


def _schema(connection: Connection, kind: str) -> Tree:
    plural = "clusterpolicies" if kind == "ClusterPolicy" else f"{kind.lower()}s"
    crd = connection.get(*CRD_KIND, f"{plural}.nvidia.com")
    return dict(get(crd, ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec"), {}))


def _is_on_all_nodes(daemon_set: LiveWorkload, nodes: list[NodeGroup]) -> bool:
    selector = daemon_set.node_selector
    selected = sum(len(group.names) for group in nodes if group.matches(selector))
    return daemon_set.is_rolled_out and daemon_set.count("desiredNumberScheduled") >= selected


def with_pods(connection: Connection, workload: LiveWorkload) -> LiveWorkload:
    labels = ",".join(f"{key}={value}" for key, value in get(workload.spec, "selector.matchLabels", {}).items())

    def is_own(item: Tree) -> bool:
        # A Deployment owns its pods only through a ReplicaSet.
        owners = {owner["uid"] for owner in get(item, "metadata.ownerReferences", [])}
        return workload.kind == "Deployment" or workload.manifest["metadata"]["uid"] in owners

    revisions = filter(is_own, connection.list("apps/v1", "ControllerRevision", workload.namespace, labels=labels))
    latest = max(revisions, key=lambda revision: revision["revision"], default=None)
    is_driver = workload.is_driver
    manifests = filter(is_own, connection.list("v1", "Pod", workload.namespace, labels=labels))
    pods = [read_pod(manifest, is_driver=is_driver) for manifest in manifests]
    return replace(workload, pods=pods, latest_revision=get(latest, ("metadata", "labels", REVISION_LABEL), ""))
