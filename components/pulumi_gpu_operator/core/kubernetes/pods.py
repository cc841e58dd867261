"""Kubernetes' own types for containers and pods."""

from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ANY_TEXT, ATOMIC_LIST
from pulumi_gpu_operator.core.model.scalars import Int32, Int64, LabelKey, PlainText, Quantity, Text

AtLeastOne: TypeAlias = Annotated[Int32, Ge(1)]


class EnvVar(Model):
    """An environment variable. NVIDIA's resources have no `valueFrom`."""

    name: PlainText
    """The variable's name."""
    value: Text | None = None
    """Its value."""


class Resources(Model):
    """CPU, memory and other resources of a container."""

    requests: dict[LabelKey, Quantity] | None = None
    """What the scheduler sets aside, by resource name."""
    limits: dict[LabelKey, Quantity] | None = None
    """The most that the container may use, by resource name."""


class Probe(Model):
    """The timing of a container's health check."""

    initial_delay_seconds: Int32 | None = None
    """Seconds before the first try."""
    timeout_seconds: AtLeastOne | None = None
    """Seconds that one try may take."""
    period_seconds: AtLeastOne | None = None
    """Seconds between tries."""
    success_threshold: AtLeastOne | None = None
    """Successes in a row that count as healthy."""
    failure_threshold: AtLeastOne | None = None
    """Failures in a row that count as unhealthy."""


class SecurityProfile(Model):
    """An AppArmor or seccomp profile."""

    type: Annotated[Literal["Localhost", "RuntimeDefault", "Unconfined"], ANY_TEXT]
    """Where the profile comes from."""
    localhost_profile: Text | None = None
    """The profile's name on the node, for type Localhost."""


class SeLinuxOptions(Model):
    """The SELinux context of a pod's containers."""

    user: Text | None = None
    """The context's user."""
    role: Text | None = None
    """The context's role."""
    type: Text | None = None
    """The context's type."""
    level: Text | None = None
    """The context's level."""


class Sysctl(Model):
    """A kernel parameter set for a pod."""

    name: PlainText
    """The parameter."""
    value: Text
    """Its value."""


class WindowsOptions(Model):
    """Windows settings. The CRD accepts them, though operands run on Linux only."""

    gmsa_credential_spec: Text | None = None
    """A GMSA credential spec, inline."""
    gmsa_credential_spec_name: Text | None = None
    """The name of a GMSA credential spec."""
    host_process: bool | None = None
    """Run as a host process."""
    run_as_user_name: Text | None = None
    """The Windows user to run as."""


class PodSecurityContext(Model):
    """Security settings for all of a pod's containers."""

    run_as_user: Int64 | None = None
    """The user ID that processes run as."""
    run_as_group: Int64 | None = None
    """The group ID that processes run as."""
    run_as_non_root: bool | None = None
    """Refuse to start a container that would run as root."""
    fs_group: Int64 | None = None
    """The group that owns mounted volumes."""
    fs_group_change_policy: Annotated[Literal["Always", "OnRootMismatch"] | None, ANY_TEXT] = None
    """When volume ownership is rewritten."""
    supplemental_groups: Annotated[list[Int64] | None, ATOMIC_LIST] = None
    """More group IDs for each container's first process."""
    supplemental_groups_policy: Annotated[Literal["Merge", "Strict"] | None, ANY_TEXT] = None
    """Whether the image's own groups are added to those."""
    se_linux_options: SeLinuxOptions | None = None
    se_linux_change_policy: Annotated[Literal["MountOption", "Recursive"] | None, ANY_TEXT] = None
    """How volumes get their SELinux label."""
    seccomp_profile: SecurityProfile | None = None
    """The filter on system calls."""
    app_armor_profile: SecurityProfile | None = None
    """The AppArmor confinement."""
    sysctls: Annotated[list[Sysctl] | None, ATOMIC_LIST] = None
    """Kernel parameters for the pod's namespaces."""
    windows_options: WindowsOptions | None = None


class OperatorEnvVar(Model):
    """An environment variable of the operator's own container."""

    name: Text
    """The variable's name."""
    value: Text | None = None
    """Its value."""
    value_from: dict[str, dict[str, Any]] | None = None
    """Where to read it from, as in a pod: `secretKeyRef`, `configMapKeyRef` or `fieldRef`."""
