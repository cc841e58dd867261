"""From each pool's sharing to the device plugin's configuration, the MIG layouts and the MIG strategy."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.tree import Tree, get, put, remove, without_empty
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.mig import Instances, label_form
from pulumi_gpu_operator.fleet.pools import require_label
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

from .layout_files import MIG_FILE, add_layouts

GPU_RESOURCE = "nvidia.com/gpu"


def mig_resource(profile: str) -> str:
    """A profile's resource under the strategy `mixed`."""
    return f"nvidia.com/mig-{label_form(profile)}"


def apply_sharing(config: Config, everywhere: bool) -> None:
    shared = [pool for pool in config.values["pools"] if "sharing" in pool]
    split = [pool for pool in shared if "mig" in pool["sharing"]]
    by_node = bool(split) and _choose_strategy(config, shared, split)
    if split:
        if "okeAddons" in config.values:
            config.derive("migManager.enabled", True)
        off = {"all-disabled": [{"devices": "all", "mig-enabled": False}]}
        add_layouts(config, MIG_FILE, off | {pool["name"]: mig_entries(pool) for pool in split})
    for pool in split:
        require_label(pool, labels.MIG_CONFIG, pool["name"])
    files = {}
    for pool in shared:
        if file := _plugin_file(pool, get(config.values, "mig.strategy"), by_node):
            files[pool["name"]] = dump_yaml({"version": "v1", **file})
            require_label(pool, labels.PLUGIN_CONFIG, pool["name"])
    if files:
        put(config.values, "devicePlugin.config.data", files | get(config.values, "devicePlugin.config.data", {}))
        if everywhere and "okeAddons" not in config.values:
            config.derive("devicePlugin.config.default", shared[0]["name"])


def mig_entries(pool: ResolvedPool) -> list[Tree]:
    """The pool's layout as mig-parted reads it. With a GPU in two entries, it would never count as applied."""
    mig = pool["sharing"]["mig"]
    groups = [(group["indices"], group.get("profiles")) for group in mig.get("devices", [])]
    if groups:
        listed = {index for indices, _ in groups for index in indices}
        others = [index for index in range(known(pool.get("gpusPerNode", 0))) if index not in listed]
        if others:
            groups.append((others, mig.get("profiles")))
    else:
        groups.append(("all", mig.get("profiles")))
    return [
        without_empty({"devices": gpus, "mig-enabled": bool(counts), "mig-devices": counts}) for gpus, counts in groups
    ]


def needs_mixed(gpus: list[Instances | None]) -> bool:
    """Whether a node has more than one kind of device. None stands for a whole GPU."""
    return len({kind for instances in gpus for kind in instances or [None]}) > 1


def _layouts(pool: ResolvedPool) -> list[Instances | None]:
    return [entry.get("mig-devices") for entry in mig_entries(pool)]


def _choose_strategy(config: Config, shared: list[ResolvedPool], split: list[ResolvedPool]) -> bool:
    """Sets `mig.strategy`, and tells whether it is left to each node's plugin configuration instead."""
    if config.gave("mig.strategy"):
        return False
    mixed = any(needs_mixed(_layouts(pool)) for pool in split)
    # The plugin refuses MPS under `mixed`, even on a node without MIG.
    if "mig.strategy" in config.given.get("unset", []) or (mixed and any("mps" in pool["sharing"] for pool in shared)):
        remove(config.values, "mig.strategy")
        return True
    put(config.values, "mig.strategy", "mixed" if mixed else "single")
    return False


def _plugin_file(pool: ResolvedPool, strategy: str | None, by_node: bool) -> Tree:
    """The device plugin's configuration for a pool. With `by_node`, the file also sets the MIG strategy."""
    sharing, names = pool["sharing"], [GPU_RESOURCE]
    file: Tree = {}
    if "mig" in sharing:
        layouts = _layouts(pool)
        if by_node:
            strategy = "mixed" if needs_mixed(layouts) else "single"
            file["flags"] = {"migStrategy": strategy}
        if strategy == "mixed":
            names = _resources_under_mixed(layouts)
    for way in ("timeSlicing", "mps"):
        if options := dict(sharing.get(way, {})):
            replicas = options.pop("replicas")
            file["sharing"] = {way: {**options, "resources": [{"name": name, "replicas": replicas} for name in names]}}
    return file


def _resources_under_mixed(layouts: list[Instances | None]) -> list[str]:
    names = {mig_resource(profile) for instances in layouts if instances for profile in instances}
    if not all(layouts):
        names.add(GPU_RESOURCE)
    return sorted(names)
