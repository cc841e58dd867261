"""An NVIDIADriver for each pool, where one driver cannot serve them all."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, copied, get
from pulumi_gpu_operator.fleet.pools import selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver


def add_pool_drivers(config: Config, everywhere: bool) -> None:
    """`everywhere` says that there is one pool, which covers the cluster and so needs no selector."""
    values = config.values
    is_ruled_out = get(config.given, "driver.useNvidiaDriverCRD") is False or "okeAddons" in values
    if is_ruled_out or not get(values, "driver.enabled") or values["policyKind"] == "none":
        return
    served = [pool for pool in values["pools"] if needs_driver(values, pool)]
    special = [pool for pool in served if "driver" in pool or _hosts_vgpus(pool)]
    if values.get("nvidiaDrivers"):
        values["nvidiaDrivers"] += [_driver(pool) for pool in _not_yet_served(values["nvidiaDrivers"], special)]
        return

    with_own_driver = _pools_with_own_driver(config, served, special)
    if not with_own_driver:
        return
    values["driver"]["useNvidiaDriverCRD"] = True
    values["nvidiaDrivers"] = [_driver(pool) for pool in with_own_driver]
    if everywhere:
        del values["nvidiaDrivers"][0]["nodeSelector"]
    elif config.release.has(behaviours.FALLBACK_DRIVER):
        # For nodes in no pool. In earlier releases a driver without a selector clashes with all the others.
        values["nvidiaDrivers"].insert(0, {"name": "default"})


def _pools_with_own_driver(
    config: Config, served: list[ResolvedPool], special: list[ResolvedPool]
) -> list[ResolvedPool]:
    """`served` pools need a driver, and `special` ones cannot share it. The rest get their own only if they must."""
    values = config.values
    if not get(values, "driver.useNvidiaDriverCRD") and values["policyKind"] != "GPUCluster":
        # The ClusterPolicy's driver has one image, and so serves one OS.
        systems = {pool["os"] for pool in values["pools"] if "os" in pool}
        return served if len(systems) > 1 or any("driver" in pool for pool in served) else []
    has_default_driver = "nvidiaDrivers" not in values and values["defaults"] == "chart"
    if has_default_driver:
        values["nvidiaDrivers"] = [{"name": "default"}]
        # That driver serves any OS, so it stays where it can yield nodes to the others.
        if config.release.has(behaviours.FALLBACK_DRIVER):
            return special
    return served if special else []


def needs_driver(values: Tree, pool: ResolvedPool) -> bool:
    if _hosts_vgpus(pool):
        return bool(get(values, "vgpuManager.enabled"))
    return bool(pool.get("workload", "container") == "container")


def driver_name(pool: ResolvedPool) -> str:
    # No pool has a dot in its name, so this cannot be another's.
    return "default.pool" if pool["name"] == "default" else str(pool["name"])


def _hosts_vgpus(pool: ResolvedPool) -> bool:
    return pool.get("workload") == "vm-vgpu"


def _not_yet_served(listed: list[ResolvedDriver], pools: list[ResolvedPool]) -> list[ResolvedPool]:
    names = {driver["name"] for driver in listed}
    has_manager = any(driver.get("driverType") == "vgpu-host-manager" for driver in listed)
    return [pool for pool in pools if driver_name(pool) not in names and ("driver" in pool or not has_manager)]


def _driver(pool: ResolvedPool) -> Tree:
    kind = {"driverType": "vgpu-host-manager"} if _hosts_vgpus(pool) else {}
    return {"name": driver_name(pool), **kind, **copied(pool.get("driver", {})), "nodeSelector": {**selector_of(pool)}}
