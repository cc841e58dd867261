"""Settings that contradict the platform. With a preset, only the user's own settings can."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule
from pulumi_gpu_operator.fleet.platforms import PLATFORMS, Platform
from pulumi_gpu_operator.gpu.predict.drivers import drivers
from pulumi_gpu_operator.gpu.resolve.platform import needs

from .neighbours import extra_objects, inside
from .sources import docs

_OPENSHIFT = "https://docs.nvidia.com/datacenter/cloud-native/openshift/latest/install-gpu-ocp.html"
_SUPPORT = docs("platform-support")


def _platform(config: Config) -> Platform:
    # Oracle's add-ons come with their own defaults and rules.
    name = config.fact("platform", "--platform")
    return Platform("OKE", "") if config["okeAddons"] is not None else PLATFORMS[name]


def _platform_by_paths(config: Config) -> Platform | None:
    """The distribution that the toolkit's own settings give away."""
    path = known(config.env("toolkit").get("CONTAINERD_CONFIG", ""))
    return next((platform for platform in PLATFORMS.values() if platform.folder and platform.folder in path), None)


def _plain(value: object) -> object:
    """A path without its last slash, and with /var/run as the /run that it links to."""
    return re.sub(r"^/var(?=/run/)|(?<=.)/+$", "", value) if isinstance(value, str) else known(value)


@rule("error", fix="Switch the operand off.", source=_SUPPORT)
def platform_owns_operand(config: Config) -> Problems:
    """A driver or toolkit that the platform's nodes come with is not installed again."""
    platform = _platform(config)
    for operand, can_replace in platform.on_host.items():
        ours = list(drivers(config)) if operand == "driver" else []
        if operand == "devicePlugin" or not (ours or config[operand, "enabled"]):
            continue
        fix = f"Set `{operand}.enabled` to false" + (
            ", and drop the NVIDIADrivers." if ours and ours[0].is_object else "."
        )
        # NVIDIA has no driver image for these systems, but the user may have built one.
        is_own = ours and config["cluster.installed.driver"] is False and not any(driver.is_stock for driver in ours)
        if not can_replace and not is_own:
            message = f"On {platform.title} this comes with the node image, and the operator's own cannot work."
            yield Problem((operand, "enabled"), message, fix)
        elif config["cluster", "installed", operand] is not False:
            message = f"GPU node images of {platform.title} already have this, and the two may clash."
            yield Problem(
                (operand, "enabled"), message, f"{fix} If yours do not, say so in `cluster.installed`.", "warning"
            )


@rule("error", fix="Choose one owner for the device plugin.", source=docs("google-gke"))
def platform_device_plugin(config: Config) -> Problems:
    """Where the cloud runs a device plugin of its own, only one of the two serves each node."""
    platform = _platform(config)
    has_own = "devicePlugin" in platform.on_host
    if not (has_own or platform.plugin_opt_out) or not config.deploys("devicePlugin"):
        return
    pools, opt_out = config["pools"] or [], platform.plugin_opt_out.items()
    opted_out = pools and opt_out and all(opt_out <= pool.get("labels", {}).items() for pool in pools)
    if not opted_out and config["cluster.installed.devicePlugin"] is not False:
        labels = " ".join(f"{key}={value}" for key, value in opt_out)
        turn_off = f"label the GPU nodes {labels}" if labels else "switch the node image's plugin off"
        yield Problem(
            "devicePlugin.enabled",
            f"{platform.title} runs a device plugin of its own, and both would advertise nvidia.com/gpu.",
            f"Set `devicePlugin.enabled` to false; or {turn_off} and set `cluster.installed.devicePlugin` to false.",
            "error" if has_own else "warning",
        )


@rule("error", fix="Use the platform's value.", source=docs("getting-started"))
def platform_setting(config: Config) -> Problems:
    """The container runtime's paths, the driver's folder and the runtime class are the platform's."""
    platform = (None if config["platform"] else _platform_by_paths(config)) or _platform(config)
    env = config.env("toolkit")
    # The operator takes either name.
    env.setdefault("CONTAINERD_CONFIG", env.get("RUNTIME_CONFIG"))
    for need in needs(config, platform):
        in_env = need.path.isupper()
        if _plain(env.get(need.path) if in_env else config[need.path]) != need.value:
            value = str(need.value).lower() if isinstance(need.value, bool) else need.value
            what = f"{need.path} in `toolkit.env`" if in_env else f"`{need.path}`"
            yield Problem(
                "toolkit.env" if in_env else need.path,
                f"This is not what {platform.title} needs. {need.why}",
                f"Set {what} to {value}. See {platform.source}",
                "error" if need.certain else "warning",
            )


@rule("error", fix="Switch the driver and the toolkit both on, or both off.", source=docs("microsoft-aks"))
def aks_one_owner(config: Config) -> Problems:
    """On AKS the driver and the toolkit have the same owner."""
    if config["driver.enabled"] != config["toolkit.enabled"] and config.fact("platform", "--platform") == "aks":
        message = (
            "An AKS node image has both the driver and the toolkit, or neither, so the operator cannot supply just one."
        )
        yield Problem("toolkit.enabled" if config["driver.enabled"] else "driver.enabled", message)


@rule(
    "warning",
    fix="Create a quota for system-node-critical and system-cluster-critical; `gpuop render --platform gke` prints it.",
    source=docs("google-gke"),
)
def gke_needs_quota(config: Config) -> Problems:
    """On GKE the namespace has a ResourceQuota for the critical priority classes."""
    quotas = (item for item in extra_objects(config) if item["kind"] == "ResourceQuota")
    has_quota = any(inside(quota, "spec", "scopeSelector") or inside(quota, "spec", "scopes") for quota in quotas)
    parts = ("daemonsets", *(key for key in ("operator", "nfd") if installs(config, key)))
    # The operands' own class is critical too.
    classes = (config[key, "priorityClassName"] or ("system-" if key == "daemonsets" else "") for key in parts)
    is_critical = any(name.startswith("system-") for name in classes)
    if not config.derived and not has_quota and is_critical and _platform(config).quota:
        yield Problem("daemonsets.priorityClassName", "Without a ResourceQuota, GKE refuses the operator's pods.")


@rule(
    "warning",
    fix="Deploy Google's driver installer DaemonSet, or leave the device plugin to GKE.",
    source=docs("google-gke"),
)
def gke_cos_needs_installer(config: Config) -> Problems:
    """With the operator's device plugin on Container-Optimized OS, something else installs the driver."""
    lacks_driver = config.deploys("devicePlugin") and not config["cluster.installed.driver"]
    if lacks_driver and _platform(config) is PLATFORMS["gke-cos"]:
        message = "GKE's own plugin also finishes its driver install, so nodes that opt out of it have no driver."
        yield Problem("devicePlugin.enabled", message)


@rule("error", fix="Leave `operator.use_ocp_driver_toolkit` unset.", source=_OPENSHIFT)
def openshift_driver_toolkit(config: Config) -> Problems:
    """On OpenShift a compiled driver is built with the Driver Toolkit, and elsewhere the switch is not set."""
    path = "operator.use_ocp_driver_toolkit"
    compiles = config["driver.enabled"] and not config["driver.usePrecompiled"]
    if config[path] is None or not compiles:
        return
    on_openshift = config["operator.scc"] or config.fact("platform", "--platform") == "openshift"
    if on_openshift and config[path] is False:
        yield Problem(path, "OpenShift no longer supports building the driver without the Driver Toolkit.")
    elif not on_openshift and config[path]:
        yield Problem(path, "This setting has no effect outside OpenShift.", severity="warning")


@rule(
    "warning",
    fix="Use the namespace nvidia-gpu-operator; install through OLM, and set `operator.enabled` to false.",
    source=_OPENSHIFT,
    pack="production",
)
def openshift_supported_route(config: Config) -> Problems:
    """On OpenShift the operator comes from OLM, in the namespace that it expects."""
    if config.origin != "manifest" and config.fact("platform", "--platform") == "openshift":
        if config["operator.enabled"]:
            yield Problem("operator.enabled", "NVIDIA documents only OLM and Red Hat's NFD Operator on OpenShift.")
        if config["namespace"] != "nvidia-gpu-operator":
            yield Problem("namespace", "In any other namespace, the operator does not switch cluster monitoring on.")
