"""NFD's settings that filter labels, against the labels that the GPU Operator reads."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule
from pulumi_gpu_operator.fleet.node_groups import KERNEL, NFD, OS_ID, OS_VERSION
from pulumi_gpu_operator.gpu.predict.drivers import drivers
from pulumi_gpu_operator.gpu.rules.mofed import has_nic_driver

_REFERENCE = "https://kubernetes-sigs.github.io/node-feature-discovery/stable/reference"
_WORKER, _MASTER = "nfd.worker.config", "nfd.master.config"
_NAMESPACE = NFD.removesuffix("/")


@rule("error", fix="Remove it.", source=f"{_REFERENCE}/master-configuration-reference")
def nfd_drops_needed_label(config: Config) -> Problems:
    """NFD publishes the labels from which the operator learns a node's GPU, OS and kernel."""
    if not installs(config, "nfd"):
        return
    for path in (f"{_WORKER}.core.noPublish", f"{_MASTER}.noPublish", f"{_MASTER}.restrictions.disableLabels"):
        if config[path] is True:
            yield Problem(path, "NFD then labels no node, so the operator finds no GPU.")
    yield from _denied_namespace(config)
    for path in (f"{_WORKER}.core.labelWhiteList", f"{_MASTER}.labelWhiteList"):
        if isinstance(config[path], str):
            yield from _not_on_whitelist(config, path)


def _master_list(config: Config, key: str) -> tuple[str, list[str]]:
    """A list with its path. The chart's own key becomes a flag, which wins over the file."""
    path = f"nfd.master.{key}" if config["nfd", "master", key] else f"{_MASTER}.{key}"
    items = config[path] if isinstance(config[path], list) else []
    return path, [str(known(item)) for item in items]


def _denied_namespace(config: Config) -> Problems:
    path, denied = _master_list(config, "denyLabelNs")
    suffixes = tuple(name.lstrip("*") for name in denied if name.startswith("*"))
    is_denied = _NAMESPACE in denied or _NAMESPACE.endswith(suffixes)
    if is_denied and _NAMESPACE not in _master_list(config, "extraLabelNs")[1]:
        message = f"This denies {_NAMESPACE}, so the operator finds no GPU."
        yield Problem(path, message, f"Add {_NAMESPACE} to `extraLabelNs`.")


def _not_on_whitelist(config: Config, path: str) -> Problems:
    pattern = _compiled(config[path], path)
    for what, labels in _needed_labels(config):
        names = [label.removeprefix(NFD) for label in labels]
        if not any(pattern.search(name) for name in names):
            message = f"This drops the label {names[0]}, from which the operator learns a node's {what}."
            yield Problem(path, message, f"Make the pattern match {names[0]}.")


def _compiled(pattern: str, path: str) -> re.Pattern[str]:
    """NFD's dialect is Go's, which has forms that Python lacks or reads otherwise."""
    unreadable = NotKnown(f"what `{path}` matches")
    if "[:" in pattern:
        raise unreadable
    try:
        return re.compile(pattern)
    except re.error:
        raise unreadable from None


def _needed_labels(config: Config) -> list[tuple[str, tuple[str, ...]]]:
    """Each fact, with the labels of which any one tells it."""
    parts = config[f"{_WORKER}.sources.pci.deviceLabelFields"]
    by_vendor = isinstance(parts, list) and [known(part) for part in parts] == ["vendor"]
    pci = ("pci-10de.present",) if by_vendor else ("pci-0302_10de.present", "pci-0300_10de.present")
    needed: list[tuple[str, tuple[str, ...]]] = [("GPU", pci), ("OS", (OS_ID,)), ("OS", (OS_VERSION,))]
    if any(driver["usePrecompiled"] for driver in drivers(config)) or has_nic_driver(config):
        needed.append(("kernel", (KERNEL,)))
    return needed
