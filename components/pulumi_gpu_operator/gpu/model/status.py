"""What the operator reports on its custom resources."""

from typing import Annotated, Literal

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import Int64

_DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_TYPE = rf"^({_DNS_LABEL}(\.{_DNS_LABEL})*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"


class Condition(Model):
    """One aspect of a resource's state."""

    type: Annotated[str, Crd(maxLength=316, pattern=_TYPE)]
    """Ready or Error."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: Annotated[str, Crd(minLength=1, maxLength=1024, pattern="^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$")]
    """Why, in one word."""
    message: Annotated[str, Crd(maxLength=32768)]
    """Why, for people."""
    last_transition_time: Annotated[str, Crd(format="date-time")]
    """When the status last changed."""
    observed_generation: Annotated[Int64, Ge(0)] | None = None
    """The operator leaves this out, so a status may be older than the spec."""


class Status(Model):
    """What the operator last reported."""

    namespace: str | None = None
    """Where the operands run."""
    conditions: list[Condition] | None = None
    """The details behind the state."""


class ClusterPolicyStatus(Status):
    """What the operator last reported."""

    state: Literal["ignored", "ready", "notReady"]
    """`ready` is also reported with no GPU node, and for a moment after a bad update."""


class NvidiaDriverStatus(Status):
    """What the operator last reported."""

    state: Annotated[
        Literal["ignored", "ready", "notReady", "disabled"], Crd(enum=["ignored", "ready", "notReady"], until="25.10")
    ]
    """`disabled` means that the ClusterPolicy does not use NVIDIADrivers."""


class GpuClusterStatus(Status):
    """What the operator last reported."""

    state: Literal["ready", "notReady", "disabled"]
    """Whether all operands are running."""
