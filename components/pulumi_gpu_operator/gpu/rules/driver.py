"""A driver's own settings, whether it is the ClusterPolicy's or an NVIDIADriver."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, rule, version_text
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.driver_images import PUBLISHERS
from pulumi_gpu_operator.gpu.facts.drivers import FIRST_AUTO_MODULES, FIRST_OPEN_ONLY_GDS, older, os_id
from pulumi_gpu_operator.gpu.model.driver_pod import STARTUP_PROBE
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .sources import docs, upstream

_PRECOMPILED = docs("precompiled-drivers")
# Kubernetes fills an NVIDIADriver's probe with these. A ClusterPolicy's is merged into the operator's own.
_KUBERNETES_PROBE = {"initialDelaySeconds": 0, "periodSeconds": 10, "failureThreshold": 3}
_SHORTEST_BUILD_SECONDS = 300


def wrong_modules(driver: DriverInEffect, needed: str, message: str) -> Problem:
    """A problem at the setting that picks the kernel modules in this release."""
    if driver.config.release.has(behaviours.KERNEL_MODULE_TYPE):
        path, value = "kernelModuleType", needed
    else:
        path, value = "useOpenKernelModules", "true" if needed == "open" else "false"
    return Problem(driver.at(path), message, f"Set `{path}` to {value}.")


def modules(driver: DriverInEffect) -> str:
    """`open`, `proprietary` or `auto`, as far as the image can follow the setting."""
    if not driver.config.release.has(behaviours.KERNEL_MODULE_TYPE):
        return "open" if driver["useOpenKernelModules"] else "proprietary"
    kind: str = driver["kernelModuleType"] or "auto"
    return "proprietary" if kind == "auto" and older(driver.version, FIRST_AUTO_MODULES) else kind


@rule("error", fix="Set the version to a branch, such as 580.", source=_PRECOMPILED)
def precompiled_needs_branch(config: Config) -> Problems:
    """A precompiled driver's version is a branch alone, with no full version, kernel or digest."""
    for driver in drivers(config):
        if not driver["usePrecompiled"]:
            continue
        version = driver["version"] or ""
        if "sha256:" in (version or driver["image"] or ""):
            yield Problem(driver.at("version"), "The operator appends the kernel, which a digest cannot take.")
        elif re.match(r"\d+(\.\d|-\d+\.\d)", version) or (driver.is_stock and re.match(r"\d+-", version)):
            yield Problem(
                driver.at("version"),
                "Precompiled images are tagged by branch, kernel and OS, so none has this tag.",
                f'Set the version to "{driver.version[0]}".',
                None if driver.is_stock else "warning",
            )


@rule("error", fix="Give a full version, such as 580.126.20, or set `usePrecompiled`.", source=_PRECOMPILED)
def branch_needs_precompiled(config: Config) -> Problems:
    """A driver from NVIDIA's registry that is compiled on the node has a full version, and not only a branch."""
    for driver in drivers(config):
        if driver["usePrecompiled"] or not re.fullmatch(r"\d{3}", driver["version"] or ""):
            continue
        message = "NVIDIA tags only precompiled images by branch, and the others by full version."
        if driver.is_stock:
            yield Problem(driver.at("version"), message)
        elif not _is_for_system_tagged_by_branch(config):
            yield Problem(driver.at("version"), f"{message} Your registry may do otherwise.", severity="warning")


def _is_for_system_tagged_by_branch(config: Config) -> bool:
    publishers = [PUBLISHERS.get(os_id(known(pool.get("os", "")))) for pool in config["pools"] or []]
    return bool(publishers) and all(publisher and not publisher.only_precompiled for publisher in publishers)


@rule("error", fix="Give a version such as 580.126.20.", source=docs("platform-support"))
def driver_version_malformed(config: Config) -> Problems:
    """The version of NVIDIA's own driver image is the driver's whole number, or a digest."""
    for driver in drivers(config):
        if not driver.is_stock or not (version := driver["version"]):
            continue
        if not re.match(r"\d|sha256:|.*(\$\{|\{\{)", version):
            yield Problem(driver.at("version"), "NVIDIA's driver tags have no leading v and no `latest`.")
        elif re.fullmatch(r"\d+\.\d+(\.\d)?", version) and not driver["usePrecompiled"]:
            message = "NVIDIA's tags have three numbers, the last of two digits, so the pull is likely to fail."
            yield Problem(driver.at("version"), message, severity="warning")


@rule("error", fix="Switch one of the two off.", source=_PRECOMPILED)
def precompiled_conflict(config: Config) -> Problems:
    """A precompiled driver comes without GDS, GDRCopy and vGPU."""
    for driver in drivers(config):
        if not driver["usePrecompiled"]:
            continue
        for key, title in (("gds", "GPUDirect Storage"), ("gdrcopy", "GDRCopy")):
            if driver[f"{key}.enabled"]:
                yield Problem(driver.at(f"{key}.enabled"), f"The operator refuses {title} with a precompiled driver.")
        if driver["driverType"] not in (None, "gpu") or is_licensed(driver):
            yield Problem(driver.at("usePrecompiled"), "Precompiled drivers do not support vGPU.")


def is_licensed(driver: DriverInEffect) -> bool:
    return bool(driver["licensingConfig.secretName"] or driver["licensingConfig.configMapName"])


@rule("error", fix="Use the open kernel modules.", source=docs("platform-support"))
def gds_needs_open_modules(config: Config) -> Problems:
    """GPUDirect Storage runs with the open kernel modules. An NVIDIADriver must say `open`, and not `auto`."""
    for driver in drivers(config):
        if not driver["gds.enabled"] or older(numbers(driver["gds.version"] or ""), FIRST_OPEN_ONLY_GDS):
            continue
        if modules(driver) == "proprietary":
            yield wrong_modules(
                driver, "open", "GPUDirect Storage needs the open modules, and this driver loads the proprietary ones."
            )
        elif modules(driver) == "auto" and driver.is_object:
            yield wrong_modules(
                driver, "open", "With GPUDirect Storage, the operator refuses an NVIDIADriver's `auto`."
            )


@rule("warning", fix="Set `kernelModuleType` to open or proprietary.", source=docs("getting-started"))
def auto_modules_need_newer_driver(config: Config) -> Problems:
    """The kernel module type `auto`, the default, comes with driver 570.86.15 or later."""
    if not config.release.has(behaviours.KERNEL_MODULE_TYPE):
        return
    for driver in drivers(config):
        is_auto = driver["kernelModuleType"] in (None, "auto") and not (driver.hosts_vgpus or driver["usePrecompiled"])
        if is_auto and older(driver.version, FIRST_AUTO_MODULES):
            message = (
                f"Driver images before {version_text(FIRST_AUTO_MODULES)} do not support `auto`, which is the default."
            )
            yield Problem(driver.at("kernelModuleType"), message)


@rule("error", fix="Remove it; only `startupProbe` works.", source=upstream())
def driver_probe_panics(config: Config) -> Problems:
    """A ClusterPolicy's driver has no liveness or readiness probe."""
    for driver in drivers(config):
        if driver.is_object:
            continue
        for key in ("livenessProbe", "readinessProbe"):
            if any((driver[key] or {}).values()):
                message = (
                    "This probe makes the operator panic. It then stops updating operands, but still reports ready."
                )
                yield Problem(driver.at(key), message)


@rule("error", fix="Remove it, or set it to 1.", source=upstream())
def startup_success_threshold(config: Config) -> Problems:
    """The driver's startup probe needs one success, as Kubernetes demands."""
    for driver in drivers(config):
        if (driver["startupProbe.successThreshold"] or 1) != 1:
            yield Problem(driver.at("startupProbe.successThreshold"), "Kubernetes refuses the driver's DaemonSet.")


@rule("warning", fix="Set `periodSeconds` to 10 and `failureThreshold` to 120.", source=upstream())
def startup_probe_too_short(config: Config) -> Problems:
    """The startup probe gives a driver five minutes or more to compile. The default is 21 minutes."""
    for driver in drivers(config):
        if driver["startupProbe"] is None or driver["usePrecompiled"]:
            continue
        defaults = _KUBERNETES_PROBE if driver.is_object else STARTUP_PROBE
        probe = {key: driver[f"startupProbe.{key}"] or defaults[key] for key in _KUBERNETES_PROBE}
        allowed = probe["initialDelaySeconds"] + probe["periodSeconds"] * probe["failureThreshold"]
        if allowed < _SHORTEST_BUILD_SECONDS:
            yield Problem(driver.at("startupProbe"), f"The driver is restarted if it compiles for over {allowed} s.")


@rule("warning", fix="Set the variable in both upper and lower case.", source=docs("install-gpu-operator-proxy"))
def driver_proxy_incomplete(config: Config) -> Problems:
    """The proxy variables are on the driver, in both letter cases, since package managers differ in which they read."""
    for driver in drivers(config):
        on_driver = {variable["name"] for variable in driver["env"] or []}
        on_manager = {variable["name"] for variable in driver["manager.env"] or []}
        for upper in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
            absent = {upper, upper.lower()} - on_driver
            if len(absent) == 1:
                yield Problem(driver.at("env"), f"{absent.pop()} is not set, and some tools read only that spelling.")
            elif absent & on_manager and not driver["secretEnv"]:
                message = f"{upper} reaches only the init container, and not the driver, which downloads packages."
                yield Problem(driver.at("manager.env"), message, "Move it to the driver's own `env`.")


@rule("warning", fix="Remove it, or switch the operator's driver off.", source=upstream())
def driver_install_dir_moved(config: Config) -> Problems:
    """`hostPaths.driverInstallDir` is changed only for a driver that something else installs."""
    path = "hostPaths.driverInstallDir"
    if changed(config, path) and list(drivers(config)):
        yield Problem(path, "The other operands look for the driver there, but the operator's driver does not move.")
