"""The settings of a rollout. They are kept in a ConfigMap, so that `gpuop rollout` follows them with no file."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree, pick
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.gpu.predict.capacity import capacity

PLAN_NAME = "gpuop-rollout"


class PoolPlan(NamedTuple):
    name: str
    selector: Mapping[str, str]
    resources: Mapping[str, int]
    """What each node advertises. Empty where that is not known."""


class Plan(NamedTuple):
    canary: int | str = 1
    canary_nodes: tuple[str, ...] = ()
    wave: int | str = 1
    evict_after_seconds: int | None = None
    node_timeout_seconds: int = 1200
    pools: tuple[PoolPlan, ...] = ()


def plan_object(config: Config) -> Tree:
    plain = config.plain()
    pools = []
    for pool, plain_pool in zip(config["pools"] or [], plain["pools"] or [], strict=True):
        planned = capacity(plain, plain_pool)
        selector = {} if covers_cluster(config) else selector_of(pool)
        resources = {} if planned.per_gpu else planned.resources
        pools.append({"name": pool["name"], "selector": selector, "resources": resources})
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": PLAN_NAME, "namespace": config.values["namespace"]},
        "data": {"rollout": _as_json(config["rollout"]), "pools": when_resolved(_as_json, pools)},
    }


def plan_of(settings: Tree, pools: list[Tree]) -> Plan:
    """`settings` has been validated as a Rollout."""
    default = Plan()
    return Plan(
        canary=settings.get("canary", default.canary),
        canary_nodes=tuple(settings.get("canaryNodes", ())),
        wave=settings.get("wave", default.wave),
        evict_after_seconds=settings.get("evictAfterSeconds"),
        node_timeout_seconds=settings.get("nodeTimeoutSeconds", default.node_timeout_seconds),
        pools=tuple(PoolPlan(**pick(pool, ("name", "selector", "resources"))) for pool in pools),
    )


def _as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
