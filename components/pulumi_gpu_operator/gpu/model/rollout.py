"""How a new driver or MIG layout reaches the nodes."""

from typing import Annotated, TypeAlias

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Count, Name, Syntax

_NodeCount: TypeAlias = Annotated[
    int | str, Syntax(r"\d{1,9}|(100|\d\d?)%", "a count, or a percentage up to 100%", numeric=True)
]


class Rollout(Model):
    """Changes drivers and MIG layouts on a canary first and then in waves, and lets each node's jobs finish."""

    canary: _NodeCount | None = None
    """How many nodes must pass before the others start, as a count or a share. The default is 1, and 0 is none."""
    canary_nodes: list[Name] | None = None
    """The canaries by name, in the place of `canary`."""
    wave: _NodeCount | None = None
    """The most nodes out of service at once, over all pools, as a count or a share. The default is 1."""
    evict_after_seconds: Count | None = None
    """How long a cordoned node's GPU pods may run before they are evicted. Left unset, they never are."""
    node_timeout_seconds: Annotated[int, Ge(1)] | None = None
    """How long an emptied node may take to work again before it counts as failed. The default is 1200."""
