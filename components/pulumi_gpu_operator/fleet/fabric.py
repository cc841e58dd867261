"""Which pools have a fabric of NVIDIA's NICs."""

from pulumi_gpu_operator.core.tree import Tree, get

from .clouds import cloud_of
from .resolved import ResolvedPool

NIC_PRESENT = "feature.node.kubernetes.io/pci-15b3.present"
FABRIC_LABEL = {"gpuop/fabric": "true"}
NIC_DRIVER_LABEL = {"gpuop/nic-driver": "true"}


def nvidia_fabric_pools(values: Tree) -> list[ResolvedPool]:
    """The pools that the Network Operator serves. GKE attaches its RDMA networks itself."""
    if str(values.get("platform")).startswith("gke"):
        return []
    pools: list[ResolvedPool] = values.get("pools", [])
    return [pool for pool in pools if get(pool, "fabric.type") in ("infiniband", "roce") and cloud_of(pool) != "gke"]
