"""MIG layouts against the GPUs. One that cannot be built is otherwise found on the node, after its pods are stopped."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, get, map_scalars
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.gpus import GPUS, Gpu
from pulumi_gpu_operator.fleet.mig import Instances, in_words
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.drivers import drivers
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, layouts_in
from pulumi_gpu_operator.gpu.resolve.sharing import mig_entries, needs_mixed

from .embedded import each_pool
from .layout_files import MIG_GUIDE
from .sources import docs

_PROFILES = "https://docs.nvidia.com/datacenter/tesla/mig-user-guide/"
_NOTES = docs("release-notes")
_STRANDS_PODS = {"570.124.06", "570.133.20", "570.148.08", "570.158.01"}


def _is_typed(pool: ResolvedPool) -> bool:
    return "mig" in map_scalars(pool.get("sharing", {}), known)


def _wants_mig(pool: ResolvedPool) -> bool:
    return _is_typed(pool) or node_setup.label(pool, labels.MIG_CONFIG) not in (None, "all-disabled")


def _split_pools(config: Config) -> list[tuple[Path, ResolvedPool]]:
    return [(("pools", i), pool) for i, pool in enumerate(config["pools"] or []) if _wants_mig(known(pool))]


def _at(at: Path, pool: ResolvedPool) -> Path:
    return (*at, "sharing", "mig") if _is_typed(pool) else (*at, "labels")


def _layout(config: Config, pool: ResolvedPool) -> list[Instances | None]:
    if _is_typed(pool):
        return [node_setup.instances_of(entry) for entry in mig_entries(pool)]
    return node_setup.mig_layout(config, pool)


def _own_layouts(config: Config) -> dict[str, Any]:
    """The layouts that the user wrote."""
    typed = {pool["name"] for pool in config["pools"] or [] if _is_typed(pool)}
    layouts = layouts_in(config[MIG_FILE.path] or "", MIG_FILE) or {}
    return {name: entries for name, entries in layouts.items() if name not in typed}


def _wanted(entries: Any, gpu: Gpu | None) -> Iterator[Instances]:
    """The instances that a layout asks of that GPU model, or without one, of any model."""
    is_well_formed = isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)
    if gpu is not None or not is_well_formed:
        entries = node_setup.entries_for(entries, gpu)
    return filter(None, map(node_setup.instances_of, entries))


def _no_mig(gpu: Gpu) -> tuple[str, str]:
    return f"The {gpu.name} does not support MIG.", "Share this GPU with time-slicing or MPS."


def _misfit(gpu: Gpu, instances: Instances) -> tuple[str, str] | None:
    """Why the GPU cannot hold those instances, as a message and a fix, or None if it can."""
    if gpu.mig is None:
        return _no_mig(gpu)
    if cause := gpu.mig.misfit(instances):
        fitting = "; ".join(map(in_words, gpu.mig.nearest(instances)))
        return f"The {gpu.name} cannot hold {in_words(instances)}: {cause}.", f"The nearest that fit: {fitting}."
    return None


def _impossible(instances: Instances) -> tuple[str, str] | None:
    """A message and a fix for instances that fit no GPU, although some GPUs have all their profiles."""
    having = [gpu for gpu in GPUS.values() if gpu.mig and instances.keys() <= gpu.mig.profiles.keys()]
    hopeless = having and all(gpu.mig and gpu.mig.misfit(instances) for gpu in having)
    return _misfit(having[0], instances) if hopeless else None


@rule("error", fix="Choose a layout that fits.", source=_PROFILES)
def mig_layout_does_not_fit(config: Config) -> Problems:
    """A MIG layout in use fits the pool's GPU."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        gpu = node_setup.gpu_of(pool)
        if gpu and gpu.lacks_mig and _wants_mig(pool):
            # The MIG manager does not run on such nodes, so a label there is only idle.
            yield Problem(_at(at, pool), *_no_mig(gpu), None if _is_typed(pool) else "warning")
            return
        for instances in {in_words(each): each for each in _layout(config, pool) if each}.values():
            found = _misfit(gpu, instances) if gpu and gpu.mig else _impossible(instances)
            if found:
                yield Problem(_at(at, pool), *found)

    return each_pool(config, judge)


@rule("error", fix="Write a layout for the GPUs that the cluster has.", source=_PROFILES)
def mig_layouts_fit_no_gpu(config: Config) -> Problems:
    """Of the layouts in a MIG file, at least one fits a declared GPU, and each fits some GPU."""
    layouts = {name: entries for name, entries in _own_layouts(config).items() if any(_wanted(entries, None))}
    if not layouts or not config.deploys("migManager"):
        return
    hopeless = [next(filter(None, map(_impossible, _wanted(entries, None))), None) for entries in layouts.values()]
    for name, found in zip(layouts, hopeless, strict=True):
        if found:
            message = f"Layout `{name}` fits no GPU. {found[0]}"
            yield Problem(MIG_FILE.path, message, found[1], None if all(hopeless) else "warning")
    if all(hopeless):
        return
    # Raises NotKnown where no pool declares its GPU.
    config.pools_with("gpu", "--gpu")
    causes = []
    for gpu in dict.fromkeys(map(node_setup.gpu_of, config["pools"])):
        if gpu is None or gpu.mig_unlisted:
            raise NotKnown("the MIG geometry of one pool's GPU", "Declare each pool's `gpu` exactly.")
        for entries in layouts.values():
            misfits = [_misfit(gpu, instances) for instances in _wanted(entries, gpu)]
            if misfits and not any(misfits):
                return
            causes += list(filter(None, misfits))
    cause, fix = causes[0] if causes else ("Each layout's `device-filter` names other GPU models.", "")
    yield Problem(MIG_FILE.path, f"No layout in the file fits a declared GPU. {cause}", fix)


@rule("warning", fix="State the GPU exactly, such as A100-40GB, or see `nvidia-smi mig -lgip`.", source=_PROFILES)
def mig_layout_unchecked(config: Config) -> Problems:
    """A pool that uses MIG has a GPU whose geometry is known."""
    for at, pool in _split_pools(config):
        if (gpu := node_setup.gpu_of(pool)) is None or gpu.mig_unlisted:
            yield Problem(_at(at, pool), "The layout cannot be checked, since this GPU's MIG profiles are not known.")


@rule("error", fix="Set `gpusPerNode` or `shape`, and number the GPUs from 0.", source=MIG_GUIDE)
def mig_device_indices(config: Config) -> Problems:
    """A MIG layout by device covers each of the node's GPUs once, and no others."""
    layouts = _own_layouts(config)

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        count, name = known(pool.get("gpusPerNode", 0)), node_setup.label(pool, labels.MIG_CONFIG)
        if _is_typed(pool) and (groups := get(pool, "sharing.mig.devices")):
            if not count:
                yield Problem(
                    _at(at, pool),
                    "A layout by device needs the node's number of GPUs, to cover the GPUs that it does not list.",
                )
            elif (last := max(max(group["indices"]) for group in groups)) >= count:
                yield Problem(_at(at, pool), f"There is no GPU {last} on a node with {count}.")
        elif name in layouts:
            entries = node_setup.entries_for(layouts[name], node_setup.gpu_of(pool))
            seen = Counter(index for entry in entries for index in node_setup.indices(entry, count))
            fix = "Give each GPU one entry."
            if twice := [index for index, times in seen.items() if times > 1]:
                yield Problem(at, f"Layout `{name}` has GPU {twice[0]} twice; the last entry stands.", fix, "warning")
            if left := [index for index in range(count) if index not in seen]:
                yield Problem(
                    at, f"Layout `{name}` omits GPU {left[0]}, so it never counts as applied.", fix, "warning"
                )

    return each_pool(config, judge)


@rule("error", fix="Set `mig.strategy` to mixed, or leave it to follow from the pools' `sharing`.", source=MIG_GUIDE)
def mig_strategy_mismatch(config: Config) -> Problems:
    """The MIG strategy can advertise each layout in use."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        layout = _layout(config, pool)
        if all(instances is None for instances in layout) or not config.deploys("devicePlugin"):
            return
        strategy = node_setup.mig_strategy(config, node_setup.plugin_file(config, pool))
        if strategy == "none":
            yield Problem(_at(at, pool), "Under the MIG strategy `none` the instances are not advertised.")
        elif strategy == "single" and ({} in layout or needs_mixed(layout)):
            message = "Under the MIG strategy `single` the plugin fails unless all GPUs have instances of one profile."
            yield Problem(_at(at, pool), message)

    yield from each_pool(config, judge)
    if _split_pools(config) or not config.deploys("devicePlugin") or not config.deploys("migManager"):
        return
    # No pool says which layout is in use, so only a file of which none can be advertised is suspect.
    layouts = list(filter(None, (list(_wanted(entries, None)) for entries in _own_layouts(config).values())))
    strategy = config["mig.strategy"]
    all_mixed = all(any(len(instances) > 1 for instances in layout) for layout in layouts)
    if layouts and (strategy == "none" or (strategy == "single" and all_mixed)):
        message = f"The strategy `{strategy}` can advertise none of the layouts in the MIG manager's file."
        yield Problem("mig.strategy", message, "Set it to mixed.", "warning")


@rule("warning", fix="Enable that operand, or remove the layouts.", source=MIG_GUIDE)
def mig_layouts_not_applied(config: Config) -> Problems:
    """MIG layouts come with the MIG manager, and with GPU Feature Discovery, which labels the nodes for it."""
    by_label = any(not _is_typed(pool) for _, pool in _split_pools(config))
    if by_label or (config.gave("migManager.config.data") and config[MIG_FILE.path]):
        if not config.deploys("migManager"):
            yield Problem("migManager.enabled", "Without the MIG manager no layout is applied.")
        elif not config.deploys("gfd"):
            yield Problem("gfd.enabled", "Without GPU Feature Discovery the MIG manager is scheduled on no node.")


@rule("warning", fix="Set WITH_REBOOT to true in `migManager.env`, which lets it reboot the node.", source=MIG_GUIDE)
def mig_needs_reboot(config: Config) -> Problems:
    """The MIG manager may reboot cloud VMs with Ampere GPUs, which cannot be reset from inside."""
    for at, pool in _split_pools(config):
        gpu, shape = node_setup.gpu_of(pool), find_shape(pool.get("shape", ""))
        if shape:
            is_virtual = not shape.name.startswith("BM.")
        else:
            is_virtual = (config["platform"] or "").startswith(("eks", "gke", "aks"))
        needs_reset = gpu and gpu.architecture == "Ampere" and not gpu.lacks_mig
        if is_virtual and needs_reset and config.env("migManager").get("WITH_REBOOT") != "true":
            yield Problem(_at(at, pool), "On a cloud VM, MIG mode may stay pending until the node reboots.")


@rule("error", fix="Use driver 570.172.08 or later.", source=_NOTES)
def mig_driver_strands_pods(config: Config) -> Problems:
    """A node with both MIG and whole GPUs avoids the four 570 drivers under which its pods stay pending."""
    if not _split_pools(config):
        return
    for driver in drivers(config):
        if driver["version"] not in _STRANDS_PODS:
            continue
        for pool in driver.pools_with("name", "--gpu"):
            layout = _layout(config, pool)
            if None in layout and any(layout):
                message = f"With this driver pods stay pending in `{pool['name']}`, where only some GPUs use MIG."
                yield Problem(driver.at("version"), message)


@rule("error", fix="Set `migManager.version` to v0.12.3-ubuntu20.04, or move to RHEL 9.", source=_NOTES)
def mig_manager_needs_newer_glibc(config: Config) -> Problems:
    """From v0.13.1 the MIG manager is not used with a host driver on RHEL 8."""
    for at, pool in _split_pools(config):
        recent = config.deploys("migManager") and numbers(config["migManager.version"] or "") >= (0, 13, 1)
        if recent and not config["driver.enabled"] and pool.get("os", "").partition(".")[0] == "rhel8":
            yield Problem((*at, "os"), "With a host driver the MIG manager runs on the host, whose glibc is too old.")


@rule("warning", fix="Check in the driver's release notes whether this limit still applies.", source=_NOTES)
def coherent_memory_conflict(config: Config) -> Problems:
    """MIG and GPUDirect Storage on GH200 and GB200 allow for the memory mode of drivers from 580.65.06."""
    pools = config["pools"] or []
    grace_pools = {pool["name"]: pool for pool in pools if pool.get("gpu", "").startswith(("GH200", "GB200"))}
    if not grace_pools:
        return
    any_split = any(map(_wants_mig, grace_pools.values()))
    for driver in drivers(config):
        if (any_split or driver["gds.enabled"]) and driver.version >= (580, 65, 6):
            for pool in driver.pools_with("gpu", "--gpu"):
                if pool["name"] in grace_pools and (_wants_mig(pool) or driver["gds.enabled"]):
                    message = f"On the {pool['gpu']} this driver's memory mode, CDMM, may rule out MIG and GDS."
                    yield Problem(driver.at("version"), message)
