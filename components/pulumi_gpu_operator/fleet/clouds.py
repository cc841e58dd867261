"""Which cloud creates a pool's nodes, and what that cloud adds to them."""

from pulumi_gpu_operator.core.tree import get

from .resolved import ResolvedPool

CLOUDS = ("oke", "eks", "gke", "aks")


_SPOT_TAINTS = {
    "oke": "oci.oraclecloud.com/oke-is-preemptible:NoSchedule",
    "aks": "kubernetes.azure.com/scalesetpriority=spot:NoSchedule",
}


def cloud_of(pool: ResolvedPool) -> str | None:
    """The cloud that creates a pool's nodes, if any does."""
    return next((cloud for cloud in CLOUDS if cloud in pool.get("cloud", {})), None)


def cloud_taints(pool: ResolvedPool) -> list[str]:
    """The taints that the cloud itself puts on a pool's nodes, which operands must tolerate too."""
    taint = _SPOT_TAINTS.get(cloud_of(pool) or "")
    return [taint] if taint and pool["cloud"].get("spot") else []


def starting_size(pool: ResolvedPool) -> int:
    """How many nodes the cloud is first asked for."""
    return int(pool.get("nodes", get(pool, "cloud.autoscaling.minNodes", 0)))
