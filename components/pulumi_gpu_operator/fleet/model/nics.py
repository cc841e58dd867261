"""What the Network Operator takes alike as our own objects and as OKE's add-on."""

from typing import Annotated, TypeAlias

from pulumi_gpu_operator.core.kubernetes.scheduling import Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Labels, ShortName, Syntax

ResourcePrefix: TypeAlias = Annotated[
    str, Syntax(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*", "a DNS name such as nvidia.com")
]


class NicClusterPolicy(Model):
    """Placement of what the Network Operator deploys: Multus, the CNI plugins and address management."""

    tolerations: list[Toleration] | None = None
    """The taints that its DaemonSets tolerate. Pools add theirs."""
    deployment_tolerations: list[Toleration] | None = None
    """The taints that its Deployments tolerate. `infrastructure` adds its own."""


class Sriov(Model):
    """The SR-IOV Network Operator, which gives pods virtual functions of the node's NICs."""

    enabled: bool | None = None
    """Deploy it."""
    pools: list[ShortName] | None = None
    """The pools to configure, by name. The default is those in a compute cluster."""
    config_daemon_node_selectors: Labels | None = None
    """Labels of the nodes to configure, in place of the selector that follows from the pools."""
    resource_prefix: ResourcePrefix | None = None
    """What the names of its extended resources start with. The default is nvidia.com."""
    admission_controllers: bool | None = None
    """Refuse invalid SR-IOV resources with a webhook, which needs cert-manager."""
