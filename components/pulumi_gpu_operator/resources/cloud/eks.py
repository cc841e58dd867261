"""A managed node group of EKS."""

from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.eks import arguments
from pulumi_gpu_operator.clouds.pool import CheckedPool

from .pool import GpuNodePool


class EksGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Amazon's Elastic Kubernetes Service."""

    type_token = "gpuop:index:EksGpuNodePool"
    cloud = "eks"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        child = pulumi.ResourceOptions(parent=self)
        template = module.ec2.LaunchTemplate(name, **arguments.launch_template(chosen), opts=child)
        return module.eks.NodeGroup(
            name,
            **arguments.node_group(chosen),
            launch_template={"id": template.id, "version": template.latest_version.apply(str)},
            opts=self._options(chosen, "scalingConfig.desiredSize"),
        )
