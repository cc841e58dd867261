"""A managed node group of EKS."""

from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.eks import arguments
from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.core.tree import Tree

from .efa import EfaNetwork
from .pool import GpuNodePool


class EksGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Amazon's Elastic Kubernetes Service."""

    type_token = "gpuop:index:EksGpuNodePool"
    cloud = "eks"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        settings = arguments.launch_template(chosen)
        if chosen.fabric == "efa":
            settings |= self._with_efa(name, chosen)
        template = module.ec2.LaunchTemplate(name, **settings, opts=pulumi.ResourceOptions(parent=self))
        return module.eks.NodeGroup(
            name,
            **arguments.node_group(chosen),
            launch_template={"id": template.id, "version": template.latest_version.apply(str)},
            opts=self._options(chosen, "scalingConfig.desiredSize"),
        )

    def _with_efa(self, name: str, chosen: CheckedPool) -> Tree:
        own = chosen.own
        # Reserved capacity is already placed, and would not be found in a new group.
        needs_placement = "placementGroup" not in own and "reservation" not in chosen.cloud
        args = {"clusterName": own["clusterName"], "placement": needs_placement}
        network = EfaNetwork(f"{name}-efa", args, pulumi.ResourceOptions(parent=self))
        # EKS adds the cluster's group only to a template that names none.
        groups = [*own.get("securityGroupIds", [network.cluster_security_group_id]), network.security_group_id]
        placement = network.placement_group if needs_placement else own.get("placementGroup")
        return arguments.efa_template(chosen, groups, placement)
