"""The device plugin's configuration files, which the operator mounts without reading them."""

import re
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.embedded_yaml import parse
from pulumi_gpu_operator.core.model.scalars import LABEL_VALUE
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict.node_setup import label, replicas
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE

from .embedded import (
    BOOLEAN,
    TEXT,
    Each,
    Fault,
    Schema,
    Struct,
    Value,
    each_pool,
    faults,
    files,
    homes,
    list_of,
    one_of,
)
from .sources import docs
from .variables import plugin_variables

API = "https://github.com/NVIDIA/k8s-device-plugin/tree/v0.20.0/api/config/v1"
GUIDE = docs("gpu-sharing")
_WAYS = ("timeSlicing", "mps")


def _is_resource(name: Any) -> bool:
    short = name.removeprefix("nvidia.com/") if isinstance(name, str) else ""
    return len(f"nvidia.com/{short}") <= 63 and bool(re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", short))


def _are_devices(devices: Any) -> bool:
    each = list_of(lambda device: re.fullmatch(r"\d+(:\d+)?|(GPU|MIG)-.+", str(device)))
    return devices == "all" or (type(devices) is int and devices > 0) or each(devices)


_NAME = Value("a resource name such as nvidia.com/gpu, of at most 63 characters", _is_resource)
_RESOURCE = Struct(
    {
        "name": _NAME,
        "rename": _NAME,
        "devices": Value("all, a count, or a list of indices or UUIDs", _are_devices),
        "replicas": Value("a whole number, 2 or more", lambda count: type(count) is int and count >= 2),
    },
    required=("name", "replicas"),
)
_REPLICATED = Struct(
    {"renameByDefault": BOOLEAN, "failRequestsGreaterThanOne": BOOLEAN, "resources": Each(list, _RESOURCE)},
    required=("resources",),
)
_LISTING = one_of("envvar", "volume-mounts", "cdi-annotations", "cdi-cri")
_PLUGIN_FLAGS = {
    "passDeviceSpecs": BOOLEAN,
    "deviceListStrategy": Value(_LISTING.expected, lambda v: _LISTING.accepts(v) or list_of(_LISTING.accepts)(v)),
    "deviceIDStrategy": one_of("uuid", "index"),
    "sharedDevicesAllocationPolicy": one_of("distributed", "packed"),
    **dict.fromkeys(("cdiAnnotationPrefix", "nvidiaCTKPath", "containerDriverRoot"), TEXT),
}
_GFD_FLAGS = {
    "sleepInterval": Value("a duration", lambda value: type(value) in (str, int, float)),
    **dict.fromkeys(("oneshot", "noTimestamp"), BOOLEAN),
    **dict.fromkeys(("outputFile", "machineTypeFile"), TEXT),
}
_FLAGS: dict[str, Schema] = {
    "plugin": Struct(_PLUGIN_FLAGS, any_case=True),
    "gfd": Struct(_GFD_FLAGS, any_case=True),
    "migStrategy": one_of("none", "single", "mixed"),
    "deviceDiscoveryStrategy": one_of("auto", "nvml", "tegra"),
    **dict.fromkeys(("mpsRoot", "nvidiaDriverRoot", "nvidiaDevRoot"), TEXT),
    **dict.fromkeys(("failOnInitError", "gdrcopyEnabled", "gdsEnabled", "mofedEnabled", "useNodeFeatureAPI"), BOOLEAN),
}
_IMEX = {"channelIDs": Value("[] or [0]", lambda ids: ids in ([], [0])), "required": BOOLEAN}
_FILE = Struct(
    {
        "version": one_of("v1"),
        "flags": Struct(_FLAGS, any_case=True),
        "resources": Value("a map", lambda value: isinstance(value, dict)),
        "sharing": Struct(dict.fromkeys(_WAYS, _REPLICATED), any_case=True),
        "imex": Struct(_IMEX, any_case=True),
    },
    any_case=True,
)
# What the operator's DaemonSet sets, which beats the file.
_FROM_ENVIRONMENT = {
    "flags.failOnInitError": "FAIL_ON_INIT_ERROR",
    "flags.mpsRoot": "MPS_ROOT",
    "flags.plugin.passDeviceSpecs": "PASS_DEVICE_SPECS",
    "flags.plugin.deviceListStrategy": "DEVICE_LIST_STRATEGY",
    "flags.plugin.deviceIDStrategy": "DEVICE_ID_STRATEGY",
}


def _texts(config: Config) -> Iterator[tuple[Path, str]]:
    given = files(config, "devicePlugin.config")
    if given and (config.deploys("devicePlugin") or config.deploys("gfd")):
        yield from ((("devicePlugin", "config", "data", key), known(text)) for key, text in given.items())


def plugin_files(config: Config) -> Iterator[tuple[Path, Tree]]:
    """The files that are maps, with their paths."""
    return ((at, parse(text).tree) for at, text in _texts(config) if isinstance(parse(text).tree, dict))


@rule("error", fix="Correct the file, or give a pool `sharing` so that this library writes the file.", source=API)
def plugin_config_invalid(config: Config) -> Problems:
    """The device plugin accepts each of its configuration files."""
    for at, text in _texts(config):
        file, syntax_fault = parse(text)
        found = [Fault((), syntax_fault)] if syntax_fault else []
        if file is not None:
            found += faults(_FILE, file)
        if all(get(file, ("sharing", way)) for way in _WAYS):
            found.append(Fault(("sharing",), "has both timeSlicing and mps, which exclude each other"))
        if get(file, "sharing.mps") and replicas(file).keys() - {GPU_RESOURCE}:
            found.append(Fault(("sharing", "mps"), f"can share only {GPU_RESOURCE}"))
        for fault in found:
            if not fault.unknown_key:
                yield Problem(at, f"The device plugin cannot use this: {fault}")


@rule("error", fix="Remove the key.", source=API)
def plugin_config_unknown_key(config: Config) -> Problems:
    """The device plugin's configuration has no misspelt or misplaced key, which the plugin would skip in silence."""
    for at, file in plugin_files(config):
        for fault in faults(_FILE, file):
            if fault.unknown_key:
                (parent, value), key = fault.unknown_key, str(fault.at[-1])
                places = " or ".join(f"`{dotted(home)}`" for home in homes(_FILE, key))
                fix = f"It belongs at {places}." if places else did_you_mean(key, parent.keys)
                # An error only where the right spelling would change what the plugin does.
                idle = not fix or not value or any(path.endswith(f".{key}") for path in _FROM_ENVIRONMENT)
                yield Problem(at, f"{fault} The plugin ignores it.", fix, "warning" if idle else None)


@rule("error", fix="Use `renameByDefault`, and a configuration of its own for each kind of node.", source=API)
def plugin_config_discarded(config: Config) -> Problems:
    """The device plugin's configuration neither renames resources nor picks devices, since the plugin ignores both."""
    for at, file in plugin_files(config):
        if get(file, "resources.gpus") or get(file, "resources.mig"):
            yield Problem(at, "The plugin drops `resources`: GPUs keep their usual resource names.")
        for way in _WAYS:
            resources = get(file, ("sharing", way, "resources"))
            if not isinstance(resources, list):
                continue
            for resource in resources:
                usual = f"{get(resource, 'name')}.shared" if get(file, ("sharing", way, "renameByDefault")) else None
                if get(resource, "rename", usual) != usual:
                    yield Problem(at, f"The plugin drops `rename` under `sharing.{way}`: the name stays as it is.")
                if get(resource, "devices", "all") != "all":
                    yield Problem(at, f"The plugin drops `devices` under `sharing.{way}`: it shares every GPU alike.")


@rule("warning", fix="Remove it from the file.", source=API)
def plugin_flag_overridden(config: Config) -> Problems:
    """The device plugin's configuration sets nothing that the operator or the plugin overrules."""
    for at, file in plugin_files(config):
        if (strategy := config["mig.strategy"]) and get(file, "flags.migStrategy", strategy) != strategy:
            message = f"`flags.migStrategy` has no effect, since `mig.strategy` is {strategy} and wins."
            yield Problem(at, message, "Remove it, or unset `mig.strategy` to let each node's file decide.")
        for path, name in _FROM_ENVIRONMENT.items():
            if (value := get(file, path)) is not None:
                wanted = ",".join(map(str, value)) if isinstance(value, list) else str(value)
                if wanted.lower() != plugin_variables(config)[name].lower():
                    message = f"`{path}` has no effect, since the operator sets {name}."
                    yield Problem(at, message, f"Set {name} in `devicePlugin.env` instead.")
        relaxed = get(file, "sharing.mps.failRequestsGreaterThanOne") is False
        if relaxed and () < numbers(config["devicePlugin.version"] or "") < (0, 20):
            yield Problem(at, "Before v0.20.0 the plugin refuses requests for several MPS replicas, whatever is set.")


@rule("error", fix="Name a key of `devicePlugin.config.data`.", source=GUIDE)
def plugin_config_missing(config: Config) -> Problems:
    """The default and each pool's label name a configuration that the device plugin has."""
    keys = files(config, "devicePlugin.config")

    def absent(at: Path, key: str | None) -> Problems:
        if key and keys and key not in keys:
            yield Problem(
                at, f"There is no configuration `{key}`, so the plugin cannot start.", did_you_mean(key, keys)
            )

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        key = label(pool, labels.PLUGIN_CONFIG)
        if key and not config["devicePlugin.config.name"]:
            message = f"The label {labels.PLUGIN_CONFIG} has no effect, since the plugin has no ConfigMap."
            yield Problem((*at, "labels"), message, "Give the pool `sharing` instead.", "warning")
        yield from absent((*at, "labels"), key)

    at, default = ("devicePlugin", "config", "default"), config["devicePlugin.config.default"]
    if default and not config["devicePlugin.config.name"] and config.deploys("devicePlugin"):
        message = "This names a key, but no ConfigMap is named, so the plugin runs with no configuration."
        yield Problem(at, message, "Set `devicePlugin.config.name` to the ConfigMap, and `default` to a key in it.")
    yield from absent(at, default)
    yield from each_pool(config, judge)


@rule("warning", fix=f"Set `devicePlugin.config.default`, or label nodes with {labels.PLUGIN_CONFIG}.", source=GUIDE)
def plugin_config_unselected(config: Config) -> Problems:
    """Something selects the device plugin's configuration: a default, or a node label that can hold its key."""
    default = config["devicePlugin.config.default"]
    for key in files(config, "devicePlugin.config"):
        if key != default and not re.fullmatch(LABEL_VALUE, key):
            message = "No node can select this configuration, since its key is not a label value."
            fix = "Use at most 63 characters, with a letter or digit at each end."
            yield Problem(("devicePlugin", "config", "data", key), message, fix, None if default else "error")
    named = config["devicePlugin.config.name"] and config.deploys("devicePlugin")
    if named and not default and not any(label(pool, labels.PLUGIN_CONFIG) for pool in config["pools"] or []):
        message = "With no default, a node without the label gets an empty configuration, even if a key is `default`."
        yield Problem("devicePlugin.config", message)


@rule(
    "info",
    fix="Leave `name` out. The ConfigMap's name then follows the content, so an edit restarts its pods.",
    source=GUIDE,
)
def config_edit_needs_restart(config: Config) -> Problems:
    """A ConfigMap with inline content has no fixed name, under which an edit would restart no pod."""
    for section in ("devicePlugin", "migManager", "vgpuDeviceManager", "dcgmExporter"):
        if config.gave(f"{section}.config.name") and files(config, f"{section}.config") and config.deploys(section):
            yield Problem(f"{section}.config.name", "An edit to the content takes effect only once its pods restart.")
