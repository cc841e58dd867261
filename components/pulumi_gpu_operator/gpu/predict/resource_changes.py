"""Changes to what nodes offer, which leave pods asking for what is no longer there."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.hazards import Concern, hazard, on_nodes, warning
from pulumi_gpu_operator.fleet.pools import is_labelled_for_user, labels_of, largest_size
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE

from . import node_setup
from .capacity import capacity
from .changes import Change
from .existing_nodes import Existing, Sides, pools_of

_MPS_DAEMON = "nvidia-device-plugin-mps-control-daemon"
_DEVICE_LABELS = {labels.VGPU_CONFIG: "vGPU devices", labels.CC_MODE: "confidential computing mode"}


def stranding_concerns(sides: Sides, changes: Sequence[Change]) -> Iterator[Concern]:
    old, new = sides.old, sides.new
    if not old["policyKind"] == new["policyKind"] == "ClusterPolicy":
        return
    yield from _mig_strategy(old, new)
    if old.deploys("devicePlugin") and not new.deploys("devicePlugin"):
        message = "Nodes stop advertising GPUs, unless another device plugin runs there."
        yield warning("device-plugin-removed", "devicePlugin.enabled", message)
    yield from _joining(old, new)
    yield from _mps_clients(sides, changes)
    for nodes in sides.existing:
        yield from _stale_label(old, new, nodes.before)
        if nodes.described:
            for concern in (*_resources(old, new, nodes), *_devices(old, new, nodes)):
                yield concern.on(sides.live_nodes(nodes.name))
    if not any(labels.MIG_CONFIG in labels_of(nodes.after) for nodes in sides.existing):
        yield from _edited_layouts(old, new)


def _mig_strategy(old: Config, new: Config) -> Iterator[Concern]:
    before, after = (config["mig.strategy"] or "none" for config in (old, new))
    if before == after or not new.deploys("devicePlugin"):
        return
    message = f"The MIG strategy changes from {before} to {after}, which renames the resources of MIG nodes."
    if new.gave("mig.strategy"):
        yield warning("mig-strategy-changes", "mig.strategy", message)
    else:
        fix = "It follows from other settings, such as the pools. Set `mig.strategy` to decide it yourself."
        yield hazard("mig-strategy-changes", "mig.strategy", message, [before, after], fix)


def _joining(old: Config, new: Config) -> Iterator[Concern]:
    """Named nodes that were in no pool. Most are new to the cluster, so this is no hazard."""
    named = {node for pool in pools_of(old).values() for node in pool.get("nodeNames", [])}
    for name, pool in pools_of(new).items() if old["pools"] else ():
        is_set_up = labels.MIG_CONFIG in labels_of(pool) or node_setup.workload(new, pool) != "container"
        if is_set_up and not named.issuperset(pool.get("nodeNames", [])):
            message = f"The nodes that join pool `{name}` have their GPUs set up anew. All that uses them must stop."
            yield warning("nodes-join-pool", "pools", message, evicts=None)


def _mps_clients(sides: Sides, changes: Sequence[Change]) -> Iterator[Concern]:
    daemon = next((each for each in changes if each.causes and each.workload.name == _MPS_DAEMON), None)
    pools = [nodes.name for nodes in sides.existing if node_setup.uses_mps(sides.old, nodes.before)]
    if daemon and daemon.pace and daemon.pace.automatic and pools:
        message = f"This restarts the MPS server on {on_nodes(*pools)}. Workloads that are connected to it may fail."
        yield warning("mps-restarts", daemon.causes[0].at, message, evicts=None)


def _stale_label(old: Config, new: Config, pool: Tree) -> Iterator[Concern]:
    """A label that no update takes off the nodes: one set by hand, or by OKE when it made them."""
    if not pool["name"] or (is_labelled_for_user(pool) and cloud_of(pool) != "oke") or largest_size(pool) == 0:
        return
    key, files = node_setup.labels_to_add(old, pool).get(labels.PLUGIN_CONFIG), new["devicePlugin.config.data"]
    if files and new.deploys("devicePlugin") and key in (old["devicePlugin.config.data"] or {}) and key not in files:
        message = (
            f"The label {labels.PLUGIN_CONFIG} on {on_nodes(pool['name'])} names a configuration that goes."
            " The device plugin cannot start there, so they stop advertising GPUs."
        )
        yield hazard("plugin-config-removed", "pools", message, [pool["name"], key], "Relabel those nodes first.")


def _resources(old: Config, new: Config, nodes: Existing) -> Iterator[Concern]:
    before, after = capacity(old, nodes.before), capacity(new, nodes.after)
    if before.unknown or after.unknown:
        return
    at, where = ("pools",) if nodes.name else ("devicePlugin", "config"), on_nodes(nodes.name)
    if gone := sorted(before.resources.keys() - after.resources.keys()):
        offered = sorted(after.resources)
        message = (
            f"On {where}, {', '.join(gone)} gives way to {', '.join(offered) or 'nothing'}."
            " Pods that ask for the old name stay pending."
        )
        yield hazard("resource-name-changes", at, message, [nodes.name, gone, offered])
    elif fewer := [name for name, count in before.resources.items() if after.resources[name] < count]:
        message = f"On {where} there will be fewer of {', '.join(fewer)}, so pods that fit now may not fit again."
        yield warning("capacity-shrinks", at, message)


def _devices(old: Config, new: Config, nodes: Existing) -> Iterator[Concern]:
    """What is set on the GPUs themselves, and can change only while nothing uses them."""
    changed: dict[str, list[Any]] = {
        "kind of workload": [node_setup.workload(old, nodes.before), node_setup.workload(new, nodes.after)]
    }
    if new.deploys("migManager") and changed["kind of workload"] == ["container"] * 2:
        changed["MIG layout"] = _layouts(old, new, nodes)
    for key, what in _DEVICE_LABELS.items():
        changed[what] = [labels_of(pool).get(key) for pool in (nodes.before, nodes.after)]
    for what, values in changed.items():
        if (verdict := differs(*values)) is not False:
            certain = verdict and nodes.certain
            changes = "changes" if certain else "may change"
            message = (
                f"This {changes} the {what} of {on_nodes(nodes.name)}, all at once. All that uses their GPUs must stop."
            )
            rule = "mig-layout-changes" if what == "MIG layout" else "gpu-mode-changes"
            at = "pools" if nodes.name else "sandboxWorkloads"
            yield hazard(rule, at, message, [nodes.name, what, values], evicts=certain or None)


def _layouts(old: Config, new: Config, nodes: Existing) -> list[Any]:
    sides = ((old, nodes.before), (new, nodes.after))
    try:
        return [node_setup.mig_layout(config, pool) for config, pool in sides]
    except NotKnown:
        # What the layouts make is not known, so they go by name, and by their text where both sides have it.
        names = [labels_of(pool).get(labels.MIG_CONFIG, "all-disabled") for _, pool in sides]
        entries = [
            _own_layouts(config).get(name) if isinstance(name, str) else None
            for (config, _), name in zip(sides, names, strict=True)
        ]
        return names if None in entries else entries


def _edited_layouts(old: Config, new: Config) -> Iterator[Concern]:
    """For nodes that are labelled by hand."""
    before, after = _own_layouts(old), _own_layouts(new)
    edited = [name for name in before if name in after and before[name] != after[name]]
    if edited and new.deploys("migManager"):
        message = (
            f"Any node whose {labels.MIG_CONFIG} is {' or '.join(f'`{name}`' for name in edited)} gets another"
            " MIG layout. All that uses its GPUs must stop."
        )
        evidence = [[name, before[name], after[name]] for name in edited]
        yield hazard("mig-layout-changes", MIG_FILE.path[:-1], message, evidence, evicts=None)


def _own_layouts(config: Config) -> Tree:
    try:
        return node_setup.own_layouts(config, MIG_FILE) or {}
    except NotKnown:
        return {}
