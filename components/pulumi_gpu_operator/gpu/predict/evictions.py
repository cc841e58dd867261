"""What a change does to the drivers, and so to the workloads that use them."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.fleet.hazards import Concern, NodeSet, hazard, on_nodes, warning
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.resolve.pool_drivers import driver_name

from .changes import Change, identity, is_reinstalled
from .existing_nodes import Sides
from .nodes import selected
from .operands import Workload
from .rollout import upgrade_policy

_IMMUTABLE = ("driverType", "usePrecompiled")
_NO_LONGER_NEEDED = "The pools no longer need them. To keep them, give a pool an empty `driver`."
_NEW_RELEASE = (
    "Pinning `driver.version` keeps the driver's version, but not its pods."
    " To choose when they restart, set the upgrade policy's `autoUpgrade` to false."
)


def driver_concerns(sides: Sides, changes: Sequence[Change]) -> Iterator[Concern]:
    for change in changes:
        if change.previous and change.workload.is_driver and change.previous.nodes and change.workload.nodes:
            yield _restart(sides, change, change.previous).on(_served(change.previous))
    drivers = [workload for workload in sides.after if workload.is_driver]
    kept = {} if is_reinstalled(sides) else {identity(workload): workload for workload in drivers}
    empty = {nodes.name for nodes in sides.existing if largest_size(nodes.before) == 0}
    were = {identity(workload) for workload in sides.before}
    for old in (workload for workload in sides.before if workload.is_driver):
        new = kept.get(identity(old))
        if new and new.refusal:
            continue
        pools = _pools(old)
        if lost := [pool for pool in pools if pool not in empty and (not new or pool not in _pools(new))]:
            heirs = [other for other in drivers if _pools(other).keys() & lost]
            yield _removal(sides, old, lost, heirs, True).on(_served(old))
        elif new:
            yield from _undeclared_moves(sides, old, new, [w for w in drivers if identity(w) not in were])
            if pools and upgrade_policy(sides.old, old) is None and upgrade_policy(sides.new, new) is not None:
                message = (
                    f"Automatic upgrades start for {_the(new)}: any pod that missed an earlier change is replaced."
                )
                yield warning("driver-upgrades-start", _at(new, "upgradePolicy"), message)


def _restart(sides: Sides, change: Change, old: Workload) -> Concern:
    driver, at = change.workload, change.causes[0].at
    by = f"The change to {', '.join(f'`{path}`' for path in change.paths)}" if len(change.paths) > 1 else "This"
    where = f"{_the(driver)} on {on_nodes(*_pools(old))}"
    if upgrade_policy(sides.new, driver) is None:
        message = f"{by} reaches {where} only as you delete its pods: automatic upgrades do not apply."
        return warning("driver-restart-pending", at, message)
    reinstalls = [cause for cause in change.causes if cause.installs]
    evicting = reinstalls if sides.new.release.has(behaviours.DRIVER_RESTARTS_IN_PLACE) else change.causes
    restarts = f"{'restarts' if change.certain else 'may restart'} {where}, {change.pace}"
    if not evicting:
        return warning("driver-restarts", at, f"{by} {restarts}. Each node is cordoned, and keeps its GPU pods.")
    certain = any(cause.certain for cause in evicting)
    evicted = f"GPU workloads {'are' if certain else 'may be'} evicted."
    # A version that is not known yet may turn out the same, and so excuses nothing else.
    chosen = _chosen_version(sides.new, old, driver)
    if chosen or (chosen is None and all(cause.at == _at(driver, "version") for cause in evicting)):
        return warning(
            "driver-upgrade", _at(driver, "version"), f"The new version {restarts}. {evicted}", evicts=certain or None
        )
    fix = _NEW_RELEASE if sides.old.release.version != sides.new.release.version else ""
    evidence = [identity(driver), [[cause.at, cause.values] for cause in change.causes]]
    return hazard("driver-evicts", evicting[0].at, f"{by} {restarts}. {evicted}", evidence, fix, evicts=certain or None)


def _removal(sides: Sides, old: Workload, pools: list[str], heirs: list[Workload], certain: bool) -> Concern:
    loses = f"{'removes' if certain else 'may remove'} {_the(old)} from {on_nodes(*pools)}"
    effect = f"{loses}, all at once and outside the upgrade policy. Their GPU workloads stop."
    evidence = [identity(old), pools, [[identity(heir), _images(heir)] for heir in heirs]]
    owner = next((spec for spec in sides.new["nvidiaDrivers"] if f"NVIDIADriver/{spec['name']}" == old.owner), None)
    if heirs and bool(old.spec) != bool(heirs[0].spec):
        if not old.spec and sides.new.release.has(behaviours.GRADUAL_MOVE_TO_NVIDIA_DRIVERS):
            effect = f"replaces the driver on {on_nodes(*pools)}, under the upgrade policy. GPU workloads are evicted."
        message = f"The move {'from' if old.spec else 'to'} NVIDIADrivers {effect}"
        why = _NO_LONGER_NEEDED if old.spec else "Pools with their own OS or driver need them."
        fix = "" if sides.new.gave("driver.useNvidiaDriverCRD") else why
        return hazard(
            "driver-mode-changes", "driver.useNvidiaDriverCRD", message, evidence, fix, evicts=certain or None
        )
    for key in _IMMUTABLE if owner else ():
        if differs(old.template.setting(f"driver.{key}"), value_at(owner, key) or None) is not False:
            message = f"`{key}` is immutable, so the object is deleted and made again. That {effect}"
            return hazard("driver-replaced", _at(old, key), message, evidence, evicts=certain or None)
    others = [heir for heir in heirs if heir.owner != old.owner]
    if owner and heirs == others and heirs and all(_chosen_version(sides.new, old, heir) for heir in heirs):
        return warning(
            "driver-upgrade", _at(heirs[0], "version"), f"A driver of their own {effect}", evicts=certain or None
        )
    return hazard("driver-removed", old.spec or old.operand, f"This {effect}", evidence, evicts=certain or None)


def _undeclared_moves(sides: Sides, old: Workload, new: Workload, created: list[Workload]) -> Iterator[Concern]:
    """Where selectors go by labels that no pool declares, which nodes change drivers cannot be told."""
    was, now = (workload.template.setting("driver.nodeSelector") or {} for workload in (old, new))
    added = {key: value for key, value in now.items() if differs(was.get(key), value) is not False}
    undecided = {
        g.name for g, picks in zip(sides.nodes_after, selected(added, sides.nodes_after), strict=True) if picks is None
    }
    yields = new.spec and sides.new.release.has(behaviours.FALLBACK_DRIVER) and new.template.setting("driver.default")
    heirs = [other for other in created if other.owner != new.owner and _pools(other).keys() & _pools(old)]
    if pools := [
        pool for pool in _pools(old) if pool in undecided or (yields and any(pool in _pools(h) for h in heirs))
    ]:
        yield _removal(sides, old, pools, heirs, False).on(_served(old))


def _chosen_version(config: Config, old: Workload, new: Workload) -> bool | None:
    """Whether the driver's version changes to one that the user wrote. None where it is not known yet."""
    before, after = _version(old), _version(new)
    name, given = new.owner.partition("/")[2], config.given
    places = [given.get("driver"), given.get("vgpuManager")]
    places += (driver for driver in given.get("nvidiaDrivers", []) if driver["name"] == name)
    places += (pool.get("driver") for pool in given.get("pools", []) if driver_name(pool) == name)
    written = (version for place in places if (version := value_at(place, "version")) is not None)
    if not any(differs(value, after) is not True for value in written):
        return False
    return differs(before, after)


def _served(driver: Workload) -> list[NodeSet]:
    return [NodeSet.labelled(driver.template.setting("driver.nodeSelector") or {})]


def _version(driver: Workload) -> Any:
    return driver.template.setting("vgpuManager.version" if driver.operand == "vgpuManager" else "driver.version")


def _images(driver: Workload) -> list[Any]:
    return [image.reference for image in driver.images.values() if image.reference is not UNKNOWN]


def _pools(workload: Workload) -> dict[str, None]:
    return dict.fromkeys(group.name for group in workload.nodes)


def _at(driver: Workload, key: str) -> Path:
    return (*(driver.spec or (driver.operand,)), key)


def _the(driver: Workload) -> str:
    if driver.spec:
        return f"NVIDIADriver `{driver.owner.partition('/')[2]}`"
    return "the vGPU manager" if driver.operand == "vgpuManager" else "the driver"
