"""What the operator makes of the labels of a group of nodes."""

import re
from collections.abc import Sequence

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, filled, get
from pulumi_gpu_operator.fleet import labels as keys
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.node_groups import KERNEL, NFD, OS_ID, OS_VERSION, Nodes
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.gpu.model.template import DEPLOY_LABEL

MIG_CAPABLE = "nvidia.com/mig.capable"

# Source: gpuStateLabels in controllers/state_manager.go.
_DEPLOYED_FOR = {
    "container": "driver container-toolkit device-plugin gpu-feature-discovery dcgm dcgm-exporter"
    " node-status-exporter operator-validator",
    "vm-passthrough": "sandbox-validator vfio-manager kata-manager cc-manager sandbox-device-plugin",
    "vm-vgpu": "sandbox-validator vgpu-manager vgpu-device-manager cc-manager sandbox-device-plugin",
    "claims": "driver dra-driver dra-validator dcgm-dra dcgm-exporter-dra",
}


def declared_nodes(config: Config) -> list[Nodes]:
    """One group for each pool, or with no pools one of which nothing is known."""
    runtime, pools = declared_runtime(config), config.values.get("pools")
    groups = [pool_nodes(pool, runtime) for pool in pools if isinstance(pool, dict)] if isinstance(pools, list) else []
    return groups or [Nodes(runtime=runtime)]


def declared_runtime(config: Config) -> str | None:
    runtime = get(config.values, "cluster.containerRuntime")
    return runtime.partition("://")[0] if isinstance(runtime, str) else None


def pool_nodes(pool: Tree, runtime: str | None) -> Nodes:
    text = {key: value for key, value in pool.items() if isinstance(value, str)}
    facts: Tree = {KERNEL: text.get("kernel")}
    if match := re.fullmatch(r"([a-z][-a-z]*?)(v?\d.*)?", text.get("os", "")):
        facts |= {OS_ID: match[1], OS_VERSION: match[2]}
    if gpu := find_gpu(text.get("gpu", "")):
        facts[MIG_CAPABLE] = "false" if gpu.lacks_mig else "true"
    own = labels_of({key: value for key, value in pool.items() if isinstance(value, dict)})
    count = pool.get("nodes")
    return Nodes(text.get("name", ""), {**filled(facts), **own}, count if isinstance(count, int) else None, runtime)


def selected(selector: Tree, groups: Sequence[Nodes]) -> list[bool | None]:
    """For each group, whether a selector picks it, or None where its declared labels do not tell."""
    # Where one pool declares a label, the others are taken not to have it. Every node has NFD's.
    declared = {key for key in selector if not key.startswith(NFD) and any(key in group.labels for group in groups)}

    def has(group: Nodes, key: str, wanted: object) -> bool | None:
        if (value := group.labels.get(key, "true" if key == keys.GPU_PRESENT else None)) is None:
            return False if group.complete or key in declared else None
        return value == wanted if isinstance(value, str) and isinstance(wanted, str) else None

    verdicts = ({has(group, key, wanted) for key, wanted in selector.items()} for group in groups)
    return [False if False in found else None if None in found else True for found in verdicts]


def deploys_on(config: Config, group: Nodes, label: str) -> bool:
    """Whether the operator gives these nodes the label that schedules an operand."""
    if "false" in (group.label(f"{DEPLOY_LABEL}operands"), group.label(DEPLOY_LABEL + label)):
        return False
    workload = _workload(config, group)
    if label == "mig-manager":
        return workload == "container" and _may_have_mig(group)
    wanted = _DEPLOYED_FOR[workload]
    if workload == "vm-passthrough" and get(config.values, "sandboxWorkloads.mode") == "kata":
        wanted = wanted.replace("sandbox-device-plugin", "kata-sandbox-device-plugin")
    return label in wanted.split()


def _workload(config: Config, group: Nodes) -> str:
    if config.values["policyKind"] == "GPUCluster":
        return "claims"
    if not get(config.values, "sandboxWorkloads.enabled"):
        return "container"
    chosen = group.label(keys.WORKLOAD)
    return str(
        chosen if chosen in _DEPLOYED_FOR else get(config.values, "sandboxWorkloads.defaultWorkload", "container")
    )


def _may_have_mig(group: Nodes) -> bool:
    if group.label("nvidia.com/vgpu.host-driver-version"):
        return False
    if (capable := group.label(MIG_CAPABLE)) is not None:
        return capable == "true"
    return not group.complete or bool(re.search("h100|a100|a30", (group.label("nvidia.com/gpu.product") or "").lower()))
