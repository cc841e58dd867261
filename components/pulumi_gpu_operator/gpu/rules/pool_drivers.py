"""Which driver each node gets."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.kubernetes.selectors import Selectors
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, map_scalars
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict.drivers import gets_driver
from pulumi_gpu_operator.gpu.predict.nodes import declared_nodes
from pulumi_gpu_operator.gpu.resolve.pool_drivers import driver_name, needs_driver
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver

from .embedded import each_pool
from .sources import docs

_GUIDE = docs("gpu-driver-configuration")


@rule(
    "error", fix="Turn on NVIDIADriver objects: `driver.useNvidiaDriverCRD`, in Helm `nvidiaDriverCRD`.", source=_GUIDE
)
def one_driver_for_several_systems(config: Config) -> Problems:
    """A ClusterPolicy's own driver serves nodes of one operating system."""
    operands = [label for key, label in (("driver", "driver"), ("vgpuManager", "vgpu-manager")) if config.deploys(key)]
    if config["driver.useNvidiaDriverCRD"] or not operands:
        return
    if not any(gets_driver(config, pool, one) for _, pool in config.pools_with("os", "--node-os") for one in operands):
        return
    # The operator takes the OS from any GPU node, even one that gets no driver.
    tags = sorted(filter(None, {group.os_tag(config.release) for group in declared_nodes(config)}))
    # OpenShift's Driver Toolkit has a DaemonSet for each release of its OS.
    if len(tags) > 1 and not all(tag.startswith("rhcos") for tag in tags):
        message = (
            f"The nodes run {' and '.join(tags)}, but a ClusterPolicy has one driver image. It flips between them,"
            " and every flip reloads the driver across the cluster."
        )
        fix = "The add-on has one driver for all nodes: use one node image." if "okeAddons" in config.values else ""
        yield Problem("driver.useNvidiaDriverCRD", message, fix)


def _selector(driver: ResolvedDriver) -> dict[str, str]:
    pairs = known(driver.get("nodeSelector", {})).items()
    return {key: known(value) for key, value in pairs if key != labels.GPU_PRESENT}


def _unless_they_differ(selectors: dict[int, dict[str, str]]) -> Iterator[tuple[int, int]]:
    """Pairs that agree on every key that they share. Selectors with the same keys are compared by lookup."""
    groups: dict[frozenset[str], list[int]] = {}
    for index, selector in selectors.items():
        groups.setdefault(frozenset(selector), []).append(index)
    for one, other in combinations_with_replacement(groups, 2):
        shared = sorted(one & other)
        first = {tuple(selectors[index][key] for key in shared): index for index in reversed(groups[one])}
        for index in groups[other]:
            if (match := first.get(tuple(selectors[index][key] for key in shared), index)) != index:
                yield min(match, index), max(match, index)


@rule("error", fix="Give the two NVIDIADrivers selectors with different values for one label.", source=_GUIDE)
def nvidia_drivers_overlap(config: Config) -> Problems:
    """No node matches two NVIDIADrivers."""
    drivers = config["nvidiaDrivers"] or []
    selectors = {index: _selector(driver) for index, driver in enumerate(drivers) if not driver.get("default")}
    if len(selectors) < 2:
        return
    pools = {driver_name(pool): index for index, pool in enumerate(config["pools"] or [])}
    own = len(config.given.get("nvidiaDrivers", []))

    def problem(pair: tuple[int, ...], verb: str, certain: bool) -> Problem:
        names = [drivers[index]["name"] for index in pair]
        at: Path = ("pools", pools[names[1]]) if pair[1] >= own and names[1] in pools else ("nvidiaDrivers", pair[1])
        message = f"`{names[0]}` and `{names[1]}` {verb} the same nodes, and the operator then reconciles neither."
        return Problem(at, message, severity=None if certain else "warning")

    lookup = Selectors(selectors)
    matches = (lookup.matching(labels_of(pool)) for pool in config["pools"] or [])
    shown = {tuple(found[:2]) for found in matches if len(found) > 1}
    yield from (problem(pair, "select", True) for pair in sorted(shown))
    for pair in _unless_they_differ(selectors):
        fewer, more = sorted((selectors[index] for index in pair), key=len)
        if fewer.items() <= more.items():
            yield problem(pair, "select", True)
        # No node is in two pools, whatever their selectors allow.
        elif pair not in shown and pair[0] < own:
            yield problem(pair, "may select", False)


@rule("error", fix="Give the pool a `driver`, or list an NVIDIADriver that selects it.", source=_GUIDE)
def pool_without_driver(config: Config) -> Problems:
    """Where NVIDIADrivers are listed, each pool is served by one, and none replaces a pool's own `driver`."""
    listed = config.given.get("nvidiaDrivers", [])
    if not listed or not config["pools"] or not config["driver.enabled"]:
        return
    names = {driver["name"] for driver in listed}
    lookup = Selectors(dict(enumerate(map(_selector, config["nvidiaDrivers"]))))

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        carried = map_scalars(labels_of(pool), known)
        if "driver" in pool and driver_name(pool) in names:
            message = "The pool's `driver` is not used, since `nvidiaDrivers` has an entry with the pool's name."
            yield Problem((*at, "driver"), message, "Remove or rename one of the two.")
        elif needs_driver(config.values, pool) and not (lookup.matching(carried) or lookup.possible(carried)):
            yield Problem(at, "No NVIDIADriver selects these nodes, so they get no driver.")

    yield from each_pool(config, judge)
