"""What creates a pool's nodes, and what their cloud adds to them."""

from pulumi_gpu_operator.core.tree import get

from .resolved import ResolvedPool
from .shapes import find_shape

CLOUDS = ("oke", "eks", "gke", "aks")

SPOT_TAINTS = {
    "oke": "oci.oraclecloud.com/oke-is-preemptible:NoSchedule",
    "aks": "kubernetes.azure.com/scalesetpriority=spot:NoSchedule",
}
GKE_ARM_TAINT = "kubernetes.io/arch=arm64:NoSchedule"


def cloud_of(pool: ResolvedPool) -> str | None:
    """The cloud whose own node pool holds the pool's nodes. A pool under Karpenter has none."""
    return next((cloud for cloud in CLOUDS if cloud in pool.get("cloud", {})), None)


def uses_karpenter(pool: ResolvedPool) -> bool:
    return "karpenter" in pool.get("cloud", {})


def is_arm(pool: ResolvedPool) -> bool:
    shape = find_shape(pool.get("shape", ""))
    return shape.arch == "arm64" if shape else pool.get("gpu", "").startswith(("GH", "GB"))


def cloud_taints(pool: ResolvedPool) -> list[str]:
    """The taints that the cloud itself puts on a pool's nodes, but for nvidia.com/gpu, which operands tolerate."""
    cloud, shape = cloud_of(pool), find_shape(pool.get("shape", ""))
    taints = []
    if cloud in SPOT_TAINTS and pool["cloud"].get("spot"):
        taints.append(SPOT_TAINTS[cloud])
    is_on_gke = cloud == "gke" or (shape is not None and shape.cloud == "gke")
    if is_on_gke and is_arm(pool):
        taints.append(GKE_ARM_TAINT)
    return taints


def starting_size(pool: ResolvedPool) -> int:
    """How many nodes the cloud is first asked for."""
    return int(pool.get("nodes", get(pool, "cloud.autoscaling.minNodes", 0)))


def smallest_size(pool: ResolvedPool) -> int:
    """The fewest nodes that a healthy pool has. Karpenter makes one only for a pod that waits."""
    if uses_karpenter(pool):
        return 0
    scaling = get(pool, "cloud.autoscaling")
    return int(scaling.get("minNodes", 0) if scaling else pool.get("nodes", 0))
