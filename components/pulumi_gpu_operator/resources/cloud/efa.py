"""What EFA nodes need in AWS, beside their own interfaces."""

from collections.abc import Mapping
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.eks.arguments import efa_security_group
from pulumi_gpu_operator.clouds.eks.model import EfaNetworkArgs
from pulumi_gpu_operator.resources.configure import tree_of

from .sdk import sdk


class EfaNetwork(pulumi.ComponentResource):
    """The security group and the placement group of one EFA pool. A managed node group makes its own."""

    type_token = "gpuop:index:EfaNetwork"

    security_group_id: pulumi.Output[str]
    """A group that allows all traffic from itself and to itself."""
    cluster_security_group_id: pulumi.Output[str]
    """The group that EKS made for the cluster."""
    placement_group: pulumi.Output[str]
    """The name of a placement group of the strategy `cluster`. Empty with `placement` false."""

    def __init__(
        self, name: str, args: EfaNetworkArgs | Mapping[str, Any], opts: pulumi.ResourceOptions | None = None
    ) -> None:
        given, aws = tree_of(EfaNetworkArgs, args), sdk("eks")
        super().__init__(self.type_token, name, {}, opts)
        child = pulumi.ResourceOptions(parent=self)
        cluster = aws.eks.get_cluster_output(name=given["clusterName"], opts=pulumi.InvokeOptions(parent=self))
        group = aws.ec2.SecurityGroup(name, **efa_security_group(cluster.vpc_config.vpc_id), opts=child)
        self.security_group_id = group.id
        self.cluster_security_group_id = cluster.vpc_config.cluster_security_group_id
        self.placement_group = pulumi.Output.from_input("")
        if given.get("placement", True):
            self.placement_group = aws.ec2.PlacementGroup(name, strategy="cluster", opts=child).name
        self.register_outputs({})
