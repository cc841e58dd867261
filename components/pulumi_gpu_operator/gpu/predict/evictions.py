"""What a change does to the drivers, and so to the workloads that use them."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.fleet.hazards import NodeSet, Risk, hazard, warning
from pulumi_gpu_operator.fleet.pools import is_surely_empty
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.resolve.pool_drivers import driver_name

from .changes import Change, identity, is_reinstalled
from .existing_nodes import Comparison, ExistingNodes, describe
from .operands import Workload
from .rollout import is_paused_by_user, policy_path, rolls_out, upgrade_policy

_IMMUTABLE = ("driverType", "usePrecompiled")
_NO_LONGER_NEEDED = "The pools no longer need them. To keep them, give a pool an empty `driver`."
_NEW_RELEASE = (
    "Pinning `driver.version` keeps the driver's version, but not its pods."
    " To choose when they restart, set the upgrade policy's `autoUpgrade` to false."
)
_LATE_PAUSE = "The operator may see this change before the setting that pauses upgrades. Apply that one first, alone."
_MOVE_SLOWLY = "To choose the pace, empty and move a few nodes in each update."


def driver_risks(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    for change in changes:
        if change.previous and change.workload.is_driver:
            yield from _restart(comparison, change, change.previous)
    drivers = [workload for workload in comparison.workloads_after if workload.is_driver]
    kept = {} if is_reinstalled(comparison) else {identity(workload): workload for workload in drivers}
    for old in comparison.workloads_before:
        new = kept.get(identity(old))
        if not old.is_driver or (new and new.refusal):
            continue
        staying = _staying(comparison, old, new) if new else {}
        lost = [
            group
            for key, group in comparison.groups_under(old).items()
            if key not in staying and not is_surely_empty(group.before)
        ]
        if comparison.hypothetical:
            yield from (_removal(comparison, old, [group], drivers) for group in lost)
        elif lost:
            yield _removal(comparison, old, lost, drivers)
        if new and staying:
            yield from _resumption(comparison, old, new)


def _restart(comparison: Comparison, change: Change, old: Workload) -> Iterator[Risk]:
    if groups := list(_staying(comparison, old, change.workload).values()):
        where = f"{_title(old)} on {describe(groups[:1] if comparison.hypothetical else groups)}"
        yield _judge_restart(comparison, change, old, where).on([_selected_nodes(old)])


def _judge_restart(comparison: Comparison, change: Change, old: Workload, where: str) -> Risk:
    config, driver, at = comparison.new, change.workload, change.causes[0].written
    paths = ", ".join(f"`{path}`" for path in change.paths)
    subject = f"The change to {paths}" if len(change.paths) > 1 else "This"
    late_pause = _may_pause_late(comparison, old, driver)
    if rolls_out(config, driver) is False and not late_pause:
        if upgrade_policy(config, driver) is None:
            message = f"{subject} reaches {where} only as you delete its pods: automatic upgrades do not apply."
        else:
            message = f"{subject} waits to reach {where}: `maxUnavailable` is zero. A cordoned node starts even so."
        return warning("driver-restart-pending", at, message)

    is_sure = not late_pause and not comparison.hypothetical
    restarts = f"{'restarts' if change.certain and is_sure else 'may restart'} {where}"
    if not late_pause:
        restarts += f", {change.pace}"
    in_place = config.release.has(behaviours.DRIVER_RESTARTS_IN_PLACE)
    evicting = [cause for cause in change.causes if cause.installs or not in_place]
    if not evicting:
        return warning("driver-restarts", at, f"{subject} {restarts}. Each node is cordoned, and keeps its GPU pods.")

    evicts = True if is_sure and any(cause.certain for cause in evicting) else None
    evicted = f"GPU workloads {'are' if evicts else 'may be'} evicted."
    # A version that is not known yet may turn out the same, and so excuses nothing else.
    chosen = _is_chosen_version(config, old, driver)
    only_version = all(cause.at == _path(driver, "version") for cause in evicting)
    if not late_pause and (chosen or (chosen is None and only_version)):
        at = comparison.written_after.of(_path(driver, "version"))
        return warning("driver-upgrade", at, f"The new version {restarts}. {evicted}", evicts=evicts)
    fix = ""
    if late_pause:
        fix = _LATE_PAUSE
    elif comparison.old.release.version != config.release.version:
        fix = _NEW_RELEASE
    evidence = [identity(driver), [[cause.at, cause.values] for cause in change.causes]]
    return hazard("driver-evicts", evicting[0].written, f"{subject} {restarts}. {evicted}", evidence, fix, evicts)


def _may_pause_late(comparison: Comparison, old: Workload, new: Workload) -> bool:
    """Whether this change pauses upgrades, and the operator may act on the rest of it before it sees the pause."""
    before, after = comparison.old, comparison.new
    if rolls_out(before, old) is False or rolls_out(after, new) is not False:
        return False
    is_one_object = not new.spec or after.release.has(behaviours.UPGRADE_POLICY_PER_DRIVER)
    if is_one_object and before.release.version == after.release.version:
        return False
    # The component writes a paused upgrade policy before anything else. Helm and kubectl do not.
    return not (after.origin == "model" and is_paused_by_user(after, new))


def _resumption(comparison: Comparison, old: Workload, new: Workload) -> Iterator[Risk]:
    """Nothing records whether a change was held back during the pause, so one may have been."""
    if rolls_out(comparison.old, old) or rolls_out(comparison.new, new) is False:
        return
    message = (
        f"Automatic upgrades start for {_title(new)}. Each pod that missed an earlier change is replaced,"
        " and GPU workloads on its node may be evicted."
    )
    nodes = [_selected_nodes(old)]
    if is_paused_by_user(comparison.old, old) is not False:
        at = comparison.written_after.of(policy_path(comparison.new, new))
        yield warning("driver-upgrades-start", at, message, evicts=None).on(nodes)
    else:
        fix = "Sandbox workloads kept them off. To choose when they start, set `autoUpgrade` to false."
        risk = hazard("driver-upgrades-start", "sandboxWorkloads", message, [identity(new)], fix, evicts=None)
        yield risk.on(nodes, only_if_busy=True)


def _removal(comparison: Comparison, old: Workload, lost: list[ExistingNodes], drivers: list[Workload]) -> Risk:
    """The driver's pods are deleted from those nodes, whether or not another driver takes them over."""
    keys = [group.key for group in lost]
    successors = [driver for driver in drivers if any(nodes.name in keys for nodes in driver.nodes)]
    evidence = [identity(old), keys, [[identity(driver), _images(driver)] for driver in successors]]
    evidence += [group.names for group in lost if group.names]
    rule, at, message, fix = _explain_removal(comparison, old, describe(lost), successors)
    risk = hazard(rule, at, message, evidence, fix, evicts=None if comparison.hypothetical else True)
    if old.spec:
        is_deleted = all(spec["name"] != old.driver_name for spec in comparison.new["nvidiaDrivers"])
    else:
        is_deleted = all(identity(driver) != identity(old) for driver in drivers)
    if is_deleted or is_reinstalled(comparison):
        return risk.on([_selected_nodes(old)])
    return risk.on(nodes for group in lost for nodes in group.live)


def _explain_removal(
    comparison: Comparison, old: Workload, nodes: str, successors: list[Workload]
) -> tuple[str, Path, str, str]:
    """The rule, the path, the message and the fix."""
    config = comparison.new
    removes = "may remove" if comparison.hypothetical else "removes"
    effect = f"{removes} {_title(old)} from {nodes}, all at once and outside the upgrade policy."
    effect += " Their GPU workloads stop."
    if successors and bool(old.spec) != bool(successors[0].spec):
        if not old.spec and config.release.has(behaviours.GRADUAL_MOVE_TO_NVIDIA_DRIVERS):
            effect = f"replaces the driver on {nodes}, under the upgrade policy. GPU workloads are evicted."
        message = f"The move {'from' if old.spec else 'to'} NVIDIADrivers {effect}"
        why = _NO_LONGER_NEEDED if old.spec else "Pools with their own OS or driver need them."
        fix = "" if config.gave("driver.useNvidiaDriverCRD") else why
        return "driver-mode-changes", ("driver", "useNvidiaDriverCRD"), message, fix

    for index, spec in enumerate(config["nvidiaDrivers"]):
        if spec["name"] != old.driver_name:
            continue
        for key in _IMMUTABLE:
            if differs(old.template.setting(f"driver.{key}"), value_at(spec, key) or None) is not False:
                message = f"`{key}` is immutable, so the object is deleted and made again. That {effect}"
                return "driver-replaced", comparison.written_after.of(("nvidiaDrivers", index, key)), message, ""

    if others := [driver for driver in successors if driver.owner != old.owner]:
        message = f"The move to {' and '.join(dict.fromkeys(map(_title, others)))} {effect}"
        at = comparison.written_after.of(others[0].spec or (others[0].operand,))
        return "driver-removed", at, message, _MOVE_SLOWLY
    return "driver-removed", comparison.written_before.of(old.spec or (old.operand,)), f"This {effect}", ""


def _is_chosen_version(config: Config, old: Workload, new: Workload) -> bool | None:
    """Whether the driver's version changes to one that the user wrote. None where it is not known yet."""
    given = config.given
    sections = [given.get("driver"), given.get("vgpuManager")]
    sections += [driver for driver in given.get("nvidiaDrivers", []) if driver["name"] == new.driver_name]
    sections += [pool.get("driver") for pool in given.get("pools", []) if driver_name(pool) == new.driver_name]
    written = [value_at(section, "version") for section in sections]
    if all(version is None or differs(version, _version(new)) for version in written):
        return False
    return differs(_version(old), _version(new))


def _staying(comparison: Comparison, old: Workload, new: Workload) -> dict[str, ExistingNodes]:
    after = comparison.groups_under(new)
    return {key: group for key, group in comparison.groups_under(old).items() if key in after}


def _selected_nodes(driver: Workload) -> NodeSet:
    return NodeSet.labelled(driver.template.setting("driver.nodeSelector") or {})


def _version(driver: Workload) -> Any:
    return driver.template.setting("vgpuManager.version" if driver.operand == "vgpuManager" else "driver.version")


def _images(driver: Workload) -> list[Any]:
    return [image.reference for image in driver.images.values() if image.reference is not UNKNOWN]


def _path(driver: Workload, key: str) -> Path:
    return (*(driver.spec or (driver.operand,)), key)


def _title(driver: Workload) -> str:
    if driver.spec:
        return f"NVIDIADriver `{driver.driver_name}`"
    return "the vGPU manager" if driver.operand == "vgpuManager" else "the driver"
