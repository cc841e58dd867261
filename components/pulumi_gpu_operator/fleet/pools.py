"""How a pool's nodes are found and labelled."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get

from . import labels
from .resolved import ResolvedPool


def largest_size(pool: ResolvedPool) -> int | None:
    """The most nodes that the pool can have."""
    size: int | None = get(pool, "cloud.autoscaling.maxNodes", pool.get("nodes"))
    return size


def is_surely_empty(pool: ResolvedPool) -> bool:
    """Only a cloud pool is held to its size. Of any other, `nodes` may be out of date."""
    return "cloud" in pool and largest_size(pool) == 0


def selector_of(pool: ResolvedPool) -> Tree:
    """The labels that pick the pool's nodes."""
    return pool.get("nodeSelector") or {labels.POOL: pool["name"]}


def labels_of(pool: ResolvedPool) -> Tree:
    """All that the pool's nodes are known to carry."""
    return {**pool.get("nodeSelector", {}), **pool.get("labels", {})}


def is_labelled_for_user(pool: ResolvedPool) -> bool:
    return "cloud" in pool or bool(pool.get("nodeNames"))


def covers_cluster(config: Config) -> bool:
    """Whether there is one pool, with nothing to tell its nodes from others. Its settings are then the defaults."""
    pools = config.values.get("pools", [])
    return len(pools) == 1 and not is_labelled_for_user(pools[0]) and not pools[0].get("nodeSelector")


def require_label(pool: ResolvedPool, key: str, value: str) -> None:
    """Gives the pool a label. Another value that the user gave it stays, and a rule reports the clash."""
    pool["labels"].setdefault(key, value)


GPU_TOLERATION: Tree = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
"""What every operand's manifest has, until a list of tolerations replaces it."""
