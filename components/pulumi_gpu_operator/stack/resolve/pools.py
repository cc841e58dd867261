"""What follows from the pools. Each setting is derived only where it is needed, since a change can restart pods."""

from typing import cast

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.clouds import cloud_taints
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.pools import covers_cluster
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.resolve.platform import node_labels
from pulumi_gpu_operator.gpu.resolve.pool_drivers import add_pool_drivers
from pulumi_gpu_operator.gpu.resolve.sharing import apply_sharing
from pulumi_gpu_operator.gpu.resolve.workloads import apply_workloads

from .fabric import apply_gpu_direct
from .placement import place_infrastructure, tolerate_pools


def apply_pools(config: Config) -> None:
    pools = config.values.get("pools", [])
    for pool in pools:
        _look_up(pool)
    if not config.derived:
        return
    place_infrastructure(config)
    if not pools:
        return
    for pool in pools:
        pool["taints"] = list(dict.fromkeys([*pool["taints"], *cloud_taints(pool)]))
        own = {} if pool.get("nodeSelector") else {labels.POOL: pool["name"]}
        pool["labels"] = {**own, **node_labels(config), **pool["labels"]}
    everywhere = covers_cluster(config)
    apply_workloads(config, everywhere)
    apply_sharing(config, everywhere)
    apply_gpu_direct(config)
    if config.origin == "model":
        add_pool_drivers(config, everywhere)
    tolerate_pools(config)


def _look_up(pool: ResolvedPool) -> None:
    """Fills in, in place, the facts that follow from the pool's own settings."""
    facts: Tree = {"nodes": len(pool.get("nodeNames", [])) or None}
    shape = find_shape(pool.get("shape", ""))
    if shape:
        facts |= {"gpu": shape.gpu, "gpusPerNode": shape.count}
    if "vgpuTypes" in pool:
        facts["workload"] = "vm-vgpu"
    elif "ccMode" in pool:
        facts["workload"] = "confidential"
    pool.update(cast(ResolvedPool, {"labels": {}, "taints": [], **without_empty(facts), **pool}))
    if gpu := find_gpu(pool.get("gpu", "")):
        # A shape says more than a family's name, such as A100.
        shape_is_more_exact = shape and shape.gpu.startswith(f"{gpu.name}-") and gpu.mig_unlisted
        pool["gpu"] = facts["gpu"] if shape_is_more_exact else gpu.name
