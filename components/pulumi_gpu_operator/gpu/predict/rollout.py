"""How a changed pod template reaches the nodes.

Source: controllers/upgrade_controller.go and internal/predicates in github.com/NVIDIA/gpu-operator.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi_gpu_operator.core.comparison import is_unknown, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, share_of
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.gpu import behaviours

from .operands import Workload

_SHARED_POLICY = ("driver", "upgradePolicy")


@dataclass(frozen=True)
class Pace:
    automatic: bool = True
    """False where a pod changes only when someone deletes it."""
    nodes: int | None = None
    """The most nodes at a time, where that can be told."""
    share: str = ""
    """The percentage of the nodes that limits it, where their number is not known."""
    known: bool = True
    policy: Path = ()
    """For a driver, its upgrade policy."""
    policy_limit: int | None = None
    """The most nodes at a time for all the DaemonSets under that policy together."""

    def __str__(self) -> str:
        if not self.automatic:
            return "when each pod is deleted by hand"
        if not self.known:
            return "at a pace that is not known yet"
        if self.nodes == 0:
            return "on no node, since `maxUnavailable` is zero"
        if self.nodes:
            return "1 node at a time" if self.nodes == 1 else f"{self.nodes} nodes at a time"
        return f"{self.share} of the nodes at a time" if self.share else "on all nodes at once"


def pace_of(config: Config, workload: Workload, workloads: Sequence[Workload]) -> Pace:
    """`workloads` are all that the configuration has, since drivers may share one limit."""
    if workload.is_driver:
        if (policy := upgrade_policy(config, workload)) is None:
            return Pace(automatic=False)
        path = policy_path(config, workload)
        peers = [each for each in workloads if each.template.label == "driver" and policy_path(config, each) == path]
        parallel, unavailable = _setting(policy, "maxParallelUpgrades", 1), _setting(policy, "maxUnavailable", "25%")
        return _limited(workload, peers, parallel, unavailable, path)
    if config["policyKind"] == "GPUCluster":
        # Its manifests ignore the `daemonsets` strategy.
        return Pace() if workload.operand == "draDriver" and workload.kind == "DaemonSet" else Pace(nodes=1)
    if config["daemonsets.updateStrategy"] == "OnDelete":
        return Pace(automatic=False)
    return _limited(workload, [workload], 0, _setting(config.values, "daemonsets.rollingUpdate.maxUnavailable", 1))


def nodes_at_a_time(paces: Iterable[Pace]) -> int | None:
    """For several drivers that roll out together. None where that is no known number, or none moves."""
    by_policy: dict[Path, int] = {}
    for pace in paces:
        if not pace.automatic:
            continue
        if pace.nodes is None or pace.policy_limit is None:
            return None
        by_policy[pace.policy] = min(by_policy.get(pace.policy, 0) + pace.nodes, pace.policy_limit)
    return sum(by_policy.values()) or None


def upgrade_policy(config: Config, driver: Workload) -> Any:
    """The policy under which the operator replaces a driver's pods, or None where it does not."""
    if driver.template.label != "driver" or _is_automatic(config, driver) is False:
        return None
    path = policy_path(config, driver)
    if path == _SHARED_POLICY and config["sandboxWorkloads.enabled"]:
        return None
    return _setting(config.values, path, {})


def rolls_out(config: Config, driver: Workload) -> bool | None:
    """Whether the operator replaces a driver's outdated pods by itself. None where that is not known yet."""
    if upgrade_policy(config, driver) is None:
        return False
    paused = is_paused_by_user(config, driver)
    return None if paused is None else not paused


def is_paused_by_user(config: Config, driver: Workload) -> bool | None:
    """Whether the upgrade policy has `autoUpgrade` off, or `maxUnavailable` at zero. None where that is not known."""
    automatic = _is_automatic(config, driver)
    unavailable = _setting(config.values, (*policy_path(config, driver), "maxUnavailable"), "25%")
    if automatic is False or (unavailable is not UNKNOWN and count_or_percent(unavailable)[0] == 0):
        return True
    return None if automatic is None or unavailable is UNKNOWN else False


def policy_path(config: Config, driver: Workload) -> Path:
    if driver.spec and config.release.has(behaviours.UPGRADE_POLICY_PER_DRIVER):
        return (*driver.spec, "upgradePolicy")
    return _SHARED_POLICY


def _is_automatic(config: Config, driver: Workload) -> bool | None:
    path = policy_path(config, driver)
    # The two CRDs have opposite defaults.
    value = _setting(config.values, (*path, "autoUpgrade"), path != _SHARED_POLICY)
    return None if value is UNKNOWN else bool(value)


def _setting(tree: Any, path: str | Path, default: Any) -> Any:
    value = value_at(tree, path)
    return default if value is None else value


def _limited(workload: Workload, peers: list[Workload], parallel: Any, unavailable: Any, policy: Path = ()) -> Pace:
    """`parallel` is zero for no limit. A percentage is of the nodes of all the `peers`."""
    if is_unknown([parallel, unavailable]):
        return Pace(known=False)
    total = _node_count(peers)
    number, is_percent = count_or_percent(unavailable)
    share = ""
    if is_percent and number and total is None:
        limit = parallel or None
        share = f"{number}%" if number < 100 else ""
    else:
        limit = share_of(unavailable, total or 0)
        limit = min(limit, parallel or limit)
    nodes = limit and min(limit, _node_count([workload]) or limit)
    return Pace(nodes=nodes, share=share, policy=policy, policy_limit=limit)


def _node_count(workloads: list[Workload]) -> int | None:
    counts = {group.name: group.count for workload in workloads for group in workload.nodes}.values()
    return None if None in counts else sum(filter(None, counts)) or None
