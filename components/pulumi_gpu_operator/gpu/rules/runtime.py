"""The container toolkit, CDI and NRI, and what the nodes and the cluster have already."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, rule, version_text
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.drivers import older
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .sources import ORACLE, docs, upstream
from .subjects import deployed, has_policy

_START = docs("getting-started")
_NRI = "cdi.nriPluginEnabled"


def runtime(config: Config) -> tuple[str, tuple[int, ...]]:
    """The declared container runtime, and its version or ()."""
    name, _, version = config.fact("cluster.containerRuntime").partition("://")
    return name, numbers(version)


def is_on_platform(config: Config, operand: str) -> bool:
    """Whether the platform's nodes come with it, which the platforms' own rules judge."""
    return operand in PLATFORMS[config["platform"]].on_host if config["platform"] in PLATFORMS else False


def runs_containers(config: Config) -> bool:
    """Whether a ClusterPolicy is to serve containers, and not only virtual machines."""
    is_default = not config["sandboxWorkloads.enabled"] or config["sandboxWorkloads.defaultWorkload"] == "container"
    return has_policy(config) and is_default


@rule("error", fix="Switch that on, or the NRI plugin off.", source=docs("cdi"))
def nri_needs_cdi_and_toolkit(config: Config) -> Problems:
    """The NRI plugin comes with CDI and the toolkit, in whose pod it runs."""
    if has_policy(config) and config[_NRI]:
        for path in ("cdi.enabled", "toolkit.enabled"):
            if not config[path]:
                yield Problem(_NRI, f"The NRI plugin cannot work while `{path}` is off.")


@rule("error", fix="Use containerd 1.7.30+ or 2.1+, or CRI-O 1.34+; or switch NRI off.", source=docs("cdi"))
def nri_needs_newer_runtime(config: Config) -> Problems:
    """The NRI plugin has a container runtime that supports it."""
    if has_policy(config) and config[_NRI]:
        name, version = runtime(config)
        first = {"containerd": (1, 7, 30) if version[:1] == (1,) else (2, 1), "cri-o": (1, 34)}.get(name)
        if first is None or older(version, first):
            yield Problem(_NRI, "The nodes' container runtime does not support the NRI plugin.")


@rule("warning", fix="Upgrade the runtime, or set `cdi.enabled` to false.", source=ORACLE, pack="production")
def cdi_needs_newer_runtime(config: Config) -> Problems:
    """From v25.10, where the runtime itself injects CDI devices, it can read what the toolkit writes."""
    if config.release.has(behaviours.NATIVE_CDI) and any(deployed(config, "toolkit")) and config["cdi.enabled"]:
        name, version = runtime(config)
        # From v1.19.1 the toolkit writes CDI 0.7.0, as its release notes say.
        is_recent = not older(numbers(config["toolkit.version"] or ""), (1, 19, 1))
        firsts: dict[str, tuple[int, ...]] = (
            {"containerd": (1, 7, 16), "cri-o": (1, 30)} if is_recent else {"containerd": (1, 7)}
        )
        if older(version, first := firsts.get(name, ())):
            message = (
                f"{name} reads this toolkit's CDI files from {version_text(first)} on, so containers may get no GPU."
            )
            yield Problem("cdi.enabled", message)


@rule("warning", fix="Remove it.", source=upstream())
def toolkit_variable_ignored(config: Config) -> Problems:
    """The toolkit has no variable that the operator overwrites, or that NRI makes pointless."""
    if not any(deployed(config, "toolkit")):
        return
    env = config.env("toolkit")
    if config[_NRI]:
        for name in ("CONTAINERD_CONFIG", "CONTAINERD_SOCKET"):
            if name in env and config.release.has(behaviours.NRI_LEAVES_RUNTIME_ALONE):
                yield Problem("toolkit.env", f"With the NRI plugin, {name} is not used.")
        if changed(config, "operator.runtimeClass"):
            yield Problem("operator.runtimeClass", "With the NRI plugin there is no runtime class.")
        return
    sets_only_generic_socket = "RUNTIME_SOCKET" in env and "CONTAINERD_SOCKET" not in env
    if sets_only_generic_socket and config.release.has(behaviours.RUNTIME_SOCKET_OVERWRITTEN):
        yield Problem("toolkit.env", "The operator overwrites RUNTIME_SOCKET.", "Set CONTAINERD_SOCKET instead.")
    if "CONTAINERD_RUNTIME_CLASS" in env and env["CONTAINERD_RUNTIME_CLASS"] != config["operator.runtimeClass"]:
        fix = "Set `operator.runtimeClass` instead."
        yield Problem("toolkit.env", "The operator overwrites CONTAINERD_RUNTIME_CLASS.", fix)


@rule("error", fix="Switch the operand on, or install it on the nodes.", source=_START)
def nothing_installs_it(config: Config) -> Problems:
    """A driver or toolkit that the operator does not install is on the nodes."""
    if not runs_containers(config):
        return
    ours = {
        "driver": config["driver.enabled"] or config["driver.useNvidiaDriverCRD"],
        "toolkit": config["toolkit.enabled"],
    }
    for key, is_ours in ours.items():
        is_usual = is_on_platform(config, key) and config["cluster", "installed", key] is None
        if not is_ours and not is_usual and not config.fact(f"cluster.installed.{key}"):
            yield Problem((key, "enabled"), f"The nodes have no {key} either, so no operand can start.")


@rule("warning", fix="Switch the operand off.", source=_START)
def already_on_host(config: Config) -> Problems:
    """A driver or toolkit that the nodes are declared to have is not installed again."""
    if config["cluster.installed.driver"] and not is_on_platform(config, "driver") and list(drivers(config)):
        yield Problem("driver.enabled", "The nodes have a driver, so the operator's steps aside and is never used.")
    is_declared = config["cluster.installed.toolkit"] and not is_on_platform(config, "toolkit")
    if is_declared and any(deployed(config, "toolkit")):
        yield Problem("toolkit.enabled", "The nodes have a toolkit, and the operator's rewrites the runtime's setup.")


@rule("error", fix="Remove the other, or set `devicePlugin.enabled` to false.", source=ORACLE)
def duplicate_device_plugin(config: Config) -> Problems:
    """No other NVIDIA device plugin runs beside the operator's."""
    is_ours = any(deployed(config, "devicePlugin")) and not is_on_platform(config, "devicePlugin")
    if is_ours and config.fact("cluster.installed.devicePlugin"):
        yield Problem("devicePlugin.enabled", "Another device plugin runs, and both would advertise nvidia.com/gpu.")
