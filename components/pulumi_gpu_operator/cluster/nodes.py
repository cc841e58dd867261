"""A cluster's nodes, gathered into groups of alike ones as the pages arrive."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.fleet import labels as keys
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE, KEPT_LABELS, PASSING_TAINTS
from pulumi_gpu_operator.fleet.node_groups import NFD, Nodes
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.model.template import DEPLOY_LABEL

GPU_COUNT = "nvidia.com/gpu.count"
GPU_PRODUCT = "nvidia.com/gpu.product"
DRIVER_OWNER = "nvidia.com/gpu-operator.driver.owner"
UPGRADE_STATE = "nvidia.com/gpu-driver-upgrade-state"
SKIP_UPGRADE = "nvidia.com/gpu-driver-upgrade.skip"
_CARDS = tuple(f"{NFD}pci-{device}10de.present" for device in ("", "0300_", "0302_"))
# Left out are the labels that differ from node to node, such as GFD's timestamp.
_KEPT = re.compile(
    rf"{re.escape(NFD)}(system-os_release\.|kernel-version\.full|pci-.*10de\.present)"
    r"|nvidia\.com/(?!gfd\.timestamp|gpu\.clique|gpu\.machine)"
)
_ALWAYS = frozenset({keys.POOL, INSTANCE_TYPE, "kubernetes.io/os", *KEPT_LABELS})
_INFO = ("kubeletVersion", "containerRuntimeVersion", "osImage", "kernelVersion")


@dataclass(frozen=True, eq=False)
class NodeGroup:
    """Nodes that are the same in all that matters here."""

    labels: dict[str, str]
    taints: tuple[str, ...]
    """Without those that Kubernetes and autoscalers set for a while."""
    passing_taints: tuple[str, ...]
    capacity: dict[str, int]
    allocatable: dict[str, int]
    """Like `capacity`, only NVIDIA's resources."""
    info: dict[str, str]
    has_nfd_labels: bool
    up: bool
    """Ready, and neither joining nor leaving the cluster."""
    cordoned: bool
    names: list[str] = field(default_factory=list)

    @property
    def has_gpu(self) -> bool:
        """Whether the operator takes them for GPU nodes."""
        return any(self.labels.get(card) == "true" for card in _CARDS)

    @property
    def seems_to_have_gpu(self) -> bool:
        """Also by signs that do not need NFD."""
        shape = find_shape(self.labels.get(INSTANCE_TYPE, ""))
        tainted = any(NodeTaint.parse(taint).key == "nvidia.com/gpu" for taint in self.taints)
        signs = (shape and shape.vendor == "NVIDIA", tainted and not self.has_nfd_labels, *self.capacity.values())
        return self.has_gpu or self.labels.get(keys.GPU_PRESENT) == "true" or any(signs)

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
        return int(text) if (text := self.labels.get(key, "")).isdecimal() else 0

    def takes(self, operand: str) -> bool:
        """Whether they are up, with no label that keeps the operand off."""
        return self.up and self.labels.get(DEPLOY_LABEL + operand, "true") == "true"

    def matches(self, selector: Tree) -> bool:
        return selector.items() <= self.labels.items()


def group_nodes(nodes: Iterable[Tree], selected: Collection[str] = ()) -> list[NodeGroup]:
    """`selected` are more label keys to keep."""
    groups: dict[str, NodeGroup] = {}
    for node in nodes:
        group = _alone(node, selected)
        groups.setdefault(repr(group), group).names.append(node["metadata"]["name"])
    return list(groups.values())


def names_of(groups: Iterable[NodeGroup]) -> list[str]:
    return [name for group in groups for name in group.names]


def _alone(node: Tree, selected: Collection[str]) -> NodeGroup:
    labels = get(node, "metadata.labels", {})
    taints = [NodeTaint(t["key"], t.get("value", ""), t["effect"]) for t in get(node, "spec.taints", [])]
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in get(node, "status.conditions", []))
    return NodeGroup(
        labels={key: value for key, value in labels.items() if key in selected or key in _ALWAYS or _KEPT.match(key)},
        taints=tuple(sorted(str(taint) for taint in taints if taint.key not in PASSING_TAINTS)),
        passing_taints=tuple(sorted(str(taint) for taint in taints if taint.key in PASSING_TAINTS)),
        capacity=_gpus(get(node, "status.capacity", {})),
        allocatable=_gpus(get(node, "status.allocatable", {})),
        info=pick(get(node, "status.nodeInfo", {}), _INFO),
        has_nfd_labels=any(key.startswith(NFD) for key in labels),
        up=ready and not any(PASSING_TAINTS.get(taint.key) for taint in taints),
        cordoned=get(node, "spec.unschedulable", False),
    )


def _gpus(resources: Tree) -> dict[str, int]:
    # The API server writes 1000 as 1k.
    ours = ((name, amount) for name, amount in resources.items() if name.startswith("nvidia.com/"))
    return {name: int(quantity(amount)) for name, amount in ours}
