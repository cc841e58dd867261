"""What a production cluster should not run or expose."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, rule, version_text
from pulumi_gpu_operator.fleet.labels import CC_MODE
from pulumi_gpu_operator.gpu.facts.drivers import older
from pulumi_gpu_operator.gpu.facts.toolkit import ADVISORIES
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .images import images
from .runtime import toolkit_version
from .sources import docs, upstream
from .subjects import deployed, has_policy, is_addon

_START = docs("getting-started")
_PORTS = {"dcgm": 5555, "dcgmExporter": 9400, "nodeStatusExporter": 8000}


@rule("warning", fix="Use a version or a digest.", source=docs("life-cycle-policy"), pack="production")
def unpinned_image(config: Config) -> Problems:
    """Every image has a tag that names one version, or a digest."""
    for image in images(config):
        tag = image["version"] or image["image"].rpartition("/")[2].partition(":")[2]
        moves = re.search("latest|devel", tag) or not re.search(r"\d", tag)
        if moves and (image["version"] or "/" in image["image"]) and "sha256" not in tag + image["image"]:
            at = image.at("version" if image["version"] else "image")
            yield Problem(
                at, "This tag moves, so nodes can end up running different images although nothing changed here."
            )


@rule("warning", fix="Set `version`.", source=docs("life-cycle-policy"), pack="production")
def unpinned_release(config: Config) -> Problems:
    """The configuration pins the operator's release."""
    if config.origin == "model" and not (config.gave("version") or config.gave("chart") or is_addon(config)):
        message = "A newer version of this library moves to a newer release, which restarts the driver."
        yield Problem("version", message, f"Set it to {config.release.version}.")


@rule(
    "warning",
    fix=f"Use toolkit v{version_text(max(ADVISORIES.values()))} or later.",
    source=docs("security"),
    pack="production",
)
def vulnerable_toolkit(config: Config) -> Problems:
    """The container toolkit has none of the published vulnerabilities that let a container escape to its host."""
    version = toolkit_version(config)
    faults = [name for name, mended in ADVISORIES.items() if older(version, mended)]
    if len(version) == 3 and faults:
        message = f"In toolkit {version_text(version)} a container can reach the host: {', '.join(faults)}."
        yield Problem("toolkit.version", message)


@rule("warning", fix="Switch it off, or firewall the nodes.", source=_START, pack="production")
def host_network(config: Config) -> Problems:
    """No operand runs in the node's network namespace."""
    for key in deployed(config, *(key for key in OPERANDS if key != "driver")):
        if config[key, "hostNetwork"]:
            opens = f", and opens port {_PORTS[key]} on every node with no authentication" if key in _PORTS else ""
            yield Problem((key, "hostNetwork"), f"This puts the pods outside every NetworkPolicy{opens}.")
    for driver in drivers(config):
        if driver["hostNetwork"]:
            yield Problem(driver.at("hostNetwork"), "This puts the pods outside every NetworkPolicy.")


@rule("warning", fix="Switch it off, unless you need metrics by process.", source=_START, pack="production")
def host_pid(config: Config) -> Problems:
    """The exporter does not see the node's processes."""
    if config["dcgmExporter.hostPID"] and any(deployed(config, "dcgmExporter")):
        yield Problem("dcgmExporter.hostPID", "A pod that listens on the network can see every process on its node.")


@rule("warning", fix="Use ClusterIP.", source=upstream(), pack="production")
def exposed_metrics(config: Config) -> Problems:
    """The exporter's Service stays inside the cluster."""
    path = "dcgmExporter.service.type"
    if config[path] in ("NodePort", "LoadBalancer") and any(deployed(config, "dcgmExporter")):
        yield Problem(path, "The metrics, with the names of pods and namespaces, are served with no authentication.")


@rule("warning", fix="Use the mode on.", source=_START, pack="production")
def cc_devtools_mode(config: Config) -> Problems:
    """Confidential computing is not in its debugging mode."""
    message = "The mode devtools leaves the GPU open to profilers and debuggers, so nothing on it is confidential."
    if config["ccManager.defaultMode"] == "devtools" and config["ccManager.enabled"]:
        yield Problem("ccManager.defaultMode", message)
    for index, pool in enumerate(config["pools"] or []):
        if pool.get("ccMode") == "devtools":
            yield Problem(("pools", index, "ccMode"), message)
        elif pool["labels"].get(CC_MODE) == "devtools":
            yield Problem(("pools", index, "labels", CC_MODE), message)


@rule("warning", fix="Switch it off.", source=_START, pack="production")
def nri_not_for_production(config: Config) -> Problems:
    """The NRI plugin, which NVIDIA does not yet recommend for production, is off."""
    if has_policy(config) and config["cdi.nriPluginEnabled"]:
        yield Problem("cdi.nriPluginEnabled", "NVIDIA does not yet recommend the NRI plugin for production.")
