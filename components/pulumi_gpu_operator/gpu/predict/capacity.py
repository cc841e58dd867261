"""The resources that each pool's nodes will advertise, and what a workload needs to run there."""

from collections import Counter
from dataclasses import dataclass, field
from typing import cast

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, covers_cluster, selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.targets import PoolTarget, PoolToleration
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE, mig_resource

from . import node_setup

_KATA_RESOURCE = "nvidia.com/pgpu"


@dataclass(frozen=True)
class Capacity:
    resources: dict[str, int] = field(default_factory=dict)
    """What one node advertises."""
    per_gpu: bool = False
    """The pool does not say how many GPUs a node has, so the numbers are for one."""
    unknown: str = ""
    """Why the resources cannot be told. There are then none."""


def capacities(config: Config) -> dict[str, Capacity]:
    """By pool name."""
    return {pool["name"]: capacity(config, pool) for pool in config["pools"] or []}


def capacity(config: Config, pool: ResolvedPool) -> Capacity:
    try:
        return _capacity(config, pool)
    except NotKnown as missing:
        return Capacity(unknown=f"{missing.what} is not known")


def advertised(config: Config) -> set[str]:
    """The names of the resources that some pool advertises. Raises NotKnown unless that is known of every pool."""
    names: set[str] = set()
    for pool in config.fact("pools"):
        found = capacity(config, pool)
        if found.unknown:
            raise NotKnown(f"what pool `{pool['name']}` advertises")
        names.update(found.resources)
    return names


def workload_targets(config: Config) -> dict[str, PoolTarget]:
    """By pool name, what puts a pod on the pool's GPUs."""
    targets: dict[str, PoolTarget] = {}
    # Kubernetes adds this toleration only to pods that ask for exactly nvidia.com/gpu, and not for MIG or a share.
    platform = PLATFORMS.get(config["platform"] or "")
    for_platform = [GPU_TOLERATION] if platform and platform.taints_gpu_nodes else []
    for pool in config["pools"] or []:
        names = list(capacity(config, pool).resources)
        if not names and pool.get("workload", "container") == "container" and config["policyKind"] != "GPUCluster":
            names = [GPU_RESOURCE]
        targets[pool["name"]] = {
            "nodeSelector": {labels.GPU_PRESENT: "true"} if covers_cluster(config) else dict(selector_of(pool)),
            "tolerations": cast(list[PoolToleration], tolerating(map(dict, for_platform), pool["taints"])),
            "resourceName": names[0] if names else None,
            "resourceNames": names,
        }
    return targets


def _capacity(config: Config, pool: ResolvedPool) -> Capacity:
    count = known(pool.get("gpusPerNode"))
    if config["policyKind"] == "GPUCluster":
        return Capacity(unknown="GPUs are offered through ResourceClaims")
    if node_setup.workload(config, pool) != "container":
        if not config.deploys("kataSandboxDevicePlugin"):
            return Capacity(unknown="the sandbox device plugin names resources after the devices that it finds")
        return Capacity({_KATA_RESOURCE: count or 1}, per_gpu=not count)
    if not config.deploys("devicePlugin"):
        return Capacity(unknown="the operator's device plugin is off")
    file = node_setup.plugin_file(config, pool)
    strategy = node_setup.mig_strategy(config, file)
    devices: Counter[str] = Counter()
    for instances in node_setup.mig_layout(config, pool):
        if instances is None or strategy == "none":
            devices[GPU_RESOURCE] += 1
        else:
            for profile, number in instances.items():
                devices[mig_resource(profile) if strategy == "mixed" else GPU_RESOURCE] += number
    replicas = node_setup.replicas(file)
    _, sharing = node_setup.replication(file)
    suffix = ".shared" if get(sharing, "renameByDefault") is True else ""
    resources = {}
    for name, number in sorted(devices.items()):
        if name in replicas:
            resources[name + suffix] = number * replicas[name]
        else:
            resources[name] = number
    return Capacity(resources, per_gpu=not count)
