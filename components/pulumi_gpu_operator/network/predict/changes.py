"""The workloads that a change creates, deletes and restarts."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Path, dotted, get
from pulumi_gpu_operator.fleet.hazards import WorkloadChange
from pulumi_gpu_operator.network.sections import ROOT, Policy

from .workloads import Workload, workloads

_VERSION: Path = (*ROOT, "version")
_RECORDED = "v26.4.1"


def is_reinstalled(old: Config, new: Config) -> bool:
    """Whether the operands move to another namespace."""
    before, after = (get(config.values, "networkOperator.namespace") for config in (old, new))
    return before is not None and after is not None and differs(before, after) is True


def workload_changes(old: Config, new: Config) -> Iterator[WorkloadChange]:
    before, after = ({each.name: each for each in workloads(config)} for config in (old, new))
    if is_reinstalled(old, new):
        pairs = {}
    else:
        pairs = {name: same for name, each in after.items() if (same := _predecessor(each, before, after))}
    kept = {each.name for each in pairs.values()}
    for name, workload in before.items():
        if name not in kept:
            yield WorkloadChange("delete", workload.operand.kind, name, workload.policy.owner)
    for name, workload in after.items():
        kind, owner = workload.operand.kind, workload.policy.owner
        if name not in pairs:
            yield WorkloadChange("create", kind, name, owner)
        elif causes := restart_causes(old, new, pairs[name], workload):
            is_certain = any(differs(*values) for path, values in causes.items() if path != _VERSION)
            pace = pace_of(workload.policy) if workload.is_driver else None
            yield WorkloadChange("restart", kind, name, owner, tuple(map(dotted, causes)), is_certain, pace)


def restart_causes(old: Config, new: Config, before: Workload, after: Workload) -> dict[Path, tuple[Any, Any]]:
    """By setting, the values before and after of all that changes the pod template, or may."""
    earlier = _by_place_in_policy(before)
    causes = {}
    for place, (path, value) in _by_place_in_policy(after).items():
        if place in earlier and differs(earlier[place][1], value) is not False:
            causes[path] = (earlier[place][1], value)
    versions = (get(old.values, _VERSION), get(new.values, _VERSION))
    if None not in versions and versions[0] != versions[1]:
        # The pods' manifests are in the operator's image.
        causes[_VERSION] = versions
    return causes


def pace_of(policy: Policy) -> str:
    upgrades = get(policy.spec, "ofedDriver.upgradePolicy", {})
    if not upgrades.get("autoUpgrade"):
        return "as you delete its pods"
    count = upgrades.get("maxParallelUpgrades", 1)
    return {0: "all nodes at once", 1: "1 node at a time"}.get(count, f"{count} nodes at a time")


def _predecessor(workload: Workload, before: dict[str, Workload], after: dict[str, Workload]) -> Workload | None:
    """Declaring the nodes' OS or kernel reveals a driver's name, and does not change it."""
    if workload.name in before or not workload.is_driver:
        return before.get(workload.name)
    for other in before.values():
        is_same_driver = other.is_driver and other.policy.owner == workload.policy.owner
        if is_same_driver and other.name not in after and "<" in other.name + workload.name:
            return other
    return None


def _by_place_in_policy(workload: Workload) -> dict[Path, tuple[Path, Any]]:
    """A policy is the same one wherever it is in its list."""
    at = workload.policy.at
    return {
        path[len(at) :] if path[: len(at)] == at else path[1:]: (path, value)
        for path, value in workload.template.items()
    }


def unrecorded(old: Config, new: Config) -> list[str]:
    """What the prediction takes from the controller's source alone."""
    versions = {get(config.values, _VERSION) for config in (old, new)} - {None, _RECORDED}
    return [f"the Network Operator {version}" for version in sorted(versions)]
