"""The settings of a GKE node pool."""

from typing import Annotated, Literal

from annotated_types import MinLen

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import PlainText, Text


class GkePool(Model):
    """A node pool of a Standard cluster of Google Kubernetes Engine."""

    cluster: Text
    """The cluster's name or id."""
    location: Text | None = None
    """The cluster's region or zone. The default is the provider's."""
    project: Text | None = None
    """The cluster's project. The default is the provider's."""
    zones: Annotated[list[Text], MinLen(1)]
    """The zones for the nodes, which are divided evenly among them."""
    service_account: Text | None = None
    """The email address of the nodes' service account."""
    accelerator: PlainText | None = None
    """Google's name for the GPU, such as nvidia-tesla-t4. The default follows from the pool's GPU."""
    placement_policy: Text | None = None
    """The name of a compact placement policy or a workload policy, which A4X machines need."""
    driver_version: Literal["DEFAULT", "LATEST"] | None = None
    """Which driver GKE installs, where that is GKE's job."""
