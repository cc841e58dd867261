"""The live DaemonSets, Deployments and custom resources of an install."""

from dataclasses import dataclass

from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL

from .pods import Pod


@dataclass(frozen=True, eq=False)
class LiveObject:
    manifest: Tree

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.manifest["metadata"]["namespace"])

    @property
    def generation(self) -> int:
        return int(self.manifest["metadata"]["generation"])

    @property
    def spec(self) -> Tree:
        return dict(self.manifest.get("spec", {}))

    @property
    def status(self) -> Tree:
        return dict(self.manifest.get("status", {}))

    @property
    def conditions(self) -> dict[str, Tree]:
        """By type."""
        return {condition["type"]: condition for condition in self.status.get("conditions", [])}

    @property
    def key(self) -> str:
        """`Kind/name`, which is how a prediction names an owner."""
        return f"{self.kind}/{self.name}"

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def written_at(self, part: str) -> str:
        """When `spec` or `status` last changed, to the second, by the API server's clock."""
        entries = get(self.manifest, "metadata.managedFields", [])
        times = [entry.get("time", "") for entry in entries if f"f:{part}" in entry.get("fieldsV1", {})]
        return str(max(times, default=""))


@dataclass(frozen=True, eq=False)
class LiveWorkload(LiveObject):
    """A DaemonSet or a Deployment."""

    pods: list[Pod] | None = None
    """None where the status shows a complete rollout, since the pods are then not read."""
    latest_revision: str = ""

    @property
    def owner_kind(self) -> str:
        return str(get(self.manifest, ("metadata", "ownerReferences", 0, "kind"), ""))

    @property
    def owner_key(self) -> str:
        return f"{self.owner_kind}/{get(self.manifest, ('metadata', 'ownerReferences', 0, 'name'), '')}"

    @property
    def pod_spec(self) -> Tree:
        return dict(self.spec["template"]["spec"])

    @property
    def node_selector(self) -> dict[str, str]:
        return dict(self.pod_spec.get("nodeSelector", {}))

    @property
    def tolerations(self) -> list[Tree]:
        return list(self.pod_spec.get("tolerations", []))

    @property
    def containers(self) -> list[Tree]:
        return [*self.pod_spec.get("initContainers", []), *self.pod_spec["containers"]]

    @property
    def is_driver(self) -> bool:
        return DEPLOY_LABEL + "driver" in self.node_selector

    @property
    def updates_on_delete(self) -> bool:
        return bool(get(self.spec, "updateStrategy.type") == "OnDelete")

    @property
    def status_is_current(self) -> bool:
        return self.count("observedGeneration") >= self.generation

    @property
    def is_rolled_out(self) -> bool:
        if not self.status_is_current:
            return False
        if self.kind == "Deployment":
            counts = ("replicas", "updatedReplicas", "availableReplicas")
            return all(self.count(key) == self.spec["replicas"] for key in counts)
        done = min(self.count("updatedNumberScheduled"), self.count("numberAvailable"))
        return done >= self.count("desiredNumberScheduled")

    def is_current(self, pod: Pod) -> bool:
        return self.latest_revision in ("", pod.revision)

    def count(self, key: str) -> int:
        """A number in the status. Kubernetes leaves out those that are zero."""
        return int(self.status.get(key, 0))
