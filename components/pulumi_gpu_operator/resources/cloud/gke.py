"""A node pool of GKE."""

from typing import Any

from pulumi_gpu_operator.clouds.gke import arguments
from pulumi_gpu_operator.clouds.pool import CheckedPool

from .pool import GpuNodePool


class GkeGpuNodePool(GpuNodePool):
    """GPU nodes in a Standard cluster of Google Kubernetes Engine."""

    type_token = "gpuop:index:GkeGpuNodePool"
    cloud = "gke"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        # A change of the initial count would replace the pool.
        options = self._options(chosen, "nodeCount", "initialNodeCount")
        return module.container.NodePool(name, **arguments.node_pool(chosen), opts=options)
