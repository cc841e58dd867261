"""The ways in which several workloads share a GPU."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from annotated_types import Ge, Le, MinLen
from pydantic import BeforeValidator, model_validator

from pulumi_gpu_operator.core.model.base import Model, camel_case
from pulumi_gpu_operator.core.model.scalars import Syntax
from pulumi_gpu_operator.fleet.mig import PROFILE

MOST_GPUS = 64
"""On one node. No machine has as many, and the limit keeps a slip of the keyboard from being laid out."""

MigProfile: TypeAlias = Annotated[str, Syntax(PROFILE, "a MIG profile such as 1g.10gb or 1g.10gb+me")]
MigCounts: TypeAlias = dict[MigProfile, Annotated[int, Ge(1)]]


class TimeSlicing(Model):
    """Workloads take turns on a GPU, with no limit on the memory that each uses."""

    replicas: Annotated[int, Ge(2)]
    """How many workloads share each GPU, or each MIG instance."""
    rename_by_default: bool | None = None
    """Advertise the resource with `.shared` at the end, so that only pods that ask for a share get one."""
    fail_requests_greater_than_one: bool | None = None
    """Refuse a container that asks for several replicas, which would get it no more time than one."""


class Mps(Model):
    """Workloads run side by side under the CUDA Multi-Process Service, each with an equal part of the memory."""

    replicas: Annotated[int, Ge(2), Le(48)]
    """How many workloads share each GPU. A container can have only one replica."""
    rename_by_default: bool | None = None
    """Advertise nvidia.com/gpu.shared, so that only pods that ask for a share get one."""


class MigDevices(Model):
    """A layout for some of a node's GPUs."""

    indices: Annotated[list[Annotated[int, Ge(0), Le(MOST_GPUS - 1)]], MinLen(1)]
    """The GPUs, numbered from 0 as nvidia-smi does."""
    profiles: MigCounts | None = None
    """How many instances of each profile each of them gets. With none they stay whole."""


class Mig(Model):
    """Splits GPUs into instances that have compute and memory of their own."""

    profiles: MigCounts | None = None
    """How many instances of each profile a GPU gets. With none, the GPUs that `devices` leaves out stay whole."""
    devices: list[MigDevices] | None = None
    """Other layouts for some of the GPUs. The pool must then say how many each node has."""

    @model_validator(mode="after")
    def _splits_each_gpu_one_way(self) -> Self:
        groups = self.devices or []
        if not self.profiles and not any(group.profiles for group in groups):
            raise ValueError("Needs `profiles`, for every GPU or under `devices`")
        for index, count in Counter(index for group in groups for index in group.indices).items():
            if count > 1:
                raise ValueError(f"Lists GPU {index} more than once under `devices`")
        return self


class Sharing(Model):
    """How a pool's GPUs are shared. Set one of these, or `mig` with `timeSlicing` to share each MIG instance."""

    mig: Mig | None = None
    time_slicing: TimeSlicing | None = None
    mps: Mps | None = None

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        if not (self.mig or self.time_slicing or self.mps):
            raise ValueError("Needs one of `mig`, `timeSlicing` and `mps`")
        if self.mps and (self.mig or self.time_slicing):
            raise ValueError("Cannot have `mps` beside `mig` or `timeSlicing`: the device plugin does not combine them")
        return self


def _as_sharing(value: Any) -> Any:
    for key, kind in (("mig", Mig), ("time_slicing", TimeSlicing), ("mps", Mps)):
        if isinstance(value, kind):
            return {camel_case(key): value}
    if isinstance(value, dict) and "replicas" in value:
        raise ValueError("Must say how the GPU is shared: put `replicas` under `timeSlicing` or `mps`")
    if isinstance(value, dict) and value.keys() & {"profiles", "devices"}:
        # Only MIG has these, so they need not be under `mig`.
        return {"mig": value}
    return value


# Schemas and other languages see one class with a key for each way. Python also takes the way by itself.
if TYPE_CHECKING:
    AnySharing: TypeAlias = Sharing | Mig | TimeSlicing | Mps
else:
    AnySharing = Annotated[Sharing, BeforeValidator(_as_sharing)]
