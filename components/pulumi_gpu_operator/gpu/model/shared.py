"""The ClusterPolicy's sections that apply to several operands."""

from typing import Annotated, ClassVar, Literal

from pulumi_gpu_operator.core.kubernetes.pods import PodSecurityContext
from pulumi_gpu_operator.core.kubernetes.scheduling import Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd, Since, Until
from pulumi_gpu_operator.core.model.scalars import Annotations, CountOrPercentText, HostPath, Labels, Reference

from .operand import Section


class RollingUpdate(Model):
    """The pace of a DaemonSet's update."""

    max_unavailable: CountOrPercentText | None = None
    """How many nodes, or what share, may be without the pod at once."""


class Daemonsets(Section):
    """Settings for every operand's pods. Most of them restart the driver too when they change."""

    key: ClassVar[str] = "daemonsets"

    labels: Labels | None = None
    """Labels on the DaemonSets and their pods."""
    annotations: Annotations | None = None
    """Annotations on the DaemonSets and their pods."""
    tolerations: list[Toleration] | None = None
    """The taints that operands tolerate, in place of the default for nvidia.com/gpu. Pools add theirs."""
    priority_class_name: Reference | None = None
    """The priority class of operand pods."""
    pod_security_context: Annotated[PodSecurityContext | None, Since("v26.3.0")] = None
    """Replaces the security context of each operand's pods."""
    update_strategy: Annotated[Literal["RollingUpdate", "OnDelete"] | None, Crd(default="RollingUpdate")] = None
    """How changed pods are replaced. The driver follows its upgrade policy instead."""
    rolling_update: RollingUpdate | None = None


class DraHostPaths(Section):
    """Where things are on the nodes."""

    key: ClassVar[str] = "hostPaths"

    driver_install_dir: HostPath | None = None
    """The root of the driver's files."""
    kubelet_root_dir: Annotated[HostPath | None, Since("v26.7.0"), Crd(default="/var/lib/kubelet")] = None
    """The kubelet's directory. Under a ClusterPolicy only the DCGM exporter follows it."""


class HostPaths(DraHostPaths):
    """Where things are on the nodes."""

    root_fs: HostPath | None = None
    """The node's root file system, which must allow chroot."""


class Cdi(Section):
    """The Container Device Interface, by which the runtime itself gives containers their GPUs."""

    key: ClassVar[str] = "cdi"

    enabled: Annotated[bool | None, Crd(default=False, until="25.3"), Crd(default=True, since="25.10")] = None
    """Whether to use it."""
    default: Annotated[bool | None, Until("v25.3", "enabled"), Crd(default=False)] = None
    """Use it for every container, whatever its runtime class."""
    nri_plugin_enabled: Annotated[bool | None, Since("v26.3.0"), Crd(default=False)] = None
    """Inject devices through an NRI plugin, with no runtime class and no edit to the runtime's configuration."""


class MigSettings(Section):
    """How MIG instances are advertised."""

    key: ClassVar[str] = "mig"

    strategy: Literal["none", "single", "mixed"] | None = None
    """`single` advertises equal instances as nvidia.com/gpu; `mixed` gives each profile a resource of its own."""


class SandboxWorkloads(Section):
    """GPUs for virtual machines and Kata containers."""

    key: ClassVar[str] = "sandboxWorkloads"

    enabled: bool | None = None
    """Let each node choose its workload with the label nvidia.com/gpu.workload.config."""
    default_workload: Annotated[Literal["container", "vm-passthrough", "vm-vgpu"] | None, Crd(default="container")] = (
        None
    )
    """The workload of nodes without that label."""
    mode: Annotated[Literal["kubevirt", "kata"] | None, Since("v26.3.0"), Crd(default="kubevirt")] = None
    """Which of the two runs the sandboxes."""


class Psa(Section):
    """Pod Security Admission."""

    key: ClassVar[str] = "psa"

    enabled: bool | None = None
    """Have the operator label its namespace as privileged."""


class Psp(Section):
    """PodSecurityPolicies, which Kubernetes removed in 1.25."""

    key: ClassVar[str] = "psp"

    enabled: Annotated[bool | None, Until(None, "psa.enabled")] = None
    """Once created them."""
