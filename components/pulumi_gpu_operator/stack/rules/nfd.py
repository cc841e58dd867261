"""Node Feature Discovery against the GPU Operator, which sees no GPU without its labels."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.gpu.predict.drivers import opts_out
from pulumi_gpu_operator.gpu.rules.sources import docs, upstream
from pulumi_gpu_operator.gpu.rules.subjects import is_addon

_START = docs("getting-started")
_PCI = "nfd.worker.config.sources.pci"
_SOURCES = ("nfd.worker.config.core.labelSources", "nfd.worker.config.core.featureSources")


@rule("error", fix="Install NFD, or set `nfd.enabled` to true.", source=_START)
def nfd_missing(config: Config) -> Problems:
    """Node Feature Discovery runs in the cluster."""
    is_needed = config["policyKind"] != "none" and not is_addon(config) and not installs(config, "nfd")
    if is_needed and not config.fact("cluster.installed.nfd"):
        yield Problem("nfd.enabled", "With no NFD the operator finds no GPU and deploys nothing, yet reports ready.")


@rule(
    "warning",
    fix="Select by a label that the nodes have from the start.",
    source=upstream("controllers/state_manager.go"),
)
def selector_needs_own_label(config: Config) -> Problems:
    """Neither the operator nor NFD waits for a node label that it has yet to set."""
    by_operator, by_nfd = "nvidia.com/gpu.", "feature.node.kubernetes.io/"
    set_later: dict[str, tuple[str, ...]] = {}
    if installs(config, "operator"):
        set_later["operator"] = (by_operator,)
    if installs(config, "nfd"):
        set_later["nfd.master"] = set_later["nfd.worker"] = (by_operator, by_nfd)
    declared = {key for pool in config["pools"] or [] for key in pool["labels"]}
    for part, prefixes in set_later.items():
        for key in config[f"{part}.nodeSelector"] or {}:
            if key.startswith(prefixes) and key not in declared:
                message = f"{key} is set only after this pod has run, so on a new cluster the pod never starts."
                yield Problem(f"{part}.nodeSelector", message)


@rule(
    "error",
    fix='Set `deviceLabelFields` to [vendor], and keep "0300" and "0302" in `deviceClassWhitelist`.',
    source=upstream("controllers/state_manager.go"),
)
def nfd_hides_gpus(config: Config) -> Problems:
    """NFD runs on the GPU nodes, and labels their GPUs and OS in the forms that the operator looks for."""
    if installs(config, "nfd"):
        yield from _nodes_left_out(config)
        yield from _labels_left_out(config)


def _nodes_left_out(config: Config) -> Problems:
    for path in ("nfd.master.enable", "nfd.worker.enable"):
        if config[path] is False and not config["cluster.installed.nfd"]:
            fix = "Switch this daemon on. If another NFD runs, set `nfd.enabled` to false."
            yield Problem(path, "Without this daemon no node is labelled, so the operator finds no GPU.", fix)
    for key, value in (config["nfd.worker.nodeSelector"] or {}).items():
        for pool in config["pools"] or []:
            if labels_of(pool).get(key, value) != value and not opts_out(pool):
                message = f"This keeps NFD off the pool `{pool['name']}`, so the operator finds no GPU there."
                yield Problem(("nfd", "worker", "nodeSelector", key), message, "Select a label that GPU nodes have.")


def _labels_left_out(config: Config) -> Problems:
    for path in _SOURCES:
        sources = config[path]
        if not isinstance(sources, list):
            continue
        for name, what in (("pci", "GPU"), ("system", "OS")):
            if f"-{name}" in sources or not (name in sources or "all" in sources):
                message = f"Without the source {name}, no label tells the operator a node's {what}."
                yield Problem(path, message, f"List {name}, or all.")
    parts, classes = (config[f"{_PCI}.{key}"] for key in ("deviceLabelFields", "deviceClassWhitelist"))
    if parts and isinstance(parts, list) and {str(known(p)) for p in parts} not in ({"vendor"}, {"class", "vendor"}):
        yield Problem(f"{_PCI}.deviceLabelFields", "The operator knows GPUs only by vendor, or by class and vendor.")
    prefixes = tuple(str(known(prefix)) for prefix in classes) if isinstance(classes, list) else ("03",)
    if not any(gpu.startswith(prefixes) for gpu in ("0300", "0302")):
        yield Problem(f"{_PCI}.deviceClassWhitelist", "No class of GPUs is listed, so the operator finds none.")
