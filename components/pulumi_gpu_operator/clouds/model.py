"""What a cloud needs to create a pool's nodes."""

from typing import Annotated

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Count, PlainText, Text

from .aks.model import AksPool
from .eks.model import EksPool
from .gke.model import GkePool
from .karpenter.model import KarpenterPool
from .oke.model import OkePool


class Autoscaling(Model):
    """Lets the cluster's autoscaler set the number of nodes. The pool's `nodes` is then only where it starts."""

    min_nodes: Count | None = None
    """The fewest nodes, 0 by default."""
    max_nodes: Annotated[int, Ge(1)]
    """The most nodes."""


class CloudPool(Model):
    """Creates the pool's nodes in a cloud. Set one of `oke`, `eks`, `gke`, `aks` and `karpenter`, and a `shape`."""

    autoscaling: Autoscaling | None = None
    spot: bool | None = None
    """Use spot or preemptible machines, which the cloud may take back."""
    reservation: Text | None = None
    """The capacity reservation to draw on: its id, on GKE its name, on AKS the id of its group."""
    disk_size: Annotated[int, Ge(50)] | None = None
    """The boot disk in GB. The default is 200, since GPU images are large."""
    tags: dict[PlainText, Text] | None = None
    """The cloud's tags, or on GKE resource labels, for the pool and its machines."""
    oke: OkePool | None = None
    eks: EksPool | None = None
    gke: GkePool | None = None
    aks: AksPool | None = None
    karpenter: KarpenterPool | None = None
