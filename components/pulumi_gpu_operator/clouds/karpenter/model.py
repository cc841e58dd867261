"""The settings of a pool under Karpenter."""

from typing import Annotated

from annotated_types import MinLen

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import SENSITIVE
from pulumi_gpu_operator.core.model.scalars import Syntax, Text


class KarpenterPool(Model):
    """A NodePool and its node class, for the Karpenter that the cluster runs. AKS needs none of these settings."""

    cluster_name: Text | None = None
    """On EKS, the value of the tag karpenter.sh/discovery on the nodes' subnets and security groups."""
    role: Text | None = None
    """On EKS, the name of the nodes' IAM role."""
    ami: Text | None = None
    """On EKS, a pinned alias such as al2023@v20260810, or an image's id. Ubuntu needs an id."""
    subnet_ids: Annotated[list[Text], MinLen(1)] | None = None
    """Subnets in place of those with the discovery tag. AKS takes one."""
    security_group_ids: Annotated[list[Text], MinLen(1)] | None = None
    """On EKS, security groups in place of those with the discovery tag."""
    efa_security_group_id: Text | None = None
    """On EKS, one more security group, which allows all traffic from itself and to itself."""
    placement_group: Text | None = None
    """On EKS, the name of a placement group that exists."""
    user_data: Annotated[Text | None, SENSITIVE] = None
    """On EKS, user data that Karpenter merges with its own."""
    consolidate_after: Annotated[str, Syntax(r"(\d+[smh])+|Never", "a time such as 10m or 1h30m, or Never")] | None = (
        None
    )
    """How long an empty node stays, 10m by default. A node with a workload is never consolidated."""
    hold_drift: bool | None = None
    """Give changes only to new nodes. It is on by default on AKS, where each new image would replace every node."""
