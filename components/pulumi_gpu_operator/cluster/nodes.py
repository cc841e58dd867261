"""A cluster's nodes, grouped by what they have in common so that thousands of them take little memory."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels as keys
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE, KEPT_LABELS, PASSING_TAINTS
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL
from pulumi_gpu_operator.fleet.node_groups import NFD, Nodes
from pulumi_gpu_operator.fleet.shapes import find_shape

GPU_COUNT = "nvidia.com/gpu.count"
GPU_PRODUCT = "nvidia.com/gpu.product"
DRIVER_OWNER = "nvidia.com/gpu-operator.driver.owner"
UPGRADE_STATE = "nvidia.com/gpu-driver-upgrade-state"
SKIP_UPGRADE = "nvidia.com/gpu-driver-upgrade.skip"
ROLLOUT_PHASE = "gpuop/rollout"
ROLLOUT_HOLD = "gpuop/rollout-hold"
ROLLOUT_LAYOUT = "gpuop/rollout-layout"
_GPU_CARD_LABELS = tuple(f"{NFD}pci-{device}10de.present" for device in ("", "0300_", "0302_"))
# Left out are the labels that differ from node to node, such as GFD's timestamp.
_KEPT_PATTERN = re.compile(
    rf"{re.escape(NFD)}(system-os_release\.|kernel-version\.full|pci-.*10de\.present)"
    r"|nvidia\.com/(?!gfd\.timestamp|gpu\.clique|gpu\.machine)"
)
_KEPT_KEYS = frozenset(
    {keys.POOL, ROLLOUT_PHASE, ROLLOUT_HOLD, ROLLOUT_LAYOUT, INSTANCE_TYPE, "kubernetes.io/os", *KEPT_LABELS}
)


class NodeInfo(NamedTuple):
    """From a node's `status.nodeInfo`."""

    kubelet_version: str | None
    container_runtime: str | None
    """With its version, as in `containerd://2.1.4`."""
    os_image: str | None
    kernel: str | None


@dataclass(frozen=True, eq=False)
class NodeGroup:
    """Live nodes that differ only in their names, and in labels that nothing here reads."""

    labels: dict[str, str]
    taints: tuple[str, ...]
    """The lasting ones, as `key=value:Effect`."""
    passing_taints: tuple[str, ...]
    """Those that Kubernetes and autoscalers set for a while."""
    capacity: dict[str, int]
    allocatable: dict[str, int]
    """This and `capacity` hold only NVIDIA's resources."""
    info: NodeInfo
    has_nfd_labels: bool
    in_service: bool
    """Ready, and neither joining nor leaving the cluster."""
    cordoned: bool
    names: list[str] = field(default_factory=list)

    @property
    def has_gpu(self) -> bool:
        """Whether the operator takes them for GPU nodes."""
        return any(self.labels.get(card) == "true" for card in _GPU_CARD_LABELS)

    @property
    def seems_to_have_gpu(self) -> bool:
        """Whether anything points to a GPU, including the signs that are there before NFD has run."""
        if self.has_gpu or self.labels.get(keys.GPU_PRESENT) == "true" or any(self.capacity.values()):
            return True
        shape = find_shape(self.labels.get(INSTANCE_TYPE, ""))
        if shape and shape.vendor == "NVIDIA":
            return True
        has_gpu_taint = any(NodeTaint.parse(taint).key == "nvidia.com/gpu" for taint in self.taints)
        return has_gpu_taint and not self.has_nfd_labels

    @property
    def os(self) -> str | None:
        return Nodes(labels=self.labels).os

    @property
    def upgrade_state(self) -> str:
        return self.labels.get(UPGRADE_STATE, "")

    @property
    def is_mid_upgrade(self) -> bool:
        return self.upgrade_state not in ("", "upgrade-done", "upgrade-required")

    @property
    def skips_upgrade(self) -> bool:
        """The operator ignores the skip label on a node whose upgrade has begun."""
        return self.labels.get(SKIP_UPGRADE) == "true" and not self.is_mid_upgrade

    def number(self, key: str) -> int:
        """A label's value, or 0 where it is not a number."""
        text = self.labels.get(key, "")
        return int(text) if text.isdecimal() else 0

    def can_run(self, operand: str) -> bool:
        """Whether the nodes are in service, with no label that keeps the operand off."""
        return self.in_service and self.labels.get(DEPLOY_LABEL + operand, "true") == "true"

    def matches(self, selector: Mapping[str, str]) -> bool:
        return selector.items() <= self.labels.items()


def group_nodes(nodes: Iterable[Tree], extra_labels: Collection[str] = ()) -> list[NodeGroup]:
    """Keeps the labels that the operator reads, and those whose keys are in `extra_labels`."""
    groups: dict[str, NodeGroup] = {}
    for node in nodes:
        group = _empty_group_like(node, extra_labels)
        groups.setdefault(repr(group), group).names.append(node["metadata"]["name"])
    return list(groups.values())


def names_of(groups: Iterable[NodeGroup]) -> list[str]:
    return [name for group in groups for name in group.names]


def taints_of(node: Tree) -> list[NodeTaint]:
    return [NodeTaint(t["key"], t.get("value", ""), t["effect"]) for t in get(node, "spec.taints", [])]


def is_in_service(node: Tree) -> bool:
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in get(node, "status.conditions", []))
    return ready and not any(PASSING_TAINTS.get(taint.key) for taint in taints_of(node))


def _empty_group_like(node: Tree, extra_labels: Collection[str]) -> NodeGroup:
    labels = get(node, "metadata.labels", {})
    taints = taints_of(node)
    kept = [key for key in labels if key in extra_labels or key in _KEPT_KEYS or _KEPT_PATTERN.match(key)]
    info = get(node, "status.nodeInfo", {})
    return NodeGroup(
        labels={key: labels[key] for key in kept},
        taints=tuple(sorted(str(taint) for taint in taints if taint.key not in PASSING_TAINTS)),
        passing_taints=tuple(sorted(str(taint) for taint in taints if taint.key in PASSING_TAINTS)),
        capacity=nvidia_resources(get(node, "status.capacity", {})),
        allocatable=nvidia_resources(get(node, "status.allocatable", {})),
        info=NodeInfo(*map(info.get, ("kubeletVersion", "containerRuntimeVersion", "osImage", "kernelVersion"))),
        has_nfd_labels=any(key.startswith(NFD) for key in labels),
        in_service=is_in_service(node),
        cordoned=get(node, "spec.unschedulable", False),
    )


def nvidia_resources(resources: Tree) -> dict[str, int]:
    # The API server writes 1000 as 1k.
    return {name: int(quantity(amount)) for name, amount in resources.items() if name.startswith("nvidia.com/")}
