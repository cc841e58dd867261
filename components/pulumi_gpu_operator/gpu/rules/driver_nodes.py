"""A driver against the nodes that it runs on: their OS, kernel and GPUs."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.gpus import Gpu, find_gpu
from pulumi_gpu_operator.gpu.facts import drivers as facts
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .driver import modules, wrong_modules
from .sources import docs, upstream
from .subjects import systems_of

_SUPPORT = docs("platform-support")


@rule(
    "error",
    fix="Switch GDS and GDRCopy off for those nodes.",
    source="https://github.com/NVIDIA/gpu-operator/issues/2911",
)
def sidecar_unsupported_os(config: Config) -> Problems:
    """GDS and GDRCopy run on Ubuntu or OpenShift."""
    if config["platform"] == "openshift":
        return
    for driver in drivers(config):
        for key in ("gds", "gdrcopy"):
            if not driver[f"{key}.enabled"]:
                continue
            for os in systems_of(driver):
                if facts.os_id(os) not in facts.SIDECAR_SYSTEMS:
                    message = f"This module cannot be built on {os}, so the driver never gets ready and no GPU works."
                    yield Problem(driver.at(f"{key}.enabled"), message)


@rule("error", fix="Build the files into a driver image of your own.", source=upstream())
def repositories_on_unknown_os(config: Config) -> Problems:
    """Package repositories and certificates are given only on an OS for which the operator knows their folders."""
    for driver in drivers(config):
        for path in ("repoConfig.configMapName", "certConfig.name"):
            if not driver[path] or driver["usePrecompiled"]:
                continue
            for os in systems_of(driver):
                first_release = facts.REPOSITORY_SYSTEMS.get(facts.os_id(os))
                if first_release is None or not config.release.since(first_release):
                    yield Problem(
                        driver.at(path), f"The operator does not know where to mount these files on {os}, and stops."
                    )


@rule(
    "warning",
    fix="Pin the nodes' kernel, and check that the tag exists before each kernel update (`gpuop images`).",
    source=docs("precompiled-drivers"),
)
def precompiled_follows_kernel(config: Config) -> Problems:
    """A precompiled image exists for the nodes' exact kernel, which only the registry can confirm."""
    for driver in drivers(config):
        if not driver["usePrecompiled"] or len(driver.version) != 1:
            continue
        has_kernels = any("kernel" in pool for pool in config["pools"] or [])
        pools = driver.pools_with("kernel", "--kernel") if has_kernels else []
        systems = [(known(pool["kernel"]), known(pool.get("os"))) for pool in pools]
        for kernel, os in systems or [(None, None)]:
            message = f"The nodes need the tag {driver['version']}-{kernel or '<kernel>'}-{os or '<os>'}."
            if driver.is_stock and kernel and os and not _is_listed(kernel, os):
                message += " NVIDIA lists no precompiled images for that OS, kernel series and flavour."
            else:
                message += " Images for a new kernel come late, or never."
            yield Problem(driver.at("usePrecompiled"), message)


def _is_listed(kernel: str, os: str) -> bool:
    return numbers(kernel)[:2] in facts.PRECOMPILED_KERNELS.get(os, ()) and kernel.endswith(facts.PRECOMPILED_FLAVOURS)


@rule("error", fix="Use a driver and kernel modules that support the GPU.", source=_SUPPORT)
def driver_does_not_fit_gpu(config: Config) -> Problems:
    """The driver is neither too old nor too new for the GPUs, and has the kernel modules that they need."""
    for driver in drivers(config):
        if driver.hosts_vgpus:
            continue
        for pool in driver.pools_with("gpu", "--gpu"):
            if gpu := find_gpu(known(pool["gpu"])):
                yield from _misfits(driver, gpu)


def _misfits(driver: DriverInEffect, gpu: Gpu) -> Problems:
    needed = _needed_modules(gpu)
    if needed and modules(driver) not in (needed, "auto"):
        yield wrong_modules(driver, needed, f"The {gpu.name} works only with the {needed} kernel modules.")
    first = facts.FIRST_DRIVER.get(gpu.name) or facts.FIRST_DRIVER.get(gpu.architecture, "0")
    listing = facts.FIRST_LISTING_DRIVER.get(gpu.name, "0")
    if facts.older(driver.version, numbers(first)):
        fix = f"Use {max(first, listing, key=numbers)} or later."
        yield Problem(driver.at("version"), f"This driver is too old for the {gpu.name}.", fix)
    elif facts.older(driver.version, numbers(listing)):
        message = f"This driver does not list the {gpu.name}, so it is likely not to find it."
        yield Problem(driver.at("version"), message, f"Use {listing} or later.", "warning")
    last = facts.LAST_DRIVER.get(gpu.architecture)
    if last and driver.version[:1] > numbers(last)[:1]:
        branch = numbers(last)[0]
        message = f"Drivers after branch {branch} ignore the {gpu.name}, so the nodes have no GPU."
        yield Problem(driver.at("version"), message, f"Set the version to one of branch {branch}, such as {last}.")


def _needed_modules(gpu: Gpu) -> str | None:
    if gpu.architecture in facts.LAST_DRIVER:
        return "proprietary"
    if gpu.architecture == "Blackwell" or gpu.name.startswith("GH200"):
        return "open"
    return None
