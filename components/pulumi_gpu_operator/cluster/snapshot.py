"""What a cluster holds at one moment, cut down to what readiness depends on."""

import sys
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.gpu.model.template import DEPLOY_LABEL

from .connection import Connection
from .kinds import CRD_KIND, DRIVER_KIND, POLICY_KINDS
from .nodes import NodeGroup, group_nodes

API_VERSIONS = {**POLICY_KINDS, DRIVER_KIND[1]: DRIVER_KIND[0]}
_REVISION = "controller-revision-hash"
_LEASE = "53822513.nvidia.com"
NOT_READY = "NotReady"
"""Our own reason, for a driver container that runs and is not ready."""
_STARTING = ("ContainerCreating", "PodInitializing")


class Trouble(NamedTuple):
    """Why a pod does not run, in the words of the kubelet or the scheduler."""

    reason: str
    container: str = ""
    image: str = ""
    detail: str = ""
    pod: str = ""


class Pod(NamedTuple):
    node: str
    revision: str
    ready: bool
    trouble: Trouble | None


@dataclass(frozen=True, eq=False)
class Controller:
    """A DaemonSet or a Deployment."""

    manifest: Tree
    pods: list[Pod] | None = None
    """Read only where the counts in its status show that something is missing."""
    revision: str = ""

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def owner(self) -> tuple[str, str]:
        owner = get(self.manifest, ("metadata", "ownerReferences", 0), {})
        return owner.get("kind", ""), owner.get("name", "")

    @property
    def pod(self) -> Tree:
        return dict(self.manifest["spec"]["template"]["spec"])

    @property
    def containers(self) -> list[Tree]:
        return [*self.pod.get("initContainers", []), *self.pod["containers"]]

    @property
    def observed(self) -> bool:
        return bool(self.count("observedGeneration") >= self.manifest["metadata"]["generation"])

    @property
    def rolled_out(self) -> bool:
        if self.manifest["kind"] == "Deployment":
            wanted, counts = self.manifest["spec"]["replicas"], ("replicas", "updatedReplicas", "availableReplicas")
            return self.observed and all(self.count(key) == wanted for key in counts)
        done = min(self.count("updatedNumberScheduled"), self.count("numberAvailable"))
        return self.observed and done >= self.count("desiredNumberScheduled")

    @property
    def on_delete(self) -> bool:
        return bool(get(self.manifest, "spec.updateStrategy.type") == "OnDelete")

    @property
    def is_driver(self) -> bool:
        return DEPLOY_LABEL + "driver" in self.pod.get("nodeSelector", {})

    def is_current(self, pod: Pod) -> bool:
        return self.revision in ("", pod.revision)

    def count(self, key: str) -> int:
        return int(get(self.manifest, ("status", key), 0))


@dataclass(frozen=True)
class Snapshot:
    resources: list[Tree] = field(default_factory=list)
    """Every ClusterPolicy, GPUCluster and NVIDIADriver."""
    schemas: dict[str, Tree] = field(default_factory=dict)
    """The schema of `spec` in the cluster's CRD, by kind."""
    daemon_sets: list[Controller] = field(default_factory=list)
    deployments: list[Controller] = field(default_factory=list)
    nodes: list[NodeGroup] = field(default_factory=list)
    serves_service_monitors: bool = False
    lease: Tree | None = None
    """The one by which the operator elects its leader."""

    def resource(self, kind: str, name: str) -> Tree | None:
        return next((r for r in self.resources if (r["kind"], r["metadata"]["name"]) == (kind, name)), None)


def custom_resources(connection: Connection) -> list[Tree]:
    return [item for kind, version in API_VERSIONS.items() for item in connection.list(version, kind)]


def is_nfd(manifest: Tree) -> bool:
    name, app = manifest["metadata"]["name"], get(manifest, ("metadata", "labels", "app.kubernetes.io/name"))
    return "node-feature-discovery" in f"{name} {app}" or name in ("nfd-master", "nfd-worker")


def is_operator(manifest: Tree) -> bool:
    return bool(manifest["metadata"]["name"] == "gpu-operator")


def take_snapshot(connection: Connection, config: Config) -> Snapshot:
    # The operator writes a status after the DaemonSets that it speaks of, so they are read in the other order.
    resources = custom_resources(connection)
    namespace = config["namespace"]
    daemon_sets = [
        Controller(item)
        for item in connection.list("apps/v1", "DaemonSet", namespace)
        if is_nfd(item) or Controller(item).owner[0] in API_VERSIONS
    ]
    deployments = [
        Controller(item)
        for item in connection.list("apps/v1", "Deployment", namespace)
        if is_nfd(item) or is_operator(item) or Controller(item).owner[0] in API_VERSIONS
    ]
    selecting = [*(config["pools"] or []), *config["nvidiaDrivers"], *(item.pod for item in daemon_sets)]
    selected = {key for item in selecting for key in item.get("nodeSelector", {})}
    nodes = group_nodes(connection.list("v1", "Node"), selected)
    return Snapshot(
        resources,
        {kind: _schema(connection, kind) for kind in {item["kind"] for item in resources}},
        [item if _is_everywhere(item, nodes) else _with_pods(connection, item) for item in daemon_sets],
        [item if item.rolled_out else _with_pods(connection, item) for item in deployments],
        nodes,
        connection.serves("monitoring.coreos.com/v1", "ServiceMonitor"),
        connection.get("coordination.k8s.io/v1", "Lease", _LEASE, namespace),
    )


def _schema(connection: Connection, kind: str) -> Tree:
    plural = "clusterpolicies" if kind == "ClusterPolicy" else f"{kind.lower()}s"
    crd = connection.get(*CRD_KIND, f"{plural}.nvidia.com")
    return dict(get(crd, ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec"), {}))


def _is_everywhere(daemon_set: Controller, nodes: list[NodeGroup]) -> bool:
    selector = daemon_set.pod.get("nodeSelector", {})
    selected = sum(len(group.names) for group in nodes if group.matches(selector))
    return daemon_set.rolled_out and daemon_set.count("desiredNumberScheduled") >= selected


def _with_pods(connection: Connection, controller: Controller) -> Controller:
    metadata = controller.manifest["metadata"]
    labels = ",".join(map("=".join, get(controller.manifest, "spec.selector.matchLabels", {}).items()))

    def is_own(item: Tree) -> bool:
        owners = {owner["uid"] for owner in get(item, "metadata.ownerReferences", [])}
        return controller.manifest["kind"] == "Deployment" or metadata["uid"] in owners

    revisions = filter(is_own, connection.list("apps/v1", "ControllerRevision", metadata["namespace"], labels=labels))
    latest = max(revisions, key=lambda revision: revision["revision"], default=None)
    pods = filter(is_own, connection.list("v1", "Pod", metadata["namespace"], labels=labels))
    is_driver, revision = controller.is_driver, get(latest, ("metadata", "labels", _REVISION), "")
    return replace(controller, pods=[_pod(pod, is_driver) for pod in pods], revision=revision)


def _pod(pod: Tree, is_driver: bool) -> Pod:
    conditions = {condition["type"]: condition for condition in get(pod, "status.conditions", [])}
    # Until it is scheduled, a DaemonSet's pod names its node in an affinity.
    required = get(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution")
    node = get(pod, "spec.nodeName") or get(required, ("nodeSelectorTerms", 0, "matchFields", 0, "values", 0), "")
    ready = get(conditions, "Ready.status") == "True" and not get(pod, "metadata.deletionTimestamp")
    revision = get(pod, ("metadata", "labels", _REVISION), "")
    return Pod(sys.intern(node), sys.intern(revision), ready, None if ready else _trouble(pod, conditions, is_driver))


def _trouble(pod: Tree, conditions: Tree, is_driver: bool) -> Trouble | None:
    if get(conditions, "PodScheduled.reason") == "Unschedulable":
        return Trouble("Unschedulable", detail=sys.intern(get(conditions, "PodScheduled.message", "")))
    statuses = [*get(pod, "status.initContainerStatuses", []), *get(pod, "status.containerStatuses", [])]
    for status in statuses:
        if (reason := get(status, "state.waiting.reason")) and reason not in _STARTING:
            # A back-off's message names the pod, and so would differ on every node.
            detail = "" if reason == "CrashLoopBackOff" else get(status, "state.waiting.message", "")
            shared = map(sys.intern, (reason, status["name"], status.get("image", ""), detail))
            return Trouble(*shared)._replace(pod=pod["metadata"]["name"])
    # Other operands run unready as a matter of course, until the driver works.
    for status in statuses if is_driver else []:
        if "running" in status.get("state", {}) and not status["ready"]:
            return Trouble(NOT_READY, sys.intern(status["name"]), pod=pod["metadata"]["name"])
    return None
