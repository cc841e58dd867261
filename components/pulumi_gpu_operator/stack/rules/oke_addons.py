"""What OKE's add-ons can be told, and what they need of each other."""

from collections.abc import Iterator

from pulumi_gpu_operator.clouds.oke.addon_facts import DOCS, GPU_OPERATOR, GPU_PLUGIN, NETWORK_OPERATOR, AddonFacts
from pulumi_gpu_operator.clouds.oke.resolve import installed
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.model.fields import shape_at
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, code, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, dotted
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.gpu.rules.mofed import has_nic_driver
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve.oke_addons import unhonoured

_USE_OURS = "Remove the setting, or drop `okeAddons` and install with `GpuOperator`, which supports it."
_DISABLE = (*GPU_OPERATOR.own, "disableNvidiaGpuPlugin")
_SKIP = "skipNodeFeatureDiscoveryDependencyCheck"


@rule("error", fix=_USE_OURS, source=GPU_OPERATOR.source)
def addon_cannot_honour(config: Config) -> Problems:
    """Under add-on delivery, every setting has an argument that carries it."""
    if config["okeAddons"] is None:
        return
    differing = unhonoured(config)
    asked = [
        *(path for path, certain in differing.items() if certain and config.gave(path)),
        *_beyond_containers(config),
    ]
    for path in asked:
        why = ": they use the node image's driver" if "driver" in path[:3] else ""
        yield Problem(path, f"OKE's add-ons have no argument for this{why}.")
    if not asked and GPU_OPERATOR in installed(config):
        for path, certain in differing.items():
            if not certain or path in config.unknown:
                raise NotKnown(code(path))
            yield Problem(path, "Your other settings need this changed, and OKE's add-ons have no argument for it.")


def _beyond_containers(config: Config) -> Iterator[Path]:
    for index, pool in enumerate(config.given.get("pools", [])):
        yield from (("pools", index, key) for key in ("driver", "vgpuTypes", "ccMode") if key in pool)
        if pool.get("workload", "container") != "container":
            yield ("pools", index, "workload")


@rule(
    "warning",
    fix="Leave some untainted nodes for those pods, or install with `GpuOperator`.",
    source=GPU_OPERATOR.source,
)
def addon_placement(config: Config) -> Problems:
    """`infrastructure` is not relied on to place the GPU Operator's add-on, which takes no selector or toleration."""
    if config["infrastructure"] and GPU_OPERATOR in installed(config):
        message = "This places NFD's master and the Network Operator, but not the GPU Operator or NFD's collector."
        yield Problem("infrastructure", message)


@rule("error", fix="Choose a version that OKE offers.", source=f"{DOCS}/update-add-on.htm")
def addon_version(config: Config) -> Problems:
    """An add-on's version is one that OKE offers."""
    for addon in installed(config):
        own: Path = (*addon.own, "version")
        version, offered = config[own], ", ".join(addon.versions)
        if addon is GPU_OPERATOR and config.gave("version"):
            release = numbers(config.given["version"])
            if not config.gave(own) and release not in map(numbers, addon.versions):
                fix = f"Choose one of those, or install with `GpuOperator`. For a newer add-on, set {code(own)}."
                yield Problem("version", f"OKE's add-on comes in {offered}, and not in this release.", fix)
                continue
            if release != numbers(version):
                yield Problem("version", f"This differs from {code(own)}, which is what OKE installs.", "Remove it.")
        if addon.versions and version != "auto" and numbers(version) not in map(numbers, addon.versions):
            message = f"The known versions of {addon.name} are {offered}."
            fix = f"See `oci ce addon-option list --addon-name {addon.name}`."
            yield Problem(own, message, fix, "warning" if _is_newer(config, addon) else None)


def _is_newer(config: Config, addon: AddonFacts) -> bool:
    """Whether Oracle may have added to what we know of it."""
    return not addon.versions or numbers(config[(*addon.own, "version")]) > numbers(addon.versions[-1])


def _raw_arguments(config: Config) -> Iterator[tuple[AddonFacts, str, Path]]:
    for addon in installed(config):
        yield from ((addon, key, (*addon.own, "arguments", key)) for key in config[(*addon.own, "arguments")] or {})


@rule("error", fix="Remove it.", source=NETWORK_OPERATOR.source)
def addon_argument_not_used(config: Config) -> Problems:
    """An argument that is common to most add-ons is not given to one that ignores it, or has its own."""
    for addon, key, at in _raw_arguments(config):
        if key in addon.instead:
            message = f"{addon.name} has its own argument in place of the common `{key}`, which may have no effect."
            yield Problem(at, message, f"Use `{addon.instead[key]}`.", "warning")
        # Oracle lists numOfReplicas as required, so its default turns up everywhere.
        elif key in addon.unused and (key != "numOfReplicas" or config[at] != "1"):
            yield Problem(at, f"`{key}` is not used by {addon.name}, and Oracle offers nothing in its place.")


@rule("error", fix="`oci ce addon-option list` shows the arguments.", source=GPU_OPERATOR.source)
def addon_argument_unknown(config: Config) -> Problems:
    """Each argument is one that its add-on has, and is set in one place."""
    for addon, key, at in _raw_arguments(config):
        if key in addon.arguments:
            yield Problem(
                at,
                "This argument has a typed field, and only that field is checked.",
                f"Set {code(addon.arguments[key].at)}.",
            )
        elif key not in addon.unused and key not in addon.instead:
            # In the model, `arguments` is where a user says that they know better.
            unsure = config.origin != "addon" or _is_newer(config, addon)
            message = f"{addon.name} has no argument `{key}`" + (" that this library knows." if unsure else ".")
            yield Problem(at, message, _in_place_of(addon, key), "warning" if unsure else None)


def _in_place_of(addon: AddonFacts, key: str) -> str:
    respelt = next((theirs for theirs, argument in addon.arguments.items() if dotted(argument.at) == key), "")
    if not respelt and addon is GPU_OPERATOR and shape_at(GpuOperatorArgs, key):
        return "Remove it, or install with `GpuOperator`, which has this setting."
    return did_you_mean(respelt or key, addon.arguments)


@rule("error", fix="Enable the NodeFeatureDiscovery add-on (`nfd.enabled`).", source=NETWORK_OPERATOR.source)
def addon_needs_nfd(config: Config) -> Problems:
    """Both operators have NFD, and skip their check for NFD only where the cluster already runs it."""
    for addon in installed(config):
        if addon not in (GPU_OPERATOR, NETWORK_OPERATOR) or config["nfd.enabled"]:
            continue
        at, there = (*addon.own, _SKIP), config["cluster.installed.nfd"]
        harm = "no node is labelled, so it finds none" if config[at] else "it fails its dependency check"
        if there is False:
            yield Problem(at, f"The cluster has no Node Feature Discovery for {addon.name}: {harm}.")
        elif there is None:
            fix = "Enable the NodeFeatureDiscovery add-on, or declare `cluster.installed.nfd`."
            message = f"Nothing here installs Node Feature Discovery (NFD). If {addon.name} lacks it, {harm}."
            yield Problem(at, message, fix, "warning")


@rule("warning", fix=f"Remove `{_SKIP}`.", source=NETWORK_OPERATOR.source, pack="production")
def addon_checks_for_nfd(config: Config) -> Problems:
    """With Oracle's own NFD add-on, the operators keep their check for it."""
    for addon in installed(config):
        if config[(*addon.own, _SKIP)] and config["nfd.enabled"]:
            yield Problem((*addon.own, _SKIP), f"{addon.name} would install even if the NFD add-on had failed.")


@rule("error", fix="Set `disableNvidiaGpuPlugin` to true.", source=GPU_OPERATOR.source)
def addon_one_device_plugin(config: Config) -> Problems:
    """Of the operator's device plugin and OKE's standalone one, exactly one runs."""
    present = installed(config)
    if GPU_OPERATOR not in present:
        return
    ours, disabled, other = config.deploys("devicePlugin"), config[_DISABLE], config["cluster.installed.devicePlugin"]
    if disabled and GPU_PLUGIN in present:
        fix = "Drop the NvidiaGpuPlugin add-on; or set `devicePlugin.enabled` and `disableNvidiaGpuPlugin` to false."
        yield Problem(GPU_PLUGIN.own, "The GPU Operator's add-on disables this standalone device plugin.", fix)
    elif disabled and not ours and not other:
        fix = "Set `devicePlugin.enabled` to true, or `disableNvidiaGpuPlugin` to false."
        yield Problem(_DISABLE, "With both device plugins off, no node advertises nvidia.com/gpu.", fix)
    elif ours and not disabled and (GPU_PLUGIN in present or other is not False) and not _all_opt_out(config):
        message = "OKE's standalone device plugin runs beside the operator's, and both advertise nvidia.com/gpu."
        yield Problem(_DISABLE, message)


def _all_opt_out(config: Config) -> bool:
    pools, opt_out = config["pools"] or [], PLATFORMS["oke"].plugin_opt_out
    return bool(pools) and all(opt_out.items() <= labels_of(pool).items() for pool in pools)


@rule(
    "warning",
    fix="Set DEVICE_LIST_STRATEGY to cdi-cri in `devicePlugin.env`.",
    source="https://github.com/oracle-quickstart/oci-hpc-oke/blob/main/terraform/variables.tf",
)
def addon_cdi_strategy(config: Config) -> Problems:
    """With CDI as the default on OKE, the device plugin names GPUs in CDI's way."""
    if GPU_OPERATOR in installed(config) and config["cdi.enabled"] and config["cdi.default"]:
        strategy = known(config.env("devicePlugin").get("DEVICE_LIST_STRATEGY", "envvar"))
        if config.deploys("devicePlugin") and "cdi" not in strategy:
            yield Problem("cdi.default", "Oracle reports that GPU pods then fail with unresolvable CDI devices.")


@rule("warning", fix="Remove it: Oracle's GPU images bring RDMA support themselves.", source=GPU_OPERATOR.source)
def addon_rdma_driver(config: Config) -> Problems:
    """Under add-on delivery, RDMA settings agree with the host's driver and with the Network Operator."""
    if GPU_OPERATOR not in installed(config) or not config["driver.rdma.enabled"]:
        return
    if has_nic_driver(config):
        return
    if not config["driver.rdma.useHostMofed"] and config["cluster.installed.mofed"] != "network-operator":
        yield Problem(
            "driver.rdma.useHostMofed",
            "This expects MOFED from the Network Operator, and Oracle's add-on has no argument that deploys it.",
            "Set `driver.rdma.useHostMofed` to true, as Oracle's GPU images carry MOFED; or turn `driver.rdma` off.",
        )
    elif NETWORK_OPERATOR not in installed(config) and config["networkOperator"] is None:
        message = "Nothing here gives pods an RDMA interface, so only those on the host's network can use it."
        yield Problem("driver.rdma.enabled", message, "Add the NvidiaNetworkOperator add-on with SR-IOV.", "info")


@rule("warning", fix="Pin a version.", source=f"{DOCS}/update-add-on.htm", pack="production")
def addon_pinned(config: Config) -> Problems:
    """The operators and the standalone plugin stay on a version until you change it."""
    for addon in installed(config):
        at = (*addon.own, "version")
        if addon in (GPU_OPERATOR, NETWORK_OPERATOR, GPU_PLUGIN) and config[at] in (None, "auto"):
            yield Problem(at, f"Oracle updates {addon.name} when it chooses, which restarts its pods on every node.")
