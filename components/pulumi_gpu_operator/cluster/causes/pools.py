"""The declared pools against the live nodes."""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.nodes import GPU_COUNT, NodeGroup
from pulumi_gpu_operator.cluster.report import LONG, Cause
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.gpu.predict.capacity import Capacity, capacities

_UNHEALTHY = "The device plugin's log on the node says why, and `dmesg` shows the GPUs' errors (Xid)."


def pool_of(config: Config, group: NodeGroup) -> Tree | None:
    pools: list[Tree] = config["pools"] or []
    if covers_cluster(config):
        return pools[0] if group.has_gpu else None
    return next((pool for pool in pools if group.matches(selector_of(pool))), None)


def sizes(config: Config, groups: list[NodeGroup]) -> Iterator[Cause]:
    found: dict[str | None, int] = {}
    for group in groups:
        if group.up and group.has_gpu:
            name = get(pool_of(config, group), "name")
            found[name] = found.get(name, 0) + len(group.names)
    for index, pool in enumerate(config["pools"] or []):
        scaling = get(pool, "cloud.autoscaling")
        least = scaling.get("minNodes", 0) if scaling else pool.get("nodes", 0)
        if (count := found.get(pool["name"], 0)) >= least:
            continue
        selector = ",".join(map("=".join, selector_of(pool).items()))
        how = "" if covers_cluster(config) else f" Its nodes are those labelled {selector}."
        message = f"Pool `{pool['name']}` has {count} of its {least} GPU nodes.{how}"
        fix = (
            "For a pool that scales to zero, set `nodes` to 0 or leave it out."
            " Where this stack makes the nodes, they must not depend on the operator."
        )
        # Nodes need the pool's label only where a setting depends on it.
        unlabelled = None in found and pool["labels"].keys() <= {labels.POOL} and not config["nvidiaDrivers"]
        yield Cause("pool-short", message, fix, at=("pools", index), blocks=not count and not unlabelled)


def advertised(config: Config, groups: list[NodeGroup]) -> Iterator[Cause]:
    """For nodes whose operands all run."""
    planned = capacities(config)
    for group in groups:
        pool = pool_of(config, group)
        if pool and planned[pool["name"]].resources:
            yield from _against_plan(group, pool["name"], planned[pool["name"]])
        elif config.deploys("devicePlugin") and group.number(GPU_COUNT) and not any(group.allocatable.values()):
            message = "GPU nodes advertise no GPU."
            yield Cause("gpus-missing", message, _UNHEALTHY, group.names, patience=LONG)
        elif (lost := sum(group.capacity.values()) - sum(group.allocatable.values())) > 0:
            message = f"{lost} of each node's {sum(group.capacity.values())} GPUs cannot be allocated."
            yield Cause("gpus-missing", message, _UNHEALTHY, group.names, blocks=False)


def _against_plan(group: NodeGroup, pool: str, plan: Capacity) -> Iterator[Cause]:
    for resource, planned in plan.resources.items():
        found, names = group.allocatable.get(resource, 0), group.names
        wording = f"at least {planned}" if plan.per_gpu else planned
        message = f"Nodes of pool `{pool}` advertise {found} {resource}, and the plan says {wording}."
        if found < planned:
            yield Cause("gpus-missing", message, f"Compare with `gpuop plan`. {_UNHEALTHY}", names, patience=LONG)
        elif found > planned and not plan.per_gpu:
            yield Cause("gpus-unplanned", message, "Check the pool's `gpusPerNode` and `sharing`.", names, blocks=False)
