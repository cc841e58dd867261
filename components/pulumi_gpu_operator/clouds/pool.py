"""A cloud pool, as the rules and the argument builders read it."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.fleet.clouds import cloud_of, cloud_taints
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape

from .resolve import disk_size, node_image, shape_name

_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}


class CheckedPool(NamedTuple):
    """A pool of a configuration that has passed the rules."""

    config: Config
    pool: ResolvedPool

    @property
    def cloud(self) -> Tree:
        return dict(self.pool["cloud"])

    @property
    def own(self) -> Tree:
        """The settings that only its cloud has."""
        return dict(self.cloud[cloud_of(self.pool) or ""])

    @property
    def shape(self) -> str:
        return shape_name(self.pool)

    @property
    def is_arm(self) -> bool:
        known = find_shape(self.pool["shape"])
        return known.arch == "arm64" if known else self.pool.get("gpu", "").startswith(("GH", "GB"))

    @property
    def image(self) -> str:
        return node_image(self.config, self.pool)

    @property
    def disk_size(self) -> int:
        return int(disk_size(self.pool))

    @property
    def bounds(self) -> tuple[int, int] | None:
        """The fewest and the most nodes, where it autoscales."""
        scaling = self.cloud.get("autoscaling")
        return (scaling.get("minNodes", 0), scaling["maxNodes"]) if scaling else None

    @property
    def labels(self) -> Tree:
        return dict(self.pool["labels"])

    @property
    def taints(self) -> list[str]:
        """Without those that the cloud adds by itself."""
        return [taint for taint in self.pool["taints"] if taint not in cloud_taints(self.pool)]

    @property
    def api_taints(self) -> list[Tree]:
        """As EKS and GKE spell them."""
        parsed = map(NodeTaint.parse, self.taints)
        return [{"key": taint.key, "value": taint.value, "effect": _EFFECTS[taint.effect]} for taint in parsed]


def cloud_pools(config: Config, cloud: str | None = None) -> Iterator[tuple[Path, ResolvedPool]]:
    """The pools that have `cloud`, or only those of one cloud, each with its path."""
    for index, pool in enumerate(config["pools"] or []):
        if config["pools", index, "cloud"] is not None and cloud in (None, cloud_of(pool)):
            yield ("pools", index), pool


def in_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
