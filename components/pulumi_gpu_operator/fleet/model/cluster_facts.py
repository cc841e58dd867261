"""What is true of the cluster, for the rules that depend on it."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Syntax


class Installed(Model):
    """What the cluster has apart from this configuration. Leave out what you do not know."""

    driver: bool | None = None
    """The node image has an NVIDIA driver."""
    toolkit: bool | None = None
    """The node image has the container toolkit, set up in the runtime."""
    mofed: Literal["host", "network-operator", "none"] | None = None
    """Where MOFED or DOCA-OFED comes from."""
    nfd: bool | None = None
    """Another Node Feature Discovery runs."""
    device_plugin: bool | None = None
    """Another NVIDIA device plugin runs."""
    prometheus_operator: bool | None = None
    """The ServiceMonitor CRD exists."""
    cert_manager: bool | None = None
    """cert-manager runs."""
    maintenance_operator: bool | None = None
    """NVIDIA's Maintenance Operator runs."""


class ClusterFacts(Model):
    """Facts about the cluster. They change no object, and a rule that lacks one reports that it was not checked."""

    kubernetes_version: Annotated[str, Syntax(r"v?1\.\d+.*", "a version such as 1.34.3")] | None = None
    """The version of Kubernetes."""
    container_runtime: (
        Annotated[str, Syntax(r"(containerd|cri-o|docker)(://.+)?", "containerd, cri-o or like containerd://2.1.4")]
        | None
    ) = None
    """The runtime on GPU nodes, with its version if you like, as a node's status gives it."""
    pod_security: Literal["privileged", "baseline", "restricted"] | None = None
    """The Pod Security level enforced on the operator's namespace, where something else creates it."""
    installed: Installed | None = None
