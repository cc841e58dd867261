"""The settings of an AKS node pool."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Syntax, Text


class AksPool(Model):
    """A user node pool of Azure Kubernetes Service."""

    resource_group_name: Text
    """The cluster's resource group."""
    cluster_name: Text
    """The cluster's name."""
    name: Annotated[str, Syntax(r"[a-z][a-z0-9]{0,11}", "1 to 12 lower-case letters and digits")] | None = None
    """The pool's name in Azure. The default is the pool's own, without hyphens."""
    os_sku: Literal["Ubuntu", "Ubuntu2204", "Ubuntu2404", "AzureLinux"] | None = None
    """Azure's name for the image. The default follows from the pool's `os`. `Ubuntu` moves with Kubernetes."""
    subnet_id: Text | None = None
    """The id of the nodes' subnet, in a cluster with a network of your own."""
    zones: list[Text] | None = None
    """Availability zones, such as 1."""
