"""What new labels do to one live node."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.hazards import NodeSet, Risk, hazard

from .nodes import workload_for


class Relabelling(NamedTuple):
    node: str
    before: Mapping[str, str]
    after: Mapping[str, str]


def relabelling_risks(config: Config, change: Relabelling) -> Iterator[Risk]:
    before, after = _setup(config, change.before), _setup(config, change.after)
    if changed := {what: value for what, value in after.items() if value != before[what]}:
        message = f"New labels change the {' and '.join(changed)} of node {change.node}, which stops its GPU workloads."
        # Without the node's name, so that one token serves a whole pool.
        risk = hazard("nodes-join-pool", "pools", message, changed, evicts=True)
        yield risk.on([NodeSet(names=(change.node,))], only_if_busy=True)


def _setup(config: Config, node_labels: Mapping[str, str]) -> dict[str, object]:
    drivers = config["nvidiaDrivers"] or []
    selectors = {driver["name"]: driver.get("nodeSelector") or {} for driver in drivers}
    setup: dict[str, object] = {
        "driver": [name for name, selector in selectors.items() if selector.items() <= node_labels.items()],
        "workload": workload_for(config, node_labels.get(labels.WORKLOAD)),
        "vGPU layout": node_labels.get(labels.VGPU_CONFIG),
        "confidential computing mode": node_labels.get(labels.CC_MODE),
    }
    # A rollout holds a new layout back until the node's turn.
    if "rollout" not in config.values:
        setup["MIG layout"] = node_labels.get(labels.MIG_CONFIG, "all-disabled")
    return setup
