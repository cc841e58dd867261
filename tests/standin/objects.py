"""NVIDIA's labels, and what the stand-in reads from live objects."""

import re
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import get

NFD = "feature.node.kubernetes.io/"
DEPLOY = "nvidia.com/gpu.deploy."
UPGRADE = "nvidia.com/gpu-driver-upgrade-state"
SKIP = "nvidia.com/gpu-driver-upgrade.skip"
OWNER = "nvidia.com/gpu-operator.driver.owner"
MIG_CONFIG = "nvidia.com/mig.config"
MIG_STATE = "nvidia.com/mig.config.state"
COMPONENT = "app.kubernetes.io/component"
DRIVERS = f"{COMPONENT}=nvidia-driver"
"""Selects the driver's DaemonSets and pods."""
NEWEST = (26, 7)


class Install(NamedTuple):
    """The custom resources that the controller serves."""

    policy: dict
    drivers: list
    """The NVIDIADrivers, if the policy switches them on."""
    release: tuple
    """As (26, 7), from the policy's version label."""

    @classmethod
    def find(cls, api):
        policies = api.list("nvidia.com/v1", "ClusterPolicy")
        policy = min(policies, key=lambda policy: policy["metadata"]["creationTimestamp"], default=None)
        if policy is None or is_terminating(policy):
            return None
        drivers = []
        if get(policy, "spec.driver.useNvidiaDriverCRD"):
            drivers = [item for item in api.list("nvidia.com/v1alpha1", "NVIDIADriver") if not is_terminating(item)]
        version = re.match(r"v(2\d)\.(\d+)", labels_of(policy).get("app.kubernetes.io/version", ""))
        return cls(policy, drivers, tuple(map(int, version.groups())) if version else NEWEST)

    @property
    def has_owners(self):
        """Whether a node label assigns each node to an NVIDIADriver, which has an upgrade policy of its own."""
        return self.release >= (26, 7) and bool(get(self.policy, "spec.driver.useNvidiaDriverCRD"))

    def owner_of(self, node):
        """The custom resource whose upgrade policy covers a node, if there is one."""
        if not self.has_owners:
            return self.policy
        return next((driver for driver in self.drivers if name_of(driver) == labels_of(node).get(OWNER)), None)

    def upgrade_policy(self, node):
        """None where the node's driver is not upgraded automatically."""
        owner = self.owner_of(node)
        if owner is None or get(self.policy, "spec.sandboxWorkloads.enabled"):
            return None
        if owner is self.policy:
            policy = get(owner, "spec.driver.upgradePolicy", {})
        else:
            policy = {"autoUpgrade": True} | get(owner, "spec.upgradePolicy", {})
        return policy if policy.get("autoUpgrade") else None


def name_of(item):
    return item["metadata"]["name"]


def labels_of(item):
    return item["metadata"].get("labels", {})


def owner_uid(item):
    return get(item, ("metadata", "ownerReferences", 0, "uid"))


def is_terminating(item):
    return "deletionTimestamp" in item["metadata"]


def is_ready(pod_or_node):
    conditions = get(pod_or_node, "status.conditions", [])
    return any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)


def is_cordoned(node):
    return get(node, "spec.unschedulable", False)


def has_gpu(node):
    return bool(labels_of(node).get(f"{NFD}pci-10de.present"))


def selects(driver, node):
    return driver["spec"].get("nodeSelector", {}).items() <= labels_of(node).items()


def node_of(pod):
    """The node that a pod is on, or that its DaemonSet made it for."""
    terms = get(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
    return get(pod, "spec.nodeName") or get(terms, (0, "matchFields", 0, "values", 0))


def is_driver(pod):
    return labels_of(pod).get(COMPONENT) == "nvidia-driver"


def driver_settings(pod_spec):
    """The part of a driver pod that decides which kernel modules are loaded."""
    return [[container.get(key) for key in ("image", "env", "args")] for container in pod_spec["containers"]]
