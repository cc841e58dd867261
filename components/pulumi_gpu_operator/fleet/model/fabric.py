"""The network between a pool's nodes."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Syntax

_RESOURCE = Syntax(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?", "a resource such as rdma/ib")


class Fabric(Model):
    """How the pool's GPUs reach those of other nodes. Everything that this needs follows from it."""

    type: Literal["infiniband", "roce", "efa"]
    """InfiniBand or RDMA over Converged Ethernet, both on NVIDIA's NICs, or AWS's Elastic Fabric Adapter."""
    nic_driver: Literal["operator", "host"] | None = None
    """Whether the Network Operator loads NVIDIA's NIC driver. The default is `host` on OKE and Talos."""
    gpu_direct: Literal["dma-buf", "peermem"] | None = None
    """How NICs reach GPU memory. The default is DMA-BUF, unless the GPU, kernel or kernel modules are too old."""
    resource: Annotated[str, _RESOURCE] | None = None
    """The resource that pods request. The default is rdma/ib or rdma/roce, or else one that you configured."""
