"""How a changed pod template reaches the nodes.

Source: controllers/upgrade_controller.go and internal/predicates in github.com/NVIDIA/gpu-operator.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pulumi_gpu_operator.core.comparison import value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, share_of
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.core.wording import counted

from .drivers import DriverInEffect
from .operands import Workload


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
            return f"{counted(self.nodes, 'node')} at a time"
        return f"{self.share} of the nodes at a time" if self.share else "on all nodes at once"


def nodes_by_policy(config: Config, workloads: Sequence[Workload]) -> dict[Path, int | None]:
    """How many nodes are under each upgrade policy, where that is known. A percentage is of that number."""
    drivers: dict[Path, list[Workload]] = {}
    for workload in workloads:
        if workload.template.label == "driver":
            drivers.setdefault(policy_path(config, workload), []).append(workload)
    return {policy: _node_count(alike) for policy, alike in drivers.items()}


def pace_of(config: Config, workload: Workload, totals: dict[Path, int | None]) -> Pace:
    """`totals` is what `nodes_by_policy` gives."""
    if workload.is_driver:
        try:
            return _driver_pace(config, workload, totals)
        except NotKnown:
            return Pace(known=False)
    if config["policyKind"] == "GPUCluster":
        # Its manifests ignore the `daemonsets` strategy.
        return Pace() if workload.operand == "draDriver" and workload.kind == "DaemonSet" else Pace(nodes=1)
    if config["daemonsets.updateStrategy"] == "OnDelete":
        return Pace(automatic=False)
    unavailable = value_at(config.values, "daemonsets.rollingUpdate.maxUnavailable")
    if unavailable is UNKNOWN:
        return Pace(known=False)
    if unavailable is None:
        return Pace(nodes=1)
    total = _node_count([workload])
    if total is not None:
        return Pace(nodes=min(share_of(unavailable, total), total))
    number, is_percent = count_or_percent(unavailable)
    return Pace(share=_share(number)) if is_percent and number else Pace(nodes=number)


def _driver_pace(config: Config, workload: Workload, totals: dict[Path, int | None]) -> Pace:
    if (policy := upgrade_policy(config, workload)) is None:
        return Pace(automatic=False)
    driver = _driver(config, workload)
    total = totals[policy]
    number, is_percent = count_or_percent(driver.max_unavailable)
    share = ""
    if total is None and is_percent and number:
        limit, share = driver.max_parallel_upgrades or None, _share(number)
    else:
        limit = driver.upgrade_width(total or number)
    own = _node_count([workload])
    nodes = min(limit, own) if limit and own else limit
    return Pace(nodes=nodes, share=share, policy=policy, policy_limit=limit)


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


def upgrade_policy(config: Config, workload: Workload) -> Path | None:
    """Where the policy is under which the operator replaces a driver's pods. None where it surely does not."""
    if workload.template.label != "driver":
        return None
    try:
        is_automatic = _driver(config, workload).upgrades_automatically
    except NotKnown:
        is_automatic = True
    return policy_path(config, workload) if is_automatic else None


def is_paused_by_user(config: Config, workload: Workload) -> bool | None:
    """Whether the upgrade policy has `autoUpgrade` off, or `maxUnavailable` at zero. None where that is not known."""
    driver = _driver(config, workload)
    try:
        return not driver.auto_upgrade or count_or_percent(driver.max_unavailable)[0] == 0
    except NotKnown:
        return None


def rolls_out(config: Config, workload: Workload) -> bool | None:
    """Whether the operator replaces a driver's outdated pods by itself. None where that is not known yet."""
    if upgrade_policy(config, workload) is None:
        return False
    paused = is_paused_by_user(config, workload)
    return None if paused is None else not paused


def policy_path(config: Config, workload: Workload) -> Path:
    """Where a driver's upgrade policy is in the effective configuration."""
    if _driver(config, workload).policy_holder.is_object:
        return (*workload.spec, "upgradePolicy")
    return ("driver", "upgradePolicy")


def _driver(config: Config, workload: Workload) -> DriverInEffect:
    return DriverInEffect(config, int(workload.spec[1]) if workload.spec else None)


def _share(percent: int) -> str:
    return f"{percent}%" if percent < 100 else ""


def _node_count(workloads: list[Workload]) -> int | None:
    counts = {group.name: group.count for workload in workloads for group in workload.nodes}.values()
    return None if None in counts else sum(filter(None, counts)) or None
