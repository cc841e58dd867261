"""The declared pools against the live nodes."""

import re
from collections.abc import Iterator

from pulumi_gpu_operator.cluster.nodes import GPU_COUNT, GPU_PRODUCT, NodeGroup
from pulumi_gpu_operator.cluster.report import FIVE_MINUTES, Cause
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.clouds import smallest_size
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.capacity import Capacity, capacities

_UNHEALTHY = "The device plugin's log on the node says why, and `dmesg` shows the GPUs' errors (Xid)."
_MIG_PROFILE = re.compile(r"(\d+c\.)?\d+g\.\d+gb")


def pool_of(config: Config, group: NodeGroup) -> ResolvedPool | None:
    pools: list[ResolvedPool] = config["pools"] or []
    if covers_cluster(config):
        return pools[0] if group.has_gpu else None
    return next((pool for pool in pools if group.matches(selector_of(pool))), None)


def size_causes(config: Config, groups: list[NodeGroup]) -> Iterator[Cause]:
    found: dict[str | None, int] = {}
    for group in groups:
        if group.in_service and group.has_gpu:
            name = get(pool_of(config, group), "name")
            found[name] = found.get(name, 0) + len(group.names)
    for index, pool in enumerate(config["pools"] or []):
        least = smallest_size(pool)
        count = found.get(pool["name"], 0)
        if count >= least:
            continue
        selector = ",".join(f"{key}={value}" for key, value in selector_of(pool).items())
        how = "" if covers_cluster(config) else f" Its nodes are those labelled {selector}."
        message = f"Pool `{pool['name']}` has {count} of its {least} GPU nodes.{how}"
        fix = (
            "For a pool that scales to zero, set `nodes` to 0 or leave it out."
            " Where this stack makes the nodes, they must not depend on the operator."
        )
        # GPU nodes in no pool may be this pool's, since they need its label only where a setting depends on it.
        needs_labels = pool["labels"].keys() - {labels.POOL} or config["nvidiaDrivers"]
        may_be_unlabelled = None in found and not needs_labels
        yield Cause("pool-short", message, fix, at=("pools", index), blocks=count == 0 and not may_be_unlabelled)


def capacity_causes(config: Config, groups: list[NodeGroup]) -> Iterator[Cause]:
    """Compares what nodes advertise with the plan. It is meant for nodes whose operands all run."""
    planned = capacities(config)
    for group in groups:
        pool = pool_of(config, group)
        if pool and planned[pool["name"]].resources:
            yield from _against_plan(config, group, pool, planned[pool["name"]])
        elif config.deploys("devicePlugin") and group.number(GPU_COUNT) and not any(group.allocatable.values()):
            message = "GPU nodes advertise no GPU."
            yield Cause("gpus-missing", message, _UNHEALTHY, group.names, give_up_after=FIVE_MINUTES)
        elif (lost := sum(group.capacity.values()) - sum(group.allocatable.values())) > 0:
            message = f"{lost} of each node's {sum(group.capacity.values())} GPUs cannot be allocated."
            yield Cause("gpus-missing", message, _UNHEALTHY, group.names, blocks=False)


def _against_plan(config: Config, group: NodeGroup, pool: ResolvedPool, plan: Capacity) -> Iterator[Cause]:
    """The MIG manager's `success` stays from the last change until it has looked, so only the resources tell."""
    subject, names = f"Nodes of pool `{pool['name']}`", group.names
    profiles = _planned_profiles(config, pool)
    is_exact = _must_match_exactly(config, group, pool, has_mig=bool(profiles))
    leftovers = dict.fromkeys(group.allocatable, 0) if is_exact else {}
    for resource, planned in (leftovers | plan.resources).items():
        found, is_minimum = group.allocatable.get(resource, 0), plan.per_gpu and planned > 0
        wording = f"at least {planned}" if is_minimum else planned
        message = f"{subject} advertise {found} {resource}, and the plan says {wording}."
        if found < planned:
            yield Cause(
                "gpus-missing", message, f"Compare with `gpuop plan`. {_UNHEALTHY}", names, give_up_after=FIVE_MINUTES
            )
        elif found > planned and not is_minimum and is_exact:
            yield _not_applied(message, names)
        elif found > planned and not is_minimum:
            yield Cause("gpus-unplanned", message, "Check the pool's `gpusPerNode` and `sharing`.", names, blocks=False)
    # Under the single strategy, two layouts can have the same count. GFD then names the profile in the product.
    shown = _MIG_PROFILE.search(group.labels.get(GPU_PRODUCT, ""))
    if is_exact and shown and not any(profile.startswith(shown[0]) for profile in profiles):
        yield _not_applied(f"{subject} have MIG instances of {shown[0]}, and the plan has none.", names)
    if profiles and plan.per_gpu:
        message = f"{subject} may still have an earlier MIG layout with more instances."
        fix = "Declare the pool's `gpusPerNode`, so that the exact count can be checked."
        yield Cause("layout-unverified", message, fix, names, blocks=False)


def _not_applied(message: str, nodes: list[str]) -> Cause:
    fix = "If that lasts, check the pool's `gpusPerNode`, and the logs of the MIG manager and the device plugin there."
    return Cause("sharing-not-applied", message, fix, nodes, give_up_after=FIVE_MINUTES)


def _planned_profiles(config: Config, pool: ResolvedPool) -> set[str]:
    if node_setup.workload(config, pool) != "container":
        return set()
    return {profile for instances in node_setup.mig_layout(config, pool) for profile in instances or {}}


def _must_match_exactly(config: Config, group: NodeGroup, pool: ResolvedPool, *, has_mig: bool) -> bool:
    """Whether a surplus may be what is left of earlier sharing, and not just more GPUs than the pool declares."""
    for key, default in ((labels.MIG_CONFIG, "all-disabled"), (labels.PLUGIN_CONFIG, None)):
        if group.labels.get(key, default) != (node_setup.label(pool, key) or default):
            # Someone has chosen other sharing for these nodes.
            return False
    if has_mig:
        return True
    shows_mig = "-MIG-" in group.labels.get(GPU_PRODUCT, "") or any(
        count and name.startswith("nvidia.com/mig-") for name, count in group.allocatable.items()
    )
    if shows_mig:
        # Without a MIG manager, the layout is someone else's.
        return f"{labels.MIG_CONFIG}.state" in group.labels and config.deploys("migManager")
    return config.deploys("devicePlugin") and group.number(GPU_COUNT) == pool.get("gpusPerNode")
