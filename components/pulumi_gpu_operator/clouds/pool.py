"""A cloud pool, as the rules and the argument builders read it."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.fleet.clouds import cloud_of, cloud_taints, is_arm
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

from .resolve import disk_size, fabric_of, node_image, shape_name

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
        """The settings that only its cloud, or Karpenter, has."""
        return dict(self.cloud[cloud_of(self.pool) or "karpenter"])

    @property
    def fabric(self) -> str | None:
        return fabric_of(self.pool)

    @property
    def shape(self) -> str:
        return shape_name(self.pool)

    @property
    def is_arm(self) -> bool:
        return is_arm(self.pool)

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
    """The pools that have `cloud`, or only those of one cloud or of `karpenter`, each with its path."""
    for index, pool in enumerate(config["pools"] or []):
        settings = config["pools", index, "cloud"]
        if settings is not None and (cloud is None or cloud in settings):
            yield ("pools", index), pool


def in_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
