"""The MIG manager's and the vGPU device manager's files of layouts, and the labels that pick from them."""

import re
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.embedded_yaml import parse
from pulumi_gpu_operator.core.model.scalars import LABEL_VALUE
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, VGPU_FILE, LayoutFile, layouts_in

from .embedded import BOOLEAN, Each, Fault, Schema, Struct, Value, each_pool, faults, files, list_of, one_of
from .sources import docs

MIG_GUIDE = docs("gpu-operator-mig")
_MIG_SPEC = "https://github.com/NVIDIA/mig-parted/blob/v0.15.0/api/spec/v1/spec.go"
_VGPU = "https://github.com/NVIDIA/vgpu-device-manager"


def _is_filter(text: Any) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(f"({node_setup.DEVICE_FILTER})?", text))


def _are_counts(counts: Any) -> bool:
    whole = isinstance(counts, dict) and all(type(count) is int and count >= 0 for count in counts.values())
    return whole and (not counts or any(counts.values()))


_WHICH_GPUS: dict[str, Schema] = {
    "devices": Value("all or a list of indices", lambda v: v == "all" or list_of(lambda i: type(i) is int)(v)),
    "device-filter": Value(
        'a PCI id in quotes, such as "0x20B010DE", or a list of them', lambda v: _is_filter(v) or list_of(_is_filter)(v)
    ),
}
_MIG_DEVICES = Value(
    "a map from profiles, such as 1g.10gb, to counts that are not all 0",
    lambda counts: _are_counts(counts) and all(map(node_setup.is_profile, counts)),
)
_MIG_ENTRY = Struct({**_WHICH_GPUS, "mig-enabled": BOOLEAN, "mig-devices": _MIG_DEVICES}, ("devices", "mig-enabled"))
_VGPU_DEVICES = Value("a map from vGPU types to counts that are not all 0", _are_counts)
_VGPU_ENTRY = Struct({**_WHICH_GPUS, "vgpu-devices": _VGPU_DEVICES}, ("devices", "vgpu-devices"))


def _file_problems(config: Config, file: LayoutFile, entry: Struct) -> Problems:
    given = files(config, f"{file.section}.config")
    if not given or not config.deploys(file.section):
        return
    if "config.yaml" not in given:
        yield Problem(file.path[:-1], "There is no `config.yaml`, the only file that is read.", "Rename the file.")
        return
    text = known(given["config.yaml"])
    tree, fault = parse(text)
    schema = Struct({"version": one_of("v1"), file.key: Each(dict, Each(list, entry))}, ("version", file.key))
    found = [Fault((), fault)] if fault else faults(schema, tree)
    for each in found or _faults_across_keys(file, layouts_in(text, file) or {}):
        fix = did_you_mean(str(each.at[-1]), each.unknown_key[0].keys) if each.unknown_key else ""
        yield Problem(file.path, f"The manager cannot use this: {each}", fix)


def _faults_across_keys(file: LayoutFile, layouts: Tree) -> Iterator[Fault]:
    for name, entries in layouts.items():
        if not re.fullmatch(LABEL_VALUE, name):
            yield Fault((file.key, name), "is not a label value, so no node can select it")
        for index, entry in enumerate(entries):
            if entry.get("mig-enabled") and entry.get("mig-devices") is None:
                yield Fault((file.key, name, index), "enables MIG, and so needs `mig-devices`")
            elif entry.get("mig-enabled") is False and entry.get("mig-devices"):
                yield Fault((file.key, name, index), "has `mig-devices` with MIG disabled")


@rule(
    "error",
    fix="Correct the file, or give a pool `sharing.mig` so that this library writes the file.",
    source=_MIG_SPEC,
)
def mig_config_invalid(config: Config) -> Problems:
    """The MIG manager's files have the names and the form that it reads."""
    yield from _file_problems(config, MIG_FILE, _MIG_ENTRY)
    clients = files(config, "migManager.gpuClientsConfig")
    if clients and "clients.yaml" not in clients and config.deploys("migManager"):
        message = "There is no `clients.yaml`, the only file that is read."
        yield Problem("migManager.gpuClientsConfig.data", message, "Rename the file.")


@rule("error", fix="Correct the file, or give a pool `vgpuTypes` so that this library writes the file.", source=_VGPU)
def vgpu_config_invalid(config: Config) -> Problems:
    """The vGPU device manager's file has the name and the form that it reads."""
    return _file_problems(config, VGPU_FILE, _VGPU_ENTRY)


@rule("error", fix="Add the layout to your file, which replaces all the built-in layouts.", source=MIG_GUIDE)
def mig_layout_missing(config: Config) -> Problems:
    """The layout that a node is labelled with exists, `all-disabled` included."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        name, gpu = node_setup.label(pool, labels.MIG_CONFIG), node_setup.gpu_of(pool)
        if not name or not config.deploys("migManager") or (gpu and gpu.lacks_mig):
            return
        if (layouts := node_setup.own_layouts(config, MIG_FILE)) is not None:
            if name not in layouts:
                yield Problem(at, f"The MIG manager's file has no layout `{name}`.")
        elif name not in ("all-disabled", "all-enabled") and not (
            gpu.mig.built_in(name) if gpu and gpu.mig else name.startswith("all-")
        ):
            fix = "Give the pool `sharing.mig` in place of the label."
            yield Problem(at, f"The MIG manager has no built-in layout `{name}` for the pool's GPU.", fix)

    layouts = layouts_in(config[MIG_FILE.path] or "", MIG_FILE)
    lacks_default = layouts and "all-disabled" not in layouts and config["migManager.config.default"]
    if lacks_default and config.deploys("migManager"):
        # Graver only where it is certain that some node is left to the default.
        unlabelled = (pool for pool in config["pools"] or [] if not node_setup.label(pool, labels.MIG_CONFIG))
        certain = any(gpu and gpu.mig for gpu in map(node_setup.gpu_of, unlabelled))
        message = "The operator labels new nodes `all-disabled`, which this file lacks, so the MIG manager fails there."
        yield Problem(MIG_FILE.path, message, severity=None if certain else "warning")
    yield from each_pool(config, judge)


@rule("error", fix="Name a set that the file has, or give the pool `vgpuTypes`.", source=_VGPU)
def vgpu_config_missing(config: Config) -> Problems:
    """The set of vGPU types that a node uses, by its label or by default, is in the file."""
    if not (sets := layouts_in(config[VGPU_FILE.path] or "", VGPU_FILE)) or not config.deploys(VGPU_FILE.section):
        return
    at, default = "vgpuDeviceManager.config.default", config["vgpuDeviceManager.config.default"] or "default"
    chosen = {
        ("pools", index): node_setup.label(pool, labels.VGPU_CONFIG)
        for index, pool in enumerate(config["pools"] or [])
        if node_setup.workload(config, pool) == "vm-vgpu"
    }
    if default not in sets and not (chosen and all(chosen.values())):
        yield Problem(at, f"The file has no set `{default}`, so nodes without {labels.VGPU_CONFIG} get no vGPUs.")
    for path, name in chosen.items():
        if name and name not in sets:
            yield Problem(path, f"The vGPU device manager's file has no set `{name}`.")


@rule("error", fix="Use the types of the pool's GPU.", source=_VGPU)
def vgpu_type_of_other_gpu(config: Config) -> Problems:
    """A pool's vGPU types are those of its GPU model."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        for name in pool.get("vgpuTypes", {}):
            meant, gpu = find_gpu(name), node_setup.gpu_of(pool)
            if meant and gpu and meant.name.partition("-")[0] != gpu.name.partition("-")[0]:
                yield Problem((*at, "vgpuTypes", name), f"The pool's {gpu.name} cannot create this type.")

    return each_pool(config, judge)
