"""Pools against the catalogs, against each other, and against settings that would undo them."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.clouds.oke.resolve import SRIOV_LABEL
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.fabric import FABRIC_LABEL, NIC_DRIVER_LABEL
from pulumi_gpu_operator.fleet.gpus import GPUS
from pulumi_gpu_operator.fleet.pools import is_labelled_for_user
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import SHAPES, find_shape
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, VGPU_FILE, layouts_in
from pulumi_gpu_operator.gpu.resolve.platform import platform_of
from pulumi_gpu_operator.gpu.resolve.workloads import KATA, cc_mode, node_workload
from pulumi_gpu_operator.gpu.rules.embedded import each_pool
from pulumi_gpu_operator.gpu.rules.sources import docs
from pulumi_gpu_operator.stack.resolve.placement import INFRASTRUCTURE

_SUPPORT = docs("platform-support")
_NODES = "https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/"


@rule("error", fix="Give each pool a name, a selector and nodes of its own.", source=_NODES)
def pools_overlap(config: Config) -> Problems:
    """No two pools share a name, a selector or a node."""
    seen: dict[tuple[str, Any], Path] = {}

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        selector = tuple(sorted((key, known(value)) for key, value in pool.get("nodeSelector", {}).items()))
        claims: list[tuple[str, Any]] = [
            ("name", pool["name"]),
            *(("nodeNames", name) for name in pool.get("nodeNames", [])),
        ]
        if selector:
            claims.append(("nodeSelector", selector))
        for claim in claims:
            first = seen.setdefault(claim, at)
            if first != at:
                what = "this selector" if claim[0] == "nodeSelector" else f"`{claim[1]}`"
                yield Problem((*at, claim[0]), f"`pools[{first[1]}]` has {what} too.")

    return each_pool(config, judge)


@rule("error", fix="State the pool's `gpu` and `gpusPerNode`.", source=_SUPPORT)
def pool_shape(config: Config) -> Problems:
    """A pool's shape has NVIDIA GPUs and agrees with the pool. For an unknown shape, the pool states its GPU."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        if (name := known(pool.get("shape"))) is None:
            return
        if (shape := find_shape(name)) is None:
            if "gpu" not in pool:
                guess = did_you_mean(name, SHAPES)
                fix = guess and f"{guess} If not, state the pool's `gpu` and `gpusPerNode`."
                yield Problem((*at, "shape"), "This shape is not listed, so its GPU is not known.", fix)
        elif shape.vendor != "NVIDIA":
            message = f"{shape.name} has {shape.vendor} GPUs, which NVIDIA's operator cannot run."
            yield Problem((*at, "shape"), message, "Choose a shape with NVIDIA GPUs, or leave the pool out.")
        else:
            for key, fact in (("gpu", shape.gpu), ("gpusPerNode", shape.count)):
                if pool.get(key) != fact:
                    message = f"{shape.name} has {shape.count} x {shape.gpu}."
                    yield Problem((*at, key), message, "Remove this setting, since the shape decides it.")

    return each_pool(config, judge)


@rule("info", fix="If the name is right, there is nothing to do.", source=_SUPPORT)
def unlisted_gpu(config: Config) -> Problems:
    """A pool's GPU is a listed one, so that the rules on GPU models can judge it."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        if "gpu" in pool and node_setup.gpu_of(pool) is None and not find_shape(pool.get("shape", "")):
            fix = did_you_mean(pool["gpu"], GPUS)
            yield Problem((*at, "gpu"), "This GPU is not listed, so nothing is checked against its model.", fix)

    return each_pool(config, judge)


@rule("error", fix="Remove one of the two.", source=docs("gpu-operator-kubevirt"))
def pool_workload_conflict(config: Config) -> Problems:
    """A pool's workload goes with its other settings, and with the release."""
    uses = {
        "sharing": ("container",),
        "driver": ("container", "vm-vgpu"),
        "vgpuTypes": ("vm-vgpu",),
        "ccMode": ("confidential",),
    }

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        workload = pool.get("workload", "container")
        for key, workloads in uses.items():
            if key in pool and workload not in workloads:
                yield Problem((*at, key), f"This has no effect on nodes whose workload is {workload}.")
        if workload in KATA and not config.release.has(behaviours.SANDBOX_MODES):
            yield Problem((*at, "workload"), "The sandbox mode for Kata came with v26.3.", "Use a later release.")

    return each_pool(config, judge)


def _other_plugin_serves_mig(config: Config) -> bool:
    """A cloud's own plugin, left as it comes, does not advertise the MIG manager's instances."""
    if "okeAddons" in config.values:
        return config["okeAddons.gpuPlugin.migStrategy"] in ("single", "mixed")
    platform = platform_of(config)
    return not (platform and "devicePlugin" in platform.on_host) or bool(config["cluster.installed.devicePlugin"])


def _needs(config: Config, pool: ResolvedPool) -> Iterator[tuple[str, str, Any]]:
    """A key of the pool, a setting that it relies on, and the value that the setting must have."""
    sharing, workload = pool.get("sharing", {}), pool.get("workload", "container")
    if sharing or workload != "container":
        yield "sharing" if sharing else "workload", "policyKind", "ClusterPolicy"
    if sharing.keys() & {"timeSlicing", "mps"} or (sharing and not _other_plugin_serves_mig(config)):
        yield "sharing", "devicePlugin.enabled", True
    if "mig" in sharing:
        yield from (("sharing", f"{operand}.enabled", True) for operand in ("migManager", "gfd"))
    if workload != "container":
        yield "workload", "sandboxWorkloads.enabled", True
        if config.release.has(behaviours.SANDBOX_MODES):
            yield "workload", "sandboxWorkloads.mode", "kata" if workload in KATA else "kubevirt"
    if workload == "confidential" and config.release.has(behaviours.SANDBOX_MODES):
        yield "workload", "ccManager.enabled", True
    if "vgpuTypes" in pool:
        yield "vgpuTypes", "vgpuDeviceManager.enabled", True
    if "driver" in pool:
        yield "driver", "vgpuManager.enabled" if workload == "vm-vgpu" else "driver.enabled", True
        if "okeAddons" in config.values or config.gave("driver.useNvidiaDriverCRD"):
            yield "driver", "driver.useNvidiaDriverCRD", True


@rule("error", fix="Change the setting or the pool.", source=docs("getting-started"))
def pool_needs_setting(config: Config) -> Problems:
    """No setting switches off what a pool's sharing, workload or driver relies on."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        for key, path, value in _needs(config, pool):
            if config[path] == value or (config[path] is None and value == "kubevirt"):
                continue
            wanted = "true" if value is True else value
            fix = f"Set `{path}` to {wanted}."
            if path == "sandboxWorkloads.mode" and not config.gave(path):
                fix = "A cluster runs KubeVirt or Kata: keep the pools of only one of them."
            elif path == "driver.useNvidiaDriverCRD" and "okeAddons" in config.values:
                fix = "The add-on has one driver for all nodes: set `driver` instead."
            yield Problem((*at, key), f"This cannot take effect unless `{path}` is {wanted}.", fix)

    return each_pool(config, judge) if config.derived else ()


def _own_labels(config: Config, pool: ResolvedPool) -> Iterator[tuple[str, str]]:
    """The labels that follow from the pool's typed settings."""
    sharing = pool.get("sharing", {})
    if not pool.get("nodeSelector"):
        yield labels.POOL, pool["name"]
    if "mig" in sharing:
        yield labels.MIG_CONFIG, pool["name"]
    if sharing and pool["name"] in (config["devicePlugin.config.data"] or {}):
        yield labels.PLUGIN_CONFIG, pool["name"]
    if "workload" in pool:
        yield labels.WORKLOAD, node_workload(pool)
    if pool.get("workload") in KATA:
        yield labels.CC_MODE, cc_mode(pool)
    if "vgpuTypes" in pool:
        yield labels.VGPU_CONFIG, pool["name"]


@rule("error", fix="Remove your own label or file, or rename the pool.", source=docs("gpu-sharing"))
def pool_overruled(config: Config) -> Problems:
    """No label or file of your own replaces one that a pool's settings produce."""
    if not config.derived or not config["pools"]:
        return
    taken = {labels.PLUGIN_CONFIG: known(get(config.given, "devicePlugin.config.data", {}))}
    for key, file in ((labels.MIG_CONFIG, MIG_FILE), (labels.VGPU_CONFIG, VGPU_FILE)):
        taken[key] = layouts_in(known(get(config.given, file.path, "")), file) or {}
    taken[labels.MIG_CONFIG] = {*taken[labels.MIG_CONFIG], "all-disabled"}

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        for key, value in _own_labels(config, pool):
            for place in ("labels", "nodeSelector"):
                if get(pool, place, {}).get(key, value) != value:
                    message = f"The pool's settings need this label to be `{value}`."
                    yield Problem((*at, place, key), message, "Remove the label.")
            if value in taken.get(key, ()):
                yield Problem((*at, "name"), f"The label {key}={value} already picks something else of that name.")

    yield from each_pool(config, judge)


@rule("warning", fix="Label the nodes.", source=_NODES)
def pool_nodes_need_labels(config: Config) -> Problems:
    """Where a pool's settings act through node labels, something puts them on the nodes."""
    if not config.derived or not config["pools"]:
        return
    selected = {get(driver, ("nodeSelector", labels.POOL)) for driver in config["nvidiaDrivers"] or []}

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        if is_labelled_for_user(pool):
            return
        # Which labels are missing cannot be told without the selector.
        known(pool.get("nodeSelector"))
        missing = node_setup.labels_to_add(config, pool)
        acting = [key for key, value in _own_labels(config, pool) if key != labels.POOL or value in selected]
        acting += [*SRIOV_LABEL, *FABRIC_LABEL, *NIC_DRIVER_LABEL]
        if needed := [key for key in acting if key in missing and not config.gave((*at, "labels", key))]:
            pairs = " ".join(f"{key}={value}" for key, value in missing.items() if key in (labels.POOL, *needed))
            fix = "Name them in `nodeNames`, or label them yourself and then list the labels in the pool's `labels`."
            yield Problem(at, f"Pool `{pool['name']}` takes effect only on nodes labelled {pairs}.", fix)

    yield from each_pool(config, judge)


@rule("warning", fix="Remove one of the two.", source=_NODES)
def infrastructure_overruled(config: Config) -> Problems:
    """No node selector of the operator or NFD contradicts `infrastructure`."""
    for key, value in (config["infrastructure.nodeSelector"] or {}).items():
        for part in INFRASTRUCTURE:
            at = (*part.split("."), "nodeSelector", key)
            if config.derived and config[at] not in (None, value):
                yield Problem(at, "This selector differs from `infrastructure.nodeSelector`, and overrides it.")
