"""What `rollout` makes of the risks of a change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent
from pulumi_gpu_operator.core.tree import map_scalars
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.hazards import NodeSet, Risk, hazard, warning
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.changes import Change, identity
from pulumi_gpu_operator.gpu.predict.evictions import driver_risks
from pulumi_gpu_operator.gpu.predict.existing_nodes import Comparison, ExistingNodes, describe
from pulumi_gpu_operator.gpu.predict.operands import Workload
from pulumi_gpu_operator.gpu.predict.rollout import Pace, rolls_out, upgrade_policy
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE

from .plan import Plan, plan_of

_ADVICE = {
    "driver-upgrade": "With `rollout`, a canary goes first and jobs finish: see docs/rollouts.md.",
    "driver-evicts": "With `rollout`, a canary goes first and jobs finish: see docs/rollouts.md.",
    "mig-layout-changes": "With `rollout`, each node is emptied and changed in its turn: see docs/rollouts.md.",
}


@dataclass(frozen=True)
class RolloutPace(Pace):
    """One wave holds for all the drivers together."""

    def __str__(self) -> str:
        return f"by the rollout, {super().__str__()}"


def with_rollout_paces(config: Config, changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(
        replace(change, pace=_pace(_plan(config))) if _is_rolled_out(config, change) else change for change in changes
    )


def driver_risks_under_rollout(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    """Without `rollout`, these are the operator's own risks."""
    config = comparison.new
    yield from driver_risks(comparison, [change for change in changes if not _is_rolled_out(config, change)])
    for change in changes:
        if change.previous and _is_rolled_out(config, change) and comparison.groups_under(change.previous):
            yield _restart(comparison, change, change.previous)
    yield from _held_back_changes(comparison)


def node_risks_under_rollout(comparison: Comparison, risks: Iterable[Risk]) -> Iterator[Risk]:
    for risk in risks:
        groups = [group for group in comparison.groups if group.live == risk.nodes]
        is_layout = risk.finding.rule == "mig-layout-changes"
        yield _layout_change(comparison, risk, groups) if is_layout and _is_staged(comparison, groups) else risk


def with_advice(config: Config, risk: Risk) -> Risk:
    advice = _ADVICE.get(risk.finding.rule)
    if advice is None or "rollout" in config.values or "okeAddons" in config.values:
        return risk
    if config.origin != "model" and risk.finding.rule == "mig-layout-changes":
        return risk
    if config.origin != "model":
        advice = advice.replace("`rollout`", "`gpuop rollout`")
    return replace(risk, finding=replace(risk.finding, fix=f"{risk.finding.fix} {advice}".lstrip()))


def _plan(config: Config) -> Plan:
    return plan_of(map_scalars(config["rollout"], known), [])


def _pace(plan: Plan) -> Pace:
    number, is_percent = count_or_percent(plan.wave)
    if is_percent:
        return RolloutPace(share=f"{number}%", policy=("rollout",))
    return RolloutPace(nodes=number, policy=("rollout",), policy_limit=number)


def _is_rolled_out(config: Config, change: Change) -> bool:
    return change.previous is not None and _has_rollout(config, change.workload)


def _has_rollout(config: Config, workload: Workload) -> bool:
    """Whether the operator replaces its pods, and only on the nodes that the rollout hands over."""
    if "rollout" not in config.values or not workload.is_driver:
        return False
    return upgrade_policy(config, workload) is not None and rolls_out(config, workload) is False


def _jobs(plan: Plan) -> str:
    if plan.evict_after_seconds is None:
        return "Each node is cordoned, and waits for its GPU pods to end."
    return f"GPU pods that still run {plan.evict_after_seconds} seconds after their node's cordon are evicted."


def _restart(comparison: Comparison, change: Change, old: Workload) -> Risk:
    config, plan, at = comparison.new, _plan(comparison.new), change.causes[0].written
    groups = list(comparison.groups_under(old).values())
    verb = "restarts" if change.certain and not comparison.hypothetical else "may restart"
    title = f"NVIDIADriver `{old.driver_name}`" if old.spec else "the driver"
    message = f"This {verb} {title} on {describe(groups)}, {_pace(plan)}. {_jobs(plan)}"
    version = (*(change.workload.spec or ("driver",)), "version")
    is_chosen = any(cause.at == version and cause.certain and config.gave(cause.written) for cause in change.causes)
    if plan.evict_after_seconds is None:
        risk = warning("driver-rollout", at, message)
    elif is_chosen:
        risk = warning("driver-upgrade", at, message, evicts=None)
    else:
        evidence = [identity(change.workload), [[cause.at, cause.values] for cause in change.causes]]
        risk = hazard("driver-evicts", at, message, evidence, evicts=None)
    return risk.on([NodeSet.labelled(old.template.setting("driver.nodeSelector") or {})])


def _held_back_changes(comparison: Comparison) -> Iterator[Risk]:
    """Nothing records whether nodes still wait for an earlier change, so some may."""
    old, new = comparison.old, comparison.new
    if comparison.hypothetical or not any(_has_rollout(new, workload) for workload in comparison.workloads_after):
        return
    deadline = _plan(new).evict_after_seconds
    if "rollout" in old.values:
        before = _plan(old).evict_after_seconds
        is_new = deadline is not None and (before is None or deadline < before)
    else:
        is_new = any(workload.is_driver and not rolls_out(old, workload) for workload in comparison.workloads_before)
    if is_new:
        message = f"The rollout takes each node that still waits for an earlier change. {_jobs(_plan(new))}"
        yield warning("driver-upgrades-start", "rollout", message, evicts=False if deadline is None else None)


def _is_staged(comparison: Comparison, groups: list[ExistingNodes]) -> bool:
    """Whether the component sees the new layout coming, and so keeps the MIG manager off those nodes first."""
    old, new = comparison.old, comparison.new
    if "rollout" not in new.values or "okeAddons" in new.values or new.origin != "model":
        return False
    if not old.deploys("migManager"):
        return False
    try:
        node_setup.own_layouts(old, MIG_FILE)
        node_setup.own_layouts(new, MIG_FILE)
        return all(_keeps_label(group) or group.after.get("nodeNames") for group in groups)
    except NotKnown:
        return False


def _keeps_label(group: ExistingNodes) -> bool:
    return node_setup.label(group.before, labels.MIG_CONFIG) == node_setup.label(group.after, labels.MIG_CONFIG)


def _layout_change(comparison: Comparison, risk: Risk, groups: list[ExistingNodes]) -> Risk:
    plan = _plan(comparison.new)
    nodes = describe(groups) or "any nodes that use an edited layout"
    message = f"`pulumi up` changes the MIG layout of {nodes} {_pace(plan)}. {_jobs(plan)}"
    if plan.evict_after_seconds is None:
        return replace(warning("mig-rollout", risk.finding.at, message), nodes=risk.nodes)
    return replace(risk, finding=replace(risk.finding, message=message, fix=""), evicts=None, only_if_busy=True)
