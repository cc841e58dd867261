"""The NIC driver, DOCA-OFED, and how it is replaced."""

from typing import Annotated

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, Crd
from pulumi_gpu_operator.core.model.scalars import Count, FileName, Reference, Text

from .containers import NicComponent, NicEnvVar


class NicDrain(Model):
    """Evicting every pod of a node, with or without a GPU, before its NIC driver is reloaded."""

    enable: Annotated[bool | None, Crd(default=True)] = None
    """Whether to drain. Without a drain the driver is reloaded under running pods."""
    pod_selector: Text | None = None
    """A label selector that narrows the drain to some pods."""
    force: Annotated[bool | None, Crd(default=False)] = None
    """Delete pods that have no controller. Otherwise one of them fails the upgrade."""
    delete_empty_dir: Annotated[bool | None, Crd(default=False)] = None
    """Evict pods that have an emptyDir, such as shared memory. Otherwise one of them fails the upgrade."""
    timeout_seconds: Annotated[Count | None, Crd(default=300)] = None
    """How long the drain may take. Zero is for ever."""


class NicJobWait(Model):
    """Pods whose end a cordoned node waits for before it is drained."""

    pod_selector: Text | None = None
    """A label selector for those pods."""
    timeout_seconds: Annotated[Count | None, Crd(default=0)] = None
    """When to drain anyway. Zero is never."""


class NicUpgradePolicy(Model):
    """How a changed NIC driver is rolled out over the nodes."""

    auto_upgrade: Annotated[bool | None, Crd(default=False)] = None
    """Replace the driver node by node. When off, a driver pod changes only when you delete it."""
    max_parallel_upgrades: Annotated[Count | None, Crd(default=1)] = None
    """How many nodes are upgraded at once. Zero is all of them."""
    safe_load: Annotated[bool | None, Crd(default=False)] = None
    """Also drain a node before the driver is first loaded on it."""
    drain: NicDrain | None = None
    wait_for_completion: NicJobWait | None = None


class NicProbe(Model):
    """The timing of one of the NIC driver's health checks."""

    initial_delay_seconds: int
    """Seconds before the first try."""
    period_seconds: int
    """Seconds between tries."""
    timeout_seconds: int | None = None
    """Seconds that one try may take."""
    failure_threshold: int | None = None
    """Failures in a row that count as unhealthy."""


class NicDriverFiles(Model):
    """Files that the NIC driver's container mounts from a ConfigMap."""

    name: Reference | None = None
    """The ConfigMap, in the Network Operator's namespace."""
    data: Annotated[dict[FileName, Text] | None, LOCAL] = None
    """The files by name, from which the ConfigMap is made for you."""


class OfedDriver(NicComponent):
    """NVIDIA's DOCA-OFED driver, which takes the place of the kernel's own on each node that has an NVIDIA NIC."""

    force_precompiled: Annotated[bool | None, Crd(default=False)] = None
    """Use only images built for each node's kernel. Otherwise one is used whenever the registry has it."""
    env: list[NicEnvVar] | None = None
    """Environment variables of the driver's containers."""
    cert_config: NicDriverFiles | None = None
    """Certificates of the authorities that sign for the package mirror or the proxy."""
    repo_config: NicDriverFiles | None = None
    """Package repositories from which the container fetches kernel headers."""
    startup_probe: NicProbe | None = None
    liveness_probe: NicProbe | None = None
    readiness_probe: NicProbe | None = None
    termination_grace_period_seconds: Annotated[Count | None, Crd(default=300, format="int64")] = None
    """How long the driver has to unload."""
    upgrade_policy: NicUpgradePolicy | None = None
