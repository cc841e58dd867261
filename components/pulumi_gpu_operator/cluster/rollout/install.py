"""What a rollout needs of the live install, whether Pulumi or Helm made it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.existing import find_operator, release_of
from pulumi_gpu_operator.cluster.live_objects import LiveObject, LiveWorkload
from pulumi_gpu_operator.cluster.pause import policy_path
from pulumi_gpu_operator.cluster.pods import REVISION_LABEL
from pulumi_gpu_operator.cluster.snapshot import API_VERSIONS, custom_resources
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, digest, get
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.rollout import Rollout
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, layouts_in
from pulumi_gpu_operator.gpu.resolve.rollout import NO_NODES
from pulumi_gpu_operator.stack.rollout.plan import PLAN_NAME, Plan, plan_of

PAUSED = "gpuop/rollout-paused"
DRIVER_SELECTOR = "app.kubernetes.io/component=nvidia-driver"
_NO_MIG = "all-disabled"


@dataclass(frozen=True)
class LiveInstall:
    root: LiveObject
    """The ClusterPolicy or GPUCluster."""
    drivers: list[LiveObject]
    namespace: str
    daemon_sets: list[LiveWorkload]
    revisions: Mapping[str, str]
    """The latest of each driver DaemonSet, by its UID."""

    @property
    def is_paused(self) -> bool:
        return bool(get(self.root.manifest, ("metadata", "annotations", PAUSED)) == "true")

    @property
    def layout_file(self) -> str:
        """The ConfigMap with the MIG layouts. Empty for the operator's own."""
        name = get(self.root.spec, "migManager.config.name", "")
        return "" if name == MIG_FILE.built_in else str(name)

    @property
    def change(self) -> str:
        return digest([sorted(self.revisions.values()), self.layout_file])

    @property
    def generations(self) -> list[tuple[str, int]]:
        return [(item.key, item.generation) for item in (self.root, *self.drivers)]

    @property
    def daemon_sets_are_current(self) -> bool:
        drivers = [item for item in self.daemon_sets if item.is_driver]
        managers = [item for item in self.daemon_sets if item.name == "nvidia-mig-manager" and self.layout_file]
        return all(item.status_is_current for item in drivers) and all(map(self._mounts_layouts, managers))

    @property
    def shows_latest_specs(self) -> bool:
        """Whether each driver DaemonSet was written after its resource. A change to something else leaves no proof."""
        written = {item.key: item.written_at("spec") for item in (self.root, *self.drivers)}
        drivers = (item for item in self.daemon_sets if item.is_driver)
        return all(item.written_at("spec") >= written.get(item.owner_key, "") for item in drivers)

    def _mounts_layouts(self, manager: LiveWorkload) -> bool:
        return any(get(volume, "configMap.name") == self.layout_file for volume in manager.pod_spec.get("volumes", []))


def find_install(connection: Connection) -> LiveInstall | None:
    found = sorted(custom_resources(connection), key=lambda item: item.manifest["metadata"]["creationTimestamp"])
    # The operator serves the oldest.
    root = next((item for item in found if item.kind != "NVIDIADriver"), None)
    if root is None:
        return None
    namespace = root.status.get("namespace") or get(find_operator(connection), "metadata.namespace", "gpu-operator")
    listed = map(LiveWorkload, connection.list("apps/v1", "DaemonSet", namespace))
    daemon_sets = [item for item in listed if item.owner_kind in API_VERSIONS]
    history = [
        (item["revision"], get(item, ("metadata", "ownerReferences", 0, "uid")), item["metadata"]["labels"])
        for item in connection.list("apps/v1", "ControllerRevision", namespace, labels=DRIVER_SELECTOR)
    ]
    revisions = {uid: labels[REVISION_LABEL] for _, uid, labels in sorted(history, key=lambda entry: entry[0])}
    return LiveInstall(root, [item for item in found if item.kind == "NVIDIADriver"], namespace, daemon_sets, revisions)


def require_install(connection: Connection) -> LiveInstall:
    if install := find_install(connection):
        return install
    message = f"The cluster at {connection.server} has no ClusterPolicy or GPUCluster."
    raise refusal(
        Finding("resource-missing", "error", (), message, "Install the operator, or choose another --context.")
    )


def read_plan(connection: Connection, install: LiveInstall, overrides: Tree) -> Plan:
    """An install that has no plan gets the defaults. `overrides` holds validated settings that win."""
    data = get(connection.get("v1", "ConfigMap", PLAN_NAME, install.namespace), "data", {})
    try:
        settings = Rollout.from_tree(json.loads(data.get("rollout", "{}"))).tree()
        if "canary" in overrides:
            settings.pop("canaryNodes", None)
        return plan_of(settings | overrides, json.loads(data.get("pools", "[]")))
    except (ConfigError, TypeError, ValueError):
        message = f"The ConfigMap {install.namespace}/{PLAN_NAME} is not one that this version wrote."
        fix = "Use the version of gpuop that the stack uses, or run `pulumi up --refresh`."
        raise refusal(Finding("rollout-unreadable", "error", (), message, fix)) from None


def read_layouts(connection: Connection, install: LiveInstall) -> dict[str, Any]:
    """The MIG layouts by name. Empty where the operator's own apply."""
    if not install.layout_file:
        return {}
    found = connection.get("v1", "ConfigMap", install.layout_file, install.namespace)
    return layouts_in(get(found, ("data", "config.yaml"), ""), MIG_FILE) or {}


def layout_digest(layouts: Mapping[str, Any], label: str | None) -> str:
    """Tells what a node with that value of the layout label gets. A built-in layout is known by its name."""
    if label in (None, _NO_MIG):
        return _NO_MIG
    return digest(layouts.get(label, label))


def upgrade_policies(connection: Connection, install: LiveInstall) -> dict[str, Tree]:
    """For each resource that owns a driver DaemonSet, the upgrade policy that holds for it."""
    shared = get(install.root.manifest, policy_path(install.root.manifest), {})
    owners = {item.owner_key for item in install.daemon_sets if item.is_driver}
    policies = dict.fromkeys(owners, shared)
    if drivers := [item for item in install.drivers if item.key in owners]:
        version = release_of(find_operator(connection))
        per_driver = version is None or RELEASES.release_or_stand_in(version).has(behaviours.UPGRADE_POLICY_PER_DRIVER)
        if per_driver:
            policies |= {item.key: {"autoUpgrade": True, **item.spec.get("upgradePolicy", {})} for item in drivers}
    return policies


def setup_fault(policies: Mapping[str, Tree]) -> Finding | None:
    """What to set, where the operator would upgrade nodes by itself or not at all."""
    for owner, policy in sorted(policies.items()):
        wanted = [] if policy.get("maxUnavailable") in (0, NO_NODES) else [f"maxUnavailable={NO_NODES}"]
        if policy.get("autoUpgrade"):
            message = f"The operator upgrades the nodes of {owner} by itself, so a rollout cannot choose them."
        else:
            message = f"Automatic upgrades are off for {owner}, and a rollout needs them to replace a driver pod."
            wanted.append("autoUpgrade=true")
        if wanted:
            values = " ".join(f"--set driver.upgradePolicy.{value}" for value in wanted)
            fix = f"With Helm, upgrade the release with `{values}`. With Pulumi, set `rollout`."
            if owner.startswith("NVIDIADriver/"):
                fix += " In an NVIDIADriver that you wrote, the place is `spec.upgradePolicy`."
            return Finding("rollout-not-set-up", "error", (), message, fix)
    return None
