"""How the operator replaces driver pods."""

from typing import Annotated

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import Count, CountOrPercent, Text


class WaitForCompletion(Model):
    """Jobs to wait for before a node is upgraded."""

    pod_selector: Text | None = None
    """A label selector for the pods to wait for."""
    timeout_seconds: Annotated[Count | None, Crd(default=0)] = None
    """How long to wait. Zero is for ever."""


class PodDeletion(Model):
    """How pods that use a GPU are evicted. The chart calls this `gpuPodDeletion`."""

    force: Annotated[bool | None, Crd(default=False)] = None
    """Also delete pods that no controller will recreate."""
    delete_empty_dir: Annotated[bool | None, Crd(default=False)] = None
    """Also evict pods with emptyDir volumes, whose data is lost."""
    timeout_seconds: Annotated[Count | None, Crd(default=300)] = None
    """How long to wait for pods to end. Zero is for ever."""


class Drain(PodDeletion):
    """Draining the node when evicting its GPU pods fails."""

    enable: Annotated[bool | None, Crd(default=False)] = None
    """Whether to drain."""
    pod_selector: Text | None = None
    """A label selector for the pods to drain. With none, pods without a GPU go too."""


class UpgradePolicy(Model):
    """How a changed driver is rolled out over the nodes."""

    auto_upgrade: Annotated[bool | None, Crd(default=False)] = None
    """Replace driver pods node by node, evicting GPU workloads. When off, a pod changes only when it is deleted."""
    max_parallel_upgrades: Annotated[Count | None, Crd(default=1)] = None
    """The most nodes upgraded at once. Zero is no limit."""
    max_unavailable: Annotated[CountOrPercent | None, Crd(default="25%")] = None
    """No upgrade starts while this many GPU nodes are unavailable."""
    wait_for_completion: WaitForCompletion | None = None
    pod_deletion: PodDeletion | None = None
    drain: Drain | None = None
