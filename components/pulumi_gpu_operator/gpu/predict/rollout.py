"""How a changed pod template reaches the nodes.

Source: controllers/upgrade_controller.go and internal/predicates in github.com/NVIDIA/gpu-operator.
"""

from dataclasses import dataclass
from typing import Any

from pulumi_gpu_operator.core.comparison import is_unknown, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, share_of
from pulumi_gpu_operator.gpu import behaviours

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

    def __str__(self) -> str:
        if not self.automatic:
            return "when each pod is deleted by hand"
        if not self.known:
            return "at a pace that is not known yet"
        if self.nodes == 0:
            return "on no node, since `maxUnavailable` is zero"
        if self.nodes:
            return f"{self.nodes} node{'s' * (self.nodes > 1)} at a time"
        return f"{self.share} of the nodes at a time" if self.share else "on all nodes at once"


def pace_of(config: Config, workload: Workload) -> Pace:
    if workload.is_driver:
        if (policy := upgrade_policy(config, workload)) is None:
            return Pace(automatic=False)
        parallel, unavailable = value_at(policy, "maxParallelUpgrades"), value_at(policy, "maxUnavailable")
        return _limited(workload, 1 if parallel is None else parallel, "25%" if unavailable is None else unavailable)
    if config["policyKind"] == "GPUCluster":
        # Its manifests ignore the `daemonsets` strategy.
        return Pace() if workload.operand == "draDriver" and workload.kind == "DaemonSet" else Pace(nodes=1)
    if config["daemonsets.updateStrategy"] == "OnDelete":
        return Pace(automatic=False)
    unavailable = value_at(config.values, "daemonsets.rollingUpdate.maxUnavailable")
    return _limited(workload, 0, 1 if unavailable is None else unavailable)


def upgrade_policy(config: Config, driver: Workload) -> Any:
    """The policy under which the operator replaces a driver's pods, or None where it does not."""
    if driver.template.label != "driver":
        return None
    if driver.spec and config.release.has(behaviours.UPGRADE_POLICY_PER_DRIVER):
        policy = value_at(config.values, (*driver.spec, "upgradePolicy"))
        return None if value_at(policy, "autoUpgrade") is False else {} if policy is None else policy
    policy = value_at(config.values, "driver.upgradePolicy")
    automatic = value_at(policy, "autoUpgrade")
    return policy if (automatic is UNKNOWN or automatic) and not config["sandboxWorkloads.enabled"] else None


def _limited(workload: Workload, parallel: Any, unavailable: Any) -> Pace:
    if is_unknown([parallel, unavailable]):
        return Pace(known=False)
    counts = [group.count for group in workload.nodes]
    total = None if None in counts else sum(filter(None, counts)) or None
    number, is_percent = count_or_percent(unavailable)
    if is_percent and number and total is None:
        return Pace(nodes=parallel or None, share=f"{number}%" if number < 100 else "")
    return Pace(
        nodes=min(limit for limit in (share_of(unavailable, total or 0), parallel or None, total) if limit is not None)
    )
