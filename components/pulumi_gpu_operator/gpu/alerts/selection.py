"""The alerts that a configuration asks for."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known, when_resolved
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.pools import selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

from .catalog import COUNT_TOO_LOW, STANDARD, Alert
from .queries import gpus_on


def chosen_alerts(config: Config) -> Iterator[Alert]:
    for alert in STANDARD:
        if alert.name in (config["alerts.without"] or []):
            continue
        if alert.name in (config["alerts.critical"] or []):
            alert = replace(alert, severity="critical")
        elif alert.name in (config["alerts.warning"] or []):
            alert = replace(alert, severity="warning")
        if alert.name != COUNT_TOO_LOW.name:
            yield alert
        elif conditions := _count_conditions(config):
            yield replace(alert, query=when_resolved(" or ".join, conditions))


def pools_found_by_labels(config: Config) -> list[ResolvedPool]:
    """The pools whose GPU count is checked only if kube-state-metrics exports their nodes' labels."""
    return [pool for pool in _larger_pools(config) if not pool.get("nodeNames")]


def _least_count(config: Config) -> int:
    """What every GPU node has at least. It is 0 if some pool does not say."""
    return min((pool.get("gpusPerNode", 0) for pool in config["pools"] or []), default=0)


def _larger_pools(config: Config) -> list[ResolvedPool]:
    least = _least_count(config)
    return [pool for pool in config["pools"] or [] if pool.get("gpusPerNode", 0) > least]


def _count_conditions(config: Config) -> list[str]:
    """The exporter does not know a node's pool, so the least count is asked of all nodes and more only of some."""
    counts, least = COUNT_TOO_LOW.query, _least_count(config)
    conditions = [f"{counts} < {least}"] if least else []
    for pool in _larger_pools(config):
        if names := pool.get("nodeNames"):
            conditions.append(f"{gpus_on(map(known, names))} < {pool['gpusPerNode']}")
        else:
            too_few = f"{counts} < {pool['gpusPerNode']}"
            conditions.append(when_resolved(_on_labelled_nodes, too_few, selector_of(pool)))
    return conditions


def _on_labelled_nodes(condition: str, selector: Tree) -> str:
    matchers = ",".join(f"{_exported_name(key)}={json.dumps(known(value))}" for key, value in selector.items())
    return f"({condition} and on (node) kube_node_labels{{{matchers}}})"


def _exported_name(label: str) -> str:
    """As kube-state-metrics spells a node's label."""
    snake_case = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"\W", "_", label))
    return f"label_{snake_case.lower()}"
