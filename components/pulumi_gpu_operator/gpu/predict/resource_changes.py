"""Changes to how a node's GPUs are set up, and to what it offers to pods."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet, Risk, hazard, warning
from pulumi_gpu_operator.fleet.pools import is_surely_empty, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, VGPU_FILE, LayoutFile

from . import node_setup
from .capacity import capacity
from .changes import Change
from .existing_nodes import JOINING, Comparison, ExistingNodes, describe, is_relabelled_for_user

_MPS_DAEMON = "nvidia-device-plugin-mps-control-daemon"
_MIG_LAYOUT = "MIG layout"
# Source: reconfigure.go in github.com/NVIDIA/mig-parted.
_MIG_EFFECT = "The MIG manager evicts nothing: it fails on a GPU that is in use, perhaps halfway."
_MODE_EFFECT = "All that uses their GPUs must stop."
_EMPTY_FIRST = "Empty those nodes first."


def node_risks(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    old, new = comparison.old, comparison.new
    if "none" in (old["policyKind"], new["policyKind"]):
        return
    for group in comparison.groups:
        is_empty = not group.relabelled and is_surely_empty(group.before)
        # The first pools of a cluster are among the declared nodes already.
        is_repeat = group.wording == JOINING and not old["pools"]
        if not is_empty and not is_repeat:
            yield from _gpu_setup(old, new, group)
    yield from _mps_clients(comparison, changes)
    if comparison.hypothetical or "GPUCluster" in (old["policyKind"], new["policyKind"]):
        return
    yield from _mig_strategy(old, new)
    if old.deploys("devicePlugin") and not new.deploys("devicePlugin"):
        message = "Nodes stop advertising GPUs, unless another device plugin runs there."
        yield warning("device-plugin-removed", "devicePlugin.enabled", message)
    for group in comparison.groups:
        yield from _stale_label(old, new, group)
        if group.relabelled:
            yield from _resources(old, new, group)
    yield from _edited_layouts(comparison, MIG_FILE, labels.MIG_CONFIG)
    yield from _edited_layouts(comparison, VGPU_FILE, labels.VGPU_CONFIG)


def _mig_strategy(old: Config, new: Config) -> Iterator[Risk]:
    before, after = (config["mig.strategy"] or "none" for config in (old, new))
    if before == after or not new.deploys("devicePlugin"):
        return
    message = f"The MIG strategy changes from {before} to {after}, which renames the resources of MIG nodes."
    if new.gave("mig.strategy"):
        yield warning("mig-strategy-changes", "mig.strategy", message)
    else:
        fix = "It follows from other settings, such as the pools. Set `mig.strategy` to decide it yourself."
        yield hazard("mig-strategy-changes", "mig.strategy", message, [before, after], fix)


def _mps_clients(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    """The MPS server stops when its pod restarts, and on a node that takes another plugin configuration."""
    old, new = comparison.old, comparison.new
    if not old.deploys("devicePlugin"):
        return
    daemon = next((each for each in changes if each.workload.name == _MPS_DAEMON and each.action != "create"), None)
    if daemon and daemon.pace and not daemon.pace.automatic:
        daemon = None
    groups, evidence = [], []
    for group in comparison.groups:
        if node_setup.workload(old, group.before) != "container" or not node_setup.uses_mps(old, group.before):
            continue
        files = [_plugin_file(old, group.before), _plugin_file(new, group.after)]
        if daemon or differs(*files) is not False:
            groups.append(group)
            evidence.append([group.key, group.names, files])
    nodes = [each for group in groups for each in group.live]
    where = describe(groups)
    if daemon and not comparison.hypothetical and (keys := _mps_keys_of_no_pool(comparison)):
        nodes += [NodeSet.labelled({labels.PLUGIN_CONFIG: key}) for key in keys]
        where = where or "any nodes that use MPS"
    if not nodes:
        return
    at: Path = ("pools",) if new["pools"] else ("devicePlugin",)
    if daemon and daemon.causes and daemon.causes[0].at != ("devicePlugin", "config", "name"):
        at = daemon.causes[0].written
    causes = [[cause.at, cause.values] for cause in daemon.causes] if daemon else []
    message = f"This stops or restarts the MPS server on {where}. Workloads that are connected to it may fail."
    yield hazard("mps-restarts", at, message, [evidence, causes], evicts=None).on(nodes, only_if_busy=True)


def _mps_keys_of_no_pool(comparison: Comparison) -> list[str]:
    """The plugin configurations with MPS that only a label set by hand can choose."""
    config = comparison.old
    of_pools = {node_setup.plugin_key(config, group.before) for group in comparison.groups}
    return [
        key
        for key in config["devicePlugin.config.data"] or {}
        if key not in of_pools and node_setup.uses_mps(config, {"labels": {labels.PLUGIN_CONFIG: key}})
    ]


def _plugin_file(config: Config, pool: ResolvedPool) -> Any:
    try:
        return node_setup.plugin_file(config, pool)
    except NotKnown:
        return UNKNOWN


def _stale_label(old: Config, new: Config, group: ExistingNodes) -> Iterator[Risk]:
    """A label that no update takes off the nodes: one set by hand, or by OKE when it made them."""
    pool = group.before
    if not group.pool or is_relabelled_for_user(pool) or is_surely_empty(pool):
        return
    key = node_setup.labels_to_add(old, pool).get(labels.PLUGIN_CONFIG)
    files = new["devicePlugin.config.data"]
    if files and new.deploys("devicePlugin") and key in (old["devicePlugin.config.data"] or {}) and key not in files:
        message = (
            f"The label {labels.PLUGIN_CONFIG} on {describe([group])} names a configuration that goes."
            " The device plugin cannot start there, so they stop advertising GPUs."
        )
        risk = hazard("plugin-config-removed", "pools", message, [group.key, key], "Relabel those nodes first.")
        yield risk.on(group.live)


def _resources(old: Config, new: Config, group: ExistingNodes) -> Iterator[Risk]:
    before, after = capacity(old, group.before), capacity(new, group.after)
    if before.unknown or after.unknown:
        return
    at = ("pools",) if group.pool else ("devicePlugin", "config")
    where = describe([group])
    # What is not chosen by a label reaches the nodes outside the pool too.
    own_labels = labels_of(group.before).keys() | labels_of(group.after).keys()
    nodes = group.live if own_labels & {labels.PLUGIN_CONFIG, labels.MIG_CONFIG} else (ALL_NODES,)
    if gone := sorted(before.resources.keys() - after.resources.keys()):
        offered = sorted(after.resources)
        message = (
            f"On {where}, {', '.join(gone)} gives way to {', '.join(offered) or 'nothing'}."
            " Pods that ask for the old name stay pending."
        )
        yield hazard("resource-name-changes", at, message, [group.key, gone, offered]).on(nodes)
    elif fewer := [name for name, count in before.resources.items() if after.resources[name] < count]:
        message = f"On {where} there will be fewer of {', '.join(fewer)}, so pods that fit now may not fit again."
        yield warning("capacity-shrinks", at, message).on(nodes)


def _gpu_setup(old: Config, new: Config, group: ExistingNodes) -> Iterator[Risk]:
    """What is set on the GPUs themselves, and can change only while nothing uses them."""
    for what, values in _gpu_settings(old, new, group).items():
        if (changed := differs(*values)) is False:
            continue
        is_sure = changed and group.certain
        message = f"This {'changes' if is_sure else 'may change'} the {what} of {describe([group])}, all at once."
        evicts: bool | None
        if what == _MIG_LAYOUT:
            rule, at, effect, evicts = "mig-layout-changes", "migManager.config", _MIG_EFFECT, False
        else:
            rule, at, effect, evicts = "gpu-mode-changes", "sandboxWorkloads", _MODE_EFFECT, is_sure or None
        if group.wording == JOINING:
            rule = "nodes-join-pool"
        evidence = [group.key, what, values, *group.names]
        risk = hazard(rule, "pools" if group.pool else at, f"{message} {effect}", evidence, _EMPTY_FIRST, evicts)
        yield risk.on(group.live)


def _gpu_settings(old: Config, new: Config, group: ExistingNodes) -> dict[str, list[Any]]:
    """Each setting that an operand applies to these nodes after the change, with its value before and after."""
    sides = ((old, group.before), (new, group.after))
    kinds = [_kind_of_workload(config, pool) for config, pool in sides]
    if kinds[0] != kinds[1]:
        return {"kind of workload": kinds}
    settings: dict[str, list[Any]] = {}
    if kinds[0] == "container" and new.deploys("migManager"):
        settings[_MIG_LAYOUT] = _mig_layouts(old, new, group)
    if kinds[0] == "vm-vgpu" and new.deploys(VGPU_FILE.section):
        names = [_vgpu_layout_name(config, pool) for config, pool in sides]
        settings["vGPU devices"] = _named_layouts(old, new, VGPU_FILE, names)
    if kinds[0] != "container" and new.deploys("ccManager"):
        settings["confidential computing mode"] = [_cc_mode(config, pool) for config, pool in sides]
    return settings


def _kind_of_workload(config: Config, pool: ResolvedPool) -> str:
    workload = node_setup.workload(config, pool)
    return "kata" if workload == "vm-passthrough" and config["sandboxWorkloads.mode"] == "kata" else workload


def _vgpu_layout_name(config: Config, pool: ResolvedPool) -> str | None:
    if not config.deploys(VGPU_FILE.section):
        return None
    return node_setup.label(pool, labels.VGPU_CONFIG) or config["vgpuDeviceManager.config.default"] or "default"


def _cc_mode(config: Config, pool: ResolvedPool) -> str:
    if not config.deploys("ccManager"):
        return "off"
    return node_setup.label(pool, labels.CC_MODE) or config["ccManager.defaultMode"] or "off"


def _mig_layouts(old: Config, new: Config, group: ExistingNodes) -> list[Any]:
    try:
        return [node_setup.mig_layout(old, group.before), node_setup.mig_layout(new, group.after)]
    except NotKnown:
        before, after = (labels_of(pool).get(labels.MIG_CONFIG, "all-disabled") for pool in (group.before, group.after))
        return _named_layouts(old, new, MIG_FILE, [before if old.deploys("migManager") else None, after])


def _named_layouts(old: Config, new: Config, file: LayoutFile, names: list[Any]) -> list[Any]:
    """Two layouts, as far as they can be told apart without knowing the GPUs."""
    if not all(isinstance(name, str) for name in names):
        return names
    layouts = [_own_layouts(config, file) for config in (old, new)]
    entries = [value_at(found, (name,)) for found, name in zip(layouts, names, strict=True)]
    if all(entry is not None and entry is not UNKNOWN for entry in entries):
        return entries
    sources = [_layout_source(config, file) for config in (old, new)]
    if names[0] != names[1] or differs(*sources) is False:
        return names
    # The manager leaves a node as it is when its label names no layout. All the built-in MIG names start alike.
    may_be_built_in = layouts[1] is None and (file is VGPU_FILE or names[1].startswith("all-"))
    if entries[1] is None and not may_be_built_in:
        return names
    return [sources, UNKNOWN]


def _edited_layouts(comparison: Comparison, file: LayoutFile, label: str) -> Iterator[Risk]:
    """Layouts that no pool uses, and that nodes may have been given by hand."""
    old, new = comparison.old, comparison.new
    if not new.deploys(file.section):
        return
    before, after = _own_layouts(old, file), _own_layouts(new, file)
    if before is None or after is None:
        return
    if before is UNKNOWN or after is UNKNOWN:
        evidence = [_layout_source(config, file) for config in (old, new)]
        if differs(*evidence) is False:
            return
        message = f"The file of layouts changes, and is not known. Any node with the label {label} may get another."
        nodes = [ALL_NODES]
    else:
        of_pools = {node_setup.label(group.before, label) for group in comparison.groups}
        edited = [name for name in before if name in after and before[name] != after[name] and name not in of_pools]
        if not edited:
            return
        evidence = [[name, before[name], after[name]] for name in edited]
        message = f"Any node whose {label} is {' or '.join(f'`{name}`' for name in edited)} gets another layout."
        nodes = [NodeSet.labelled({label: name}) for name in edited]
    at = comparison.written_after.of(file.path[:-1])
    if file is MIG_FILE:
        yield hazard("mig-layout-changes", at, f"{message} {_MIG_EFFECT}", evidence, _EMPTY_FIRST).on(nodes)
    else:
        yield hazard("gpu-mode-changes", at, f"{message} {_MODE_EFFECT}", evidence, _EMPTY_FIRST, None).on(nodes)


def _own_layouts(config: Config, file: LayoutFile) -> Any:
    """By name. None where the operator's own apply, and UNKNOWN where the file cannot be read."""
    try:
        return node_setup.own_layouts(config, file)
    except NotKnown:
        return UNKNOWN


def _layout_source(config: Config, file: LayoutFile) -> Any:
    """The file's text, or else the name of the ConfigMap that has it."""
    text = value_at(config.values, file.path)
    name = value_at(config.values, (file.section, "config", "name"))
    if text is not None:
        return text
    return UNKNOWN if name is UNKNOWN else name or file.built_in
