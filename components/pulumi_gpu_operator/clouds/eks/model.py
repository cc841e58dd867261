"""The settings of an EKS node group."""

from typing import Annotated

from annotated_types import MinLen

from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import SENSITIVE
from pulumi_gpu_operator.core.model.scalars import Text


class EksPool(Model):
    """A managed node group of Amazon's Elastic Kubernetes Service."""

    cluster_name: Text
    """The cluster's name."""
    node_role_arn: Text
    """The IAM role of the nodes."""
    subnet_ids: Annotated[list[Text], MinLen(1)]
    """The nodes' subnets."""
    security_group_ids: list[Text] | None = None
    """Security groups for the nodes, in place of the cluster's own."""
    image_id: Text | None = None
    """An AMI in place of Amazon's NVIDIA image. Ubuntu needs one."""
    user_data: Annotated[Text | None, SENSITIVE] = None
    """The nodes' user data. With `imageId` it must join the cluster; for Ubuntu the default does."""
    placement_group: Text | None = None
    """The name of a placement group. With EFA and no reservation, the default is a new one for the pool."""
    capacity_block: bool | None = None
    """The reservation is a Capacity Block for ML."""


class EfaDevicePlugin(Image):
    """AWS's device plugin, which runs on each pool whose fabric is `efa`."""

    enabled: bool | None = None
    """False leaves it out, for a cluster that already runs one."""


class EfaNetworkArgs(Model):
    """What the nodes of one EFA pool need in AWS."""

    cluster_name: Text
    """The EKS cluster, whose VPC gets the security group."""
    placement: bool | None = None
    """False leaves out the placement group, which reserved capacity cannot use unless it was reserved in it."""
