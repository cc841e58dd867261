"""The network between a pool's nodes."""

from typing import Literal

from pulumi_gpu_operator.core.model.base import Model


class Fabric(Model):
    """How the pool's GPUs reach those of other nodes. Everything that this needs follows from it."""

    type: Literal["infiniband", "roce", "efa"]
    """InfiniBand or RDMA over Converged Ethernet, both on NVIDIA's NICs, or AWS's Elastic Fabric Adapter."""
