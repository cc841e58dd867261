"""What a pod must ask for to run on a pool. The SDKs of other languages get their types from these classes."""

from typing import NotRequired, TypedDict


class PoolToleration(TypedDict):
    """An entry of a pod's `tolerations`."""

    key: str
    """The taint's key."""
    operator: str
    """`Equal`, or `Exists` for a taint that has no value."""
    value: NotRequired[str]
    """The taint's value."""
    effect: NotRequired[str]
    """The taint's effect."""


class PoolTarget(TypedDict):
    """What puts a pod on the GPUs of one pool."""

    nodeSelector: dict[str, str]
    """The pod's `nodeSelector`."""
    tolerations: list[PoolToleration]
    """The pod's `tolerations`."""
    resourceName: str | None
    """The first of `resourceNames`, such as `nvidia.com/gpu`. A pool that offers its GPUs through claims has none."""
    resourceNames: list[str]
    """Every GPU resource that the pool's nodes offer."""
    fabricResources: NotRequired[dict[str, int]]
    """For a pool with a fabric, what a pod that takes a whole node must request beside its GPUs."""
