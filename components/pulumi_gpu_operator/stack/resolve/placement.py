"""Tolerations for the pools' taints, and a place for what does not belong on GPU nodes."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.selectors import Selectors
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.tree import Tree, get, put
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver

INFRASTRUCTURE = ("operator", "nfd.master", "nfd.gc")


def place_infrastructure(config: Config) -> None:
    values = config.values
    for part in INFRASTRUCTURE:
        if get(values, f"{part.partition('.')[0]}.enabled"):
            if selector := get(values, "infrastructure.nodeSelector"):
                put(values, f"{part}.nodeSelector", {**selector, **get(values, f"{part}.nodeSelector", {})})
            _tolerate(values, f"{part}.tolerations", get(values, "infrastructure.taints", []), [])


def tolerate_pools(config: Config) -> None:
    values = config.values
    taints = [taint for pool in values["pools"] for taint in pool["taints"]]
    shared = get(values, "daemonsets.tolerations") or [GPU_TOLERATION]
    extended = _tolerate(values, "daemonsets.tolerations", taints, [GPU_TOLERATION])
    if get(values, "nfd.enabled"):
        _tolerate(values, "nfd.worker.tolerations", taints, [])
    drivers = values.get("nvidiaDrivers", [])
    for driver, needed in zip(drivers, _taints_by_driver(drivers, values["pools"]), strict=True):
        if extended and driver.get("inherit") is not False:
            # A driver does not inherit what other pools need, or a new pool would restart it.
            driver.setdefault("tolerations", list(shared))
        if "tolerations" in driver or driver.get("inherit") is False:
            own = driver.get("tolerations", [])
            in_effect = [GPU_TOLERATION, *own]
            added = tolerating(in_effect, needed)[len(in_effect) :]
            if added:
                driver["tolerations"] = own + added


def _tolerate(values: Tree, path: str, taints: list[str], built_in: list[Tree]) -> bool:
    """Adds the tolerations that the taints need, and tells whether there were any to add."""
    before = get(values, path) or built_in
    after = tolerating(before, taints)
    extended = len(after) > len(before)
    if extended:
        put(values, path, after)
    return extended


def _taints_by_driver(drivers: list[ResolvedDriver], pools: list[ResolvedPool]) -> list[list[str]]:
    """A pool's taints go to the drivers that select it by label, or else to all that might."""
    selectors = Selectors({index: driver.get("nodeSelector", {}) for index, driver in enumerate(drivers)})
    taints: list[list[str]] = [[] for _ in drivers]
    for pool in pools:
        if pool["taints"]:
            by_label = [index for index in selectors.matching(labels_of(pool)) if drivers[index].get("nodeSelector")]
            for index in by_label or selectors.possible(labels_of(pool)):
                taints[index] += pool["taints"]
    return taints
