"""What the operator makes of the labels of a group of nodes."""

import re
from collections.abc import Sequence
from typing import cast

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL
from pulumi_gpu_operator.fleet.node_groups import KERNEL, NFD, OS_ID, OS_VERSION, Nodes
from pulumi_gpu_operator.fleet.pools import labels_of, largest_size
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.resolve.workloads import node_workload

MIG_CAPABLE = "nvidia.com/mig.capable"

# Source: gpuStateLabels in controllers/state_manager.go.
_DEPLOYED_FOR = {
    "container": (
        "driver",
        "container-toolkit",
        "device-plugin",
        "gpu-feature-discovery",
        "dcgm",
        "dcgm-exporter",
        "node-status-exporter",
        "operator-validator",
    ),
    "vm-passthrough": ("sandbox-validator", "vfio-manager", "kata-manager", "cc-manager", "sandbox-device-plugin"),
    "vm-vgpu": ("sandbox-validator", "vgpu-manager", "vgpu-device-manager", "cc-manager", "sandbox-device-plugin"),
}
_DEPLOYED_FOR_CLAIMS = ("driver", "dra-driver", "dra-validator", "dcgm-dra", "dcgm-exporter-dra")
WORKLOADS = tuple(_DEPLOYED_FOR)


def declared_nodes(config: Config) -> list[Nodes]:
    """One group for each pool, or with no pools one of which nothing is known."""
    runtime, pools = declared_runtime(config), config.values.get("pools")
    if not isinstance(pools, list):
        pools = []
    groups = [pool_nodes(config, cast(ResolvedPool, pool), runtime) for pool in pools if isinstance(pool, dict)]
    return groups or [Nodes(runtime=runtime)]


def declared_runtime(config: Config) -> str | None:
    runtime = get(config.values, "cluster.containerRuntime")
    return runtime.partition("://")[0] if isinstance(runtime, str) else None


def pool_nodes(config: Config, pool: ResolvedPool, runtime: str | None = None) -> Nodes:
    """A fact that is not known yet is left out."""
    text = {key: value for key, value in pool.items() if isinstance(value, str)}
    facts: Tree = {KERNEL: text.get("kernel")}
    if match := re.fullmatch(r"([a-z][-a-z]*?)(v?\d.*)?", text.get("os", "")):
        facts |= {OS_ID: match[1], OS_VERSION: match[2]}
    if gpu := find_gpu(text.get("gpu", "")):
        facts[MIG_CAPABLE] = "false" if gpu.lacks_mig else "true"
    # Where the library labels the nodes, the labels tell. Elsewhere the pool says how they were labelled.
    if "workload" in text and not config.derived:
        facts[labels.WORKLOAD] = node_workload(pool)
    own = labels_of(cast(ResolvedPool, {key: value for key, value in pool.items() if isinstance(value, dict)}))
    size = largest_size(pool)
    return Nodes(
        text.get("name", ""), {**without_empty(facts), **own}, size if isinstance(size, int) else None, runtime
    )


class NodeIndex:
    """Finds the groups that a selector picks, without going through all of them for each selector."""

    def __init__(self, groups: Sequence[Nodes]) -> None:
        self._groups = groups
        # By label, then by value. Under None are the groups whose value is not known yet.
        self._by_label: dict[str, dict[str | None, list[int]]] = {}
        for index, group in enumerate(groups):
            for key in group.labels:
                self._by_label.setdefault(key, {}).setdefault(group.label(key), []).append(index)

    def select(self, selector: Tree) -> dict[int, bool]:
        """The places of the groups that it picks, or may pick. The value is True where it surely does."""
        picked = {}
        for index in self._candidates(selector):
            verdicts = [self._has(self._groups[index], key, wanted) for key, wanted in selector.items()]
            if False not in verdicts:
                picked[index] = None not in verdicts
        return picked

    def _candidates(self, selector: Tree) -> Sequence[int]:
        for key, wanted in selector.items():
            if self._is_declared(key) and isinstance(wanted, str):
                by_value = self._by_label[key]
                return sorted(by_value.get(wanted, []) + by_value.get(None, []))
        return range(len(self._groups))

    def _is_declared(self, key: str) -> bool:
        """Where one pool declares a label, the others are taken not to have it. Every GPU node has some, though."""
        return key in self._by_label and not key.startswith(NFD) and key != labels.GPU_PRESENT

    def _has(self, group: Nodes, key: str, wanted: object) -> bool | None:
        value = group.labels.get(key, "true" if key == labels.GPU_PRESENT else None)
        if value is None:
            return False if group.complete or self._is_declared(key) else None
        if isinstance(value, str) and isinstance(wanted, str):
            return value == wanted
        return None


def deploys_on(config: Config, group: Nodes, operand: str) -> bool:
    """Whether the operator gives these nodes the label nvidia.com/gpu.deploy.<operand>."""
    if "false" in (group.label(f"{DEPLOY_LABEL}operands"), group.label(DEPLOY_LABEL + operand)):
        return False
    if config["policyKind"] == "GPUCluster":
        return operand in _DEPLOYED_FOR_CLAIMS
    workload = workload_for(config, group.label(labels.WORKLOAD))
    if operand == "mig-manager":
        return workload == "container" and _may_have_mig(group)
    runs_kata = workload == "vm-passthrough" and config["sandboxWorkloads.mode"] == "kata"
    if runs_kata and operand.endswith("sandbox-device-plugin"):
        return operand == "kata-sandbox-device-plugin"
    return operand in _DEPLOYED_FOR[workload]


def workload_for(config: Config, label: str | None) -> str:
    """One of WORKLOADS, for a node with that value of the label nvidia.com/gpu.workload.config."""
    if config["policyKind"] == "GPUCluster" or not config["sandboxWorkloads.enabled"]:
        return "container"
    if label in WORKLOADS:
        return str(label)
    return str(config["sandboxWorkloads.defaultWorkload"] or "container")


def _may_have_mig(group: Nodes) -> bool:
    if group.label("nvidia.com/vgpu.host-driver-version"):
        return False
    if (capable := group.label(MIG_CAPABLE)) is not None:
        return capable == "true"
    product = (group.label("nvidia.com/gpu.product") or "").lower()
    return not group.complete or any(model in product for model in ("h100", "a100", "a30"))
