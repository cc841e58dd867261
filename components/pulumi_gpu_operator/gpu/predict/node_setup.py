"""What the operands make of one pool's nodes, read from the labels and files in effect, whoever wrote them.

Each function raises NotKnown where a file is elsewhere, or too broken to follow.
"""

import re
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.embedded_yaml import parse
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.gpus import Gpu, find_gpu
from pulumi_gpu_operator.fleet.mig import COMPUTE_PREFIX, PROFILE, Instances
from pulumi_gpu_operator.fleet.pools import covers_cluster, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, LayoutFile, layouts_in
from pulumi_gpu_operator.gpu.resolve.workloads import node_workload

from .nodes import workload_for

DEVICE_FILTER = r"0[xX][0-9A-Fa-f]{1,8}(:0[xX][0-9A-Fa-f]{1,8})?|\d{1,10}"
_DEFAULTS = {
    labels.PLUGIN_CONFIG: "devicePlugin.config.default",
    labels.WORKLOAD: "sandboxWorkloads.defaultWorkload",
    labels.VGPU_CONFIG: "vgpuDeviceManager.config.default",
    labels.CC_MODE: "ccManager.defaultMode",
}


def label(pool: ResolvedPool, key: str) -> str | None:
    value: str | None = known(labels_of(known(pool)).get(key))
    return value


def labels_to_add(config: Config, pool: ResolvedPool) -> Tree:
    """The labels that the pool's nodes must be given. One that its selector or a default covers is left out."""
    needless = {key: config[path] for key, path in _DEFAULTS.items()} | pool.get("nodeSelector", {})
    if covers_cluster(config):
        needless[labels.POOL] = pool["name"]
    return {key: value for key, value in pool["labels"].items() if needless.get(key) != value}


def gpu_of(pool: ResolvedPool) -> Gpu | None:
    return find_gpu(known(pool.get("gpu", "")))


def workload(config: Config, pool: ResolvedPool) -> str:
    """container, vm-passthrough or vm-vgpu."""
    if not config["sandboxWorkloads.enabled"]:
        return "container"
    declared = node_workload(pool) if "workload" in pool and not config.derived else None
    return workload_for(config, label(pool, labels.WORKLOAD) or declared)


def plugin_key(config: Config, pool: ResolvedPool) -> str | None:
    """The key of the device plugin's configuration that the nodes use."""
    if not config["devicePlugin.config.name"]:
        return None
    return label(pool, labels.PLUGIN_CONFIG) or config["devicePlugin.config.default"] or None


def plugin_file(config: Config, pool: ResolvedPool) -> Tree:
    if (key := plugin_key(config, pool)) is None:
        return {}
    text = config["devicePlugin", "config", "data", key]
    if text is not None and not parse(text).fault:
        file = parse(text).tree or {}
        if isinstance(file, dict):
            return file
    raise NotKnown(f"the device plugin's configuration `{key}`", "Give it in `devicePlugin.config.data`.")


def replication(file: Tree) -> tuple[str, Tree]:
    """`timeSlicing` or `mps`, whichever a plugin configuration puts in force, with its settings."""
    way = "mps" if get(file, "sharing.mps") else "timeSlicing"
    settings = get(file, ("sharing", way))
    return way, settings if isinstance(settings, dict) else {}


def uses_mps(config: Config, pool: ResolvedPool) -> bool | None:
    """None where the nodes' plugin configuration is not known."""
    try:
        return replication(plugin_file(config, pool))[0] == "mps"
    except NotKnown:
        return None


def replicas(file: Tree) -> dict[str, int]:
    """By the resource's full name."""
    _, sharing = replication(file)
    resources = sharing.get("resources")
    if not isinstance(resources, list):
        return {}
    counts = {}
    for resource in resources:
        name, count = get(resource, "name"), get(resource, "replicas")
        if isinstance(name, str) and type(count) is int:
            counts[name if "/" in name else f"nvidia.com/{name}"] = count
    return counts


def mig_strategy(config: Config, file: Tree) -> str:
    """The strategy on a node with that plugin configuration."""
    chosen = config.env("devicePlugin").get("MIG_STRATEGY") or config["mig.strategy"] or get(file, "flags.migStrategy")
    return str(chosen or "none")


def own_layouts(config: Config, file: LayoutFile) -> dict[str, Any] | None:
    """The layouts that replace the operator's, or None where its own apply."""
    text = config[file.path]
    if text is None and config[file.section, "config", "name"] in (None, "", file.built_in):
        return None
    if text is None or (layouts := layouts_in(text, file)) is None:
        raise NotKnown(f"the content of `{file.section}.config`", f"Give it in `{file.section}.config.data`.")
    return layouts


def mig_layout(config: Config, pool: ResolvedPool) -> list[Instances | None]:
    """The instances on each GPU, and None for a whole one. Without `gpusPerNode`, on one GPU of each entry."""
    name = label(pool, labels.MIG_CONFIG)
    count, gpu = known(pool.get("gpusPerNode", 0)), gpu_of(pool)
    if name is None or name == "all-disabled" or not (config["migManager.enabled"] and config.deploys("migManager")):
        return [None] * (count or 1)
    layouts = own_layouts(config, MIG_FILE)
    if layouts is None:
        built_in = _built_in_layout(name, gpu)
        if built_in is None:
            raise NotKnown(f"what `{name}` makes of the GPUs of pool `{pool['name']}`", "Declare the pool's `gpu`.")
        return [built_in] * (count or 1)
    if name not in layouts:
        raise NotKnown(f"the MIG layout `{name}`")
    by_index = applied(layouts[name], gpu, count)
    if count:
        return [by_index.get(index) for index in range(count)]
    return list(by_index.values()) or [None]


def _built_in_layout(name: str, gpu: Gpu | None) -> Instances | None:
    if name == "all-enabled":
        return {}
    return gpu.mig.built_in(name) if gpu and gpu.mig else None


def applied(entries: Any, gpu: Gpu | None, count: int) -> dict[int, Instances | None]:
    """What a layout's entries leave on each GPU that they match, by index."""
    result: dict[int, Instances | None] = {}
    for entry in entries_for(entries, gpu):
        result |= dict.fromkeys(indices(entry, count), instances_of(entry))
    return result


def entries_for(entries: Any, gpu: Gpu | None) -> Iterator[Tree]:
    """A layout's entries, without those that are filtered to other GPU models."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise NotKnown("a malformed MIG layout")
    for entry in entries:
        if not (filters := device_filters(entry)):
            yield entry
        elif gpu is None or not (gpu.pci_ids or gpu.lacks_mig):
            raise NotKnown("the GPU's PCI id, which a MIG layout filters on,", "Declare the pool's `gpu` exactly.")
        elif {int(f"{own}10DE", 16) for own in gpu.pci_ids.split()} & {_pci_id(text) for text in filters}:
            yield entry


def device_filters(entry: Tree) -> list[Any]:
    """The PCI ids to which a layout's entry is limited."""
    filters = entry.get("device-filter") or []
    return filters if isinstance(filters, list) else [filters]


def indices(entry: Tree, count: int) -> list[int]:
    """The GPUs that a layout's entry names, on a node with `count` of them. Zero means that the count is not known."""
    devices = entry.get("devices")
    if not isinstance(devices, list):
        return list(range(count or 1))
    return [index for index in devices if type(index) is int and index >= 0 and (not count or index < count)]


def instances_of(entry: Tree) -> Instances | None:
    if not entry.get("mig-enabled"):
        return None
    counts = entry.get("mig-devices") or {}
    if not isinstance(counts, dict) or not all(is_profile(k) and type(n) is int and n >= 0 for k, n in counts.items()):
        raise NotKnown("a malformed MIG layout")
    return {name: count for name, count in counts.items() if count}


def is_profile(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(f"({COMPUTE_PREFIX})?{PROFILE}", name))


def _pci_id(text: object) -> int | None:
    if not isinstance(text, str) or not re.fullmatch(DEVICE_FILTER, text):
        return None
    return int(text.partition(":")[0], 16 if "x" in text.lower() else 10)
