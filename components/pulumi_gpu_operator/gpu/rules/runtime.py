"""The container toolkit, CDI and NRI, and what the nodes and the cluster have already."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, rule, version_text
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts import toolkit
from pulumi_gpu_operator.gpu.facts.drivers import older
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .sources import ORACLE, docs, upstream
from .subjects import deployed, has_policy

_START = docs("getting-started")
_NRI = "cdi.nriPluginEnabled"
_WITHOUT_CDI = "Upgrade the runtime, or set `cdi.enabled` to false."


def runtime(config: Config) -> tuple[str, tuple[int, ...]]:
    """The declared container runtime, and its version or ()."""
    name, _, version = config.fact("cluster.containerRuntime").partition("://")
    return name, numbers(version)


def toolkit_version(config: Config) -> tuple[int, ...]:
    """The numbers of the toolkit's tag, or () for a digest or where the operator deploys none."""
    if not any(deployed(config, "toolkit")):
        return ()
    return numbers(config["toolkit.version"] or (config["toolkit.image"] or "").rpartition(":")[2])


def is_on_platform(config: Config, operand: str) -> bool:
    """Whether the platform's nodes come with it, which the platforms' own rules judge."""
    return operand in PLATFORMS[config["platform"]].on_host if config["platform"] in PLATFORMS else False


def runs_containers(config: Config) -> bool:
    """Whether a ClusterPolicy is to serve containers, and not only virtual machines."""
    is_default = not config["sandboxWorkloads.enabled"] or config["sandboxWorkloads.defaultWorkload"] == "container"
    return has_policy(config) and is_default


@rule("error", fix="Switch CDI and the toolkit on, or the NRI plugin off.", source=docs("cdi"))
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


def _runtime_injects_devices(config: Config) -> bool:
    return config.release.has(behaviours.NATIVE_CDI) and has_policy(config) and bool(config["cdi.enabled"])


@rule("error", fix=_WITHOUT_CDI, source="https://github.com/canonical/k8s-snap/issues/2388")
def runtime_lacks_cdi(config: Config) -> Problems:
    """From v25.10, where the runtime itself injects CDI devices, containerd is 1.7 or later."""
    if not _runtime_injects_devices(config) or not any(deployed(config, "devicePlugin")):
        return
    name, version = runtime(config)
    if name == "containerd" and older(version, toolkit.FIRST_CONTAINERD_WITH_CDI):
        message = f"containerd has no CDI before {version_text(toolkit.FIRST_CONTAINERD_WITH_CDI)}, so pods get no GPU."
        # The user may have told the plugin to hand out GPUs in another way.
        is_certain = "DEVICE_LIST_STRATEGY" not in config.env("devicePlugin")
        yield Problem("cdi.enabled", message, severity=None if is_certain else "warning")


@rule("warning", fix=_WITHOUT_CDI, source=ORACLE, pack="production")
def cdi_needs_newer_runtime(config: Config) -> Problems:
    """A runtime that injects CDI devices can read the newer files that the toolkit writes from v1.19.1."""
    if not _runtime_injects_devices(config) or not any(deployed(config, "toolkit")):
        return
    name, version = runtime(config)
    first = toolkit.RUNTIMES_WITH_CDI_0_7.get(name, ())
    if not older(toolkit_version(config), toolkit.FIRST_WITH_CDI_0_7) and older(version, first):
        message = f"{name} reads this toolkit's CDI files from {version_text(first)} on, so containers may get no GPU."
        yield Problem("cdi.enabled", message)


@rule(
    "warning",
    fix=f"Use toolkit v{version_text(toolkit.FIRST_FOR_CONTAINERD_2)} or later.",
    source="https://github.com/NVIDIA/gpu-operator/issues/2060",
)
def toolkit_older_than_containerd(config: Config) -> Problems:
    """With containerd 2, the toolkit can read version 3 of its configuration."""
    if older(toolkit_version(config), toolkit.FIRST_FOR_CONTAINERD_2):
        name, version = runtime(config)
        if name == "containerd" and version >= (2,):
            message = "This toolkit exits on configuration version 3, which is containerd 2's own."
            yield Problem("toolkit.version", message)


@rule(
    "warning",
    fix="Set RUNTIME_CONFIG_SOURCE to file in `toolkit.env`.",
    source="https://github.com/NVIDIA/aicr/issues/1688",
)
def containerd_refuses_drop_in(config: Config) -> Problems:
    """From containerd 2.3, the toolkit's drop-in takes its version from the nodes' own configuration file."""
    tag = toolkit_version(config)
    if tag < toolkit.FIRST_WITH_DROP_IN or config[_NRI]:
        return
    if known(config.env("toolkit").get("RUNTIME_CONFIG_SOURCE", "")).strip().startswith("file"):
        return
    name, version = runtime(config)
    if name == "containerd" and version >= toolkit.FIRST_CONTAINERD_WITH_VERSION_4:
        message = (
            "The toolkit writes a drop-in of configuration version 4."
            " Where the nodes' own file has an older version, containerd exits and the node goes down."
        )
        if older(tag, toolkit.FIRST_WITH_WHOLE_DROP_IN):
            whole = version_text(toolkit.FIRST_WITH_WHOLE_DROP_IN)
            message += f" Before toolkit v{whole}, a drop-in made from the file may lack `runtime_type`."
        yield Problem("toolkit.env", message)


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


@rule("error", fix="Let the operator install it, or install it on the nodes yourself.", source=_START)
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
        yield Problem("driver.enabled", "The nodes have a driver, so the operator's driver is never used.")
    is_declared = config["cluster.installed.toolkit"] and not is_on_platform(config, "toolkit")
    if is_declared and any(deployed(config, "toolkit")):
        yield Problem(
            "toolkit.enabled", "The nodes have a toolkit, and the operator's toolkit rewrites the runtime's setup."
        )


@rule("error", fix="Remove the other device plugin, or set `devicePlugin.enabled` to false.", source=ORACLE)
def duplicate_device_plugin(config: Config) -> Problems:
    """No other NVIDIA device plugin runs beside the operator's."""
    is_ours = any(deployed(config, "devicePlugin")) and not is_on_platform(config, "devicePlugin")
    if is_ours and config.fact("cluster.installed.devicePlugin"):
        yield Problem("devicePlugin.enabled", "Another device plugin runs, and both would advertise nvidia.com/gpu.")
