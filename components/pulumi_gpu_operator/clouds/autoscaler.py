"""What an autoscaler must be told of a pool that has no node to look at."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict.capacity import capacity
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE


def corrected_capacity(config: Config, pool: ResolvedPool) -> dict[str, int]:
    """What a node advertises, where that is not its physical GPUs, which an autoscaler assumes. Otherwise empty."""
    planned = capacity(config, pool)
    if planned.unknown or planned.per_gpu or planned.resources == {GPU_RESOURCE: pool["gpusPerNode"]}:
        return {}
    # Without the zero, a pod that asks for a whole GPU would start a node that cannot run it.
    return {GPU_RESOURCE: 0, **planned.resources}


def advertises_plain_gpus(config: Config, pool: ResolvedPool) -> bool:
    """Whether the nodes are known to advertise nvidia.com/gpu."""
    planned = capacity(config, pool)
    if planned.unknown:
        uses_claims = config["policyKind"] == "GPUCluster"
        return not uses_claims and "sharing" not in pool and pool.get("workload", "container") == "container"
    return GPU_RESOURCE in planned.resources
