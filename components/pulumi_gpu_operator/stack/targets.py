"""What a pod must ask for to run on each pool."""

from pulumi_gpu_operator.clouds.eks.efa import efa_resources
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.targets import PoolTarget
from pulumi_gpu_operator.gpu.predict.capacity import workload_targets


def pool_targets(config: Config) -> dict[str, PoolTarget]:
    """By pool name: what `workload_targets` gives, and for a pool with a fabric also `fabricResources`."""
    targets = workload_targets(config)
    for pool in config["pools"] or []:
        if "fabric" in pool:
            targets[pool["name"]]["fabricResources"] = _fabric_resources(pool)
    return targets


def _fabric_resources(pool: ResolvedPool) -> dict[str, int]:
    """What a pod that takes a whole node requests, beside its GPUs, to use the pool's fabric."""
    resource = pool["fabric"].get("resource")
    if resource is None:
        # On GKE a pod claims its NICs through Dynamic Resource Allocation.
        return {}
    return {resource: efa_resources(pool).get(resource, 1)}
