"""A user node pool of AKS."""

from typing import Any

from pulumi_gpu_operator.clouds.aks import arguments
from pulumi_gpu_operator.clouds.pool import CheckedPool

from .pool import GpuNodePool


class AksGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Azure Kubernetes Service."""

    type_token = "gpuop:index:AksGpuNodePool"
    cloud = "aks"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        options = self._options(chosen, "count")
        return module.containerservice.AgentPool(name, **arguments.agent_pool(chosen), opts=options)
