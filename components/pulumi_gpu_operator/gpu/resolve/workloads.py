"""Pools for virtual machines and Kata."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.pools import require_label
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu import behaviours

from .layout_files import VGPU_FILE, add_layouts

KATA = ("kata", "confidential")


def node_workload(pool: ResolvedPool) -> str:
    """The workload as the operator names it, to which Kata is one more user of passed-through GPUs."""
    workload: str = pool.get("workload", "container")
    return "vm-passthrough" if workload in KATA else workload


def cc_mode(pool: ResolvedPool) -> str:
    # The chart's default is on, which plain Kata cannot use.
    return str(pool.get("ccMode", "on")) if pool["workload"] == "confidential" else "off"


def apply_workloads(config: Config, everywhere: bool) -> None:
    values, pools = config.values, config.values["pools"]
    sandboxed = [pool for pool in pools if node_workload(pool) != "container"]
    if sandboxed:
        config.derive("sandboxWorkloads.enabled", True)
        if everywhere:
            config.derive("sandboxWorkloads.defaultWorkload", node_workload(pools[0]))
    others_default = get(values, "sandboxWorkloads.defaultWorkload", "container") != "container"
    for pool in pools:
        if node_workload(pool) != "container" or (others_default and pool.keys() & {"workload", "sharing", "driver"}):
            require_label(pool, labels.WORKLOAD, node_workload(pool))
    _apply_kata(config, [pool for pool in sandboxed if pool["workload"] in KATA], everywhere)
    _apply_vgpu(config, [pool for pool in sandboxed if pool["workload"] == "vm-vgpu"], everywhere)


def _apply_kata(config: Config, pools: list[ResolvedPool], everywhere: bool) -> None:
    if not pools or not config.release.has(behaviours.SANDBOX_MODES):
        return
    config.derive("sandboxWorkloads.mode", "kata")
    if get(config.values, "nfd.enabled"):
        config.derive("nfd.nodeFeatureRules", True)
    for pool in pools:
        require_label(pool, labels.CC_MODE, cc_mode(pool))
    if everywhere and cc_mode(pools[0]) != "ppcie":
        config.derive("ccManager.defaultMode", cc_mode(pools[0]))


def _apply_vgpu(config: Config, pools: list[ResolvedPool], everywhere: bool) -> None:
    # Without an image of the user's own, the manager must be on the host.
    if pools and config.gave("vgpuManager.version"):
        config.derive("vgpuManager.enabled", True)
    typed = [pool for pool in pools if "vgpuTypes" in pool]
    layouts = {pool["name"]: [{"devices": "all", "vgpu-devices": pool["vgpuTypes"]}] for pool in typed}
    for pool in typed:
        require_label(pool, labels.VGPU_CONFIG, pool["name"])
    if layouts:
        add_layouts(config, VGPU_FILE, layouts)
        if everywhere:
            config.derive("vgpuDeviceManager.config.default", typed[0]["name"])
