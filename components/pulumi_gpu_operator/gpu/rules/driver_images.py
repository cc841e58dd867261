"""Whether the driver's image exists for the nodes' OS, and compiles for their kernel."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu.facts.driver_images import BUILDS, KERNEL_LIMITS, PUBLISHERS, Builds, Publisher
from pulumi_gpu_operator.gpu.facts.drivers import DRIVER_SYSTEMS, UNLISTED_SYSTEMS, os_id
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers
from pulumi_gpu_operator.gpu.predict.nodes import pool_nodes

from .sources import docs
from .subjects import systems_of

_SUPPORT = docs("platform-support")
_ON_THE_NODES = "Install the driver on the nodes, and set `driver.enabled` to false."


def _has_image(config: Config, os: str) -> bool:
    is_interim = re.fullmatch(r"ubuntu(\d[13579]\.04|\d\d\.10)", os)
    return not is_interim and config.release.since(DRIVER_SYSTEMS.get(os_id(os), "999"))


@rule("error", fix=_ON_THE_NODES, source=_SUPPORT)
def no_driver_image_for_os(config: Config) -> Problems:
    """Where the driver image is NVIDIA's, the nodes run an OS for which NVIDIA publishes one."""
    for driver in drivers(config):
        if driver.hosts_vgpus or not (driver.is_stock or driver["image"] == "driver"):
            continue
        at = driver.at("repository") if driver.is_object and driver.gave("repository") else "driver.enabled"
        for os in systems_of(driver):
            publisher = PUBLISHERS.get(os_id(os))
            if _has_image(config, os) or (publisher and _may_be_from(driver, publisher)):
                continue
            is_certain = driver.is_stock and os_id(os) not in UNLISTED_SYSTEMS
            outcome = "so the pull fails" if is_certain else "so the pull fails unless your registry has one"
            message = f"NVIDIA lists no driver image for {os} with {config.release.version}, {outcome}."
            yield Problem(at, message, _way_to_an_image(driver, publisher), None if is_certain else "warning")


def _may_be_from(driver: DriverInEffect, publisher: Publisher) -> bool:
    if driver.is_stock or not driver.config.release.since(publisher.since):
        return False
    return bool(driver["usePrecompiled"]) or not publisher.only_precompiled


def _way_to_an_image(driver: DriverInEffect, publisher: Publisher | None) -> str:
    if publisher is None:
        return _ON_THE_NODES if driver.is_stock else "Check that the registry has the tag that `gpuop images` lists."
    kind = "precompiled images" if publisher.only_precompiled else "images"
    when = "" if driver.config.release.since(publisher.since) else f", from v{publisher.since} on"
    return f"Use {publisher.name}'s own {kind}{when} ({publisher.source}), or a driver that is on the nodes."


@rule("warning", fix="Use a driver that is built for it.", source="https://github.com/NVIDIA/gpu-driver-container")
def driver_not_built_for_os(config: Config) -> Problems:
    """NVIDIA built this version of the driver for the nodes' OS. A tag that users found missing is an error."""
    for driver in drivers(config):
        if driver.hosts_vgpus or not driver.is_stock or not driver.version:
            continue
        for pool in driver.pools_with("os", "--node-os"):
            tag = pool_nodes(config, pool).os_tag(config.release)
            builds = BUILDS.get(tag or "")
            if builds is None or builds.has(driver.version):
                continue
            is_certain = driver["version"] in builds.reported_missing
            outcome = "fails" if is_certain else "is likely to fail"
            message = f"NVIDIA built no image of this driver for {tag}, so the pull {outcome} ({builds.source})."
            yield Problem(driver.at("version"), message, _way_to_a_build(builds), "error" if is_certain else None)


def _way_to_a_build(builds: Builds) -> str:
    if builds.last_branch:
        return f"Upgrade the OS, which is past its end of life. Its images ended with branch {builds.last_branch}."
    if builds.firsts:
        return f"Use a later driver: the images start at {', '.join(builds.firsts)}."
    return "Move the nodes to a version of the OS that NVIDIA validates."


@rule("warning", fix="Use a later driver.", source="https://github.com/NVIDIA/open-gpu-kernel-modules/issues/594")
def driver_older_than_kernel(config: Config) -> Problems:
    """The driver is not one that is reported not to compile for the nodes' kernel. A confirmed report is an error."""
    for driver in drivers(config):
        if driver.hosts_vgpus or driver["usePrecompiled"] or len(driver.version) < 2:
            continue
        for limit in KERNEL_LIMITS:
            reported = numbers(limit.driver)
            if driver.version[0] != reported[0] or driver.version > reported:
                continue
            kernels = (numbers(known(pool["kernel"])) for pool in driver.pools_with("kernel", "--kernel"))
            if any(kernel >= numbers(limit.kernel) for kernel in kernels):
                is_certain = limit.is_confirmed and driver.is_stock and driver.version == reported
                message = f"Driver {limit.driver} fails to compile from kernel {limit.kernel} on ({limit.source})."
                if driver.version != reported:
                    message += " Your driver is even older."
                fix = f"Use {limit.use_instead} or later."
                yield Problem(driver.at("version"), message, fix, "error" if is_certain else None)
