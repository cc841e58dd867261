"""The arguments of the components that create a pool's nodes."""

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import ShortName

from .args import GpuOperatorArgs


class GpuNodePoolArgs(Model):
    """One pool of a description. Its image, labels and taints follow from the whole, so they match the operator."""

    gpu_operator: GpuOperatorArgs
    """The description that the operator is installed from."""
    pool: ShortName | None = None
    """The name of one of its pools. It may be left out where only one has `cloud`."""
