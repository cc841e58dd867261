"""Oracle's advice for large clusters. It gives no numbers, so those are in `checks.thresholds`."""

import math

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, quantity, seconds, share_of
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule
from pulumi_gpu_operator.fleet.labels import PLUGIN_CONFIG
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.resolve.sharing import mig_entries, needs_mixed

from .monitoring import MONITOR, is_scraped
from .runtime import is_on_platform, runs_containers
from .sources import ORACLE, docs
from .subjects import deployed, gpu_nodes, has_policy, is_large, threshold

_WIDTH = "daemonsets.rollingUpdate.maxUnavailable"
_INTERVAL = f"{MONITOR}.interval"


def _rolls(config: Config) -> bool:
    return bool(config["policyKind"] != "none" and config["daemonsets.updateStrategy"] != "OnDelete")


@rule(
    "warning",
    fix="Switch the operand on, or declare in `cluster.installed` that it comes from elsewhere.",
    source=ORACLE,
    pack="production",
)
def operand_has_no_owner(config: Config) -> Problems:
    """The device plugin and the toolkit are on, or known to come from elsewhere."""
    if not runs_containers(config):
        return
    outcomes = {"devicePlugin": "pods that ask for a GPU stay pending", "toolkit": "containers cannot reach their GPUs"}
    for key, outcome in outcomes.items():
        comes_from_elsewhere = config["cluster", "installed", key]
        if comes_from_elsewhere is None:
            comes_from_elsewhere = is_on_platform(config, key)
        if not config[key, "enabled"] and not comes_from_elsewhere:
            yield Problem((key, "enabled"), f"This operand is off and nothing is known to replace it, so {outcome}.")


@rule("warning", fix="Set it to true.", source=ORACLE, pack="production")
def cdi_disabled(config: Config) -> Problems:
    """The operator's toolkit uses CDI, which treats GPUs alike on every runtime."""
    is_broken = config["platform"] == "rke2" and not config.release.has(behaviours.NATIVE_CDI)
    if any(deployed(config, "toolkit")) and not config["cdi.enabled"] and not is_broken:
        yield Problem("cdi.enabled", "The older runtime hook varies between nodes, and is harder to troubleshoot.")


@rule("warning", fix="Set requests for cpu and memory, from what the pods use.", source=ORACLE, pack="production")
def operand_without_resources(config: Config) -> Problems:
    """The device plugin, the toolkit, the exporter and DCGM ask for CPU and memory."""
    for key in deployed(config, "devicePlugin", "toolkit", "dcgmExporter", "dcgm"):
        # A limit alone is also the request.
        sides = [config[key, "resources", side] or {} for side in ("requests", "limits")]
        if missing := [name for name in ("cpu", "memory") if not any(name in side for side in sides)]:
            yield Problem(
                (key, "resources"), f"This operand requests no {' or '.join(missing)}, so a busy node can starve it."
            )


@rule("warning", fix="Switch it off, unless another client needs it.", source=ORACLE, pack="production")
def standalone_dcgm(config: Config) -> Problems:
    """A standalone DCGM runs only where it is needed."""
    if any(deployed(config, "dcgm")):
        yield Problem(
            "dcgm.enabled", "A standalone DCGM adds a pod to every GPU node, and the exporter already has its own."
        )


@rule("warning", fix="Switch the exporter on, unless another tool watches the GPUs.", source=ORACLE, pack="production")
def no_gpu_health(config: Config) -> Problems:
    """DCGM watches the GPUs, standalone or in the exporter."""
    has_gpus = runs_containers(config) or config["policyKind"] == "GPUCluster"
    if has_gpus and not any(deployed(config, "dcgmExporter", "dcgm")):
        yield Problem(
            "dcgmExporter.enabled", "With neither the exporter nor DCGM, nothing reports on the GPUs' health."
        )


@rule("warning", fix="Use `single`, unless a node needs several profiles.", source=ORACLE, pack="production")
def mixed_mig_strategy(config: Config) -> Problems:
    """The MIG strategy is `mixed` only where a pool's layout needs it."""
    if has_policy(config) and config["mig.strategy"] == "mixed":
        split = [pool for i, pool in enumerate(config["pools"] or []) if config["pools", i, "sharing", "mig"]]
        if not any(needs_mixed([entry.get("mig-devices") for entry in mig_entries(pool)]) for pool in split):
            yield Problem("mig.strategy", "Each profile becomes its own resource, which fragments the GPUs.")


@rule("warning", fix="Use one configuration, or declare a pool for each.", source=ORACLE, pack="production")
def plugin_config_varies(config: Config) -> Problems:
    """The device plugin has one configuration, or pools that say which nodes take which."""
    chosen = {pool["labels"].get(PLUGIN_CONFIG) for pool in config["pools"] or []}
    names = set(config["devicePlugin.config.data"] or ())
    if len(names) > 1 and names - chosen - {config["devicePlugin.config.default"]}:
        yield Problem("devicePlugin.config.data", "What a node advertises depends on a label that nothing here sets.")


@rule("warning", fix="Use a share such as 10%.", source=ORACLE, pack="production")
def rollout_too_wide(config: Config) -> Problems:
    """An update of an operand takes no more than `maxUnavailablePercent` of the GPU nodes at once."""
    number, is_percent = count_or_percent(config[_WIDTH] or 1)
    if _rolls(config) and number > 1:
        limit = threshold(config, "maxUnavailablePercent")
        if number > (limit if is_percent else share_of(f"{limit}%", gpu_nodes(config))):
            yield Problem(_WIDTH, f"During an update, over {limit}% of the GPU nodes can start no GPU pod.")


@rule("warning", fix="Use a share such as 10%.", source=ORACLE, pack="production")
def rollout_too_slow(config: Config) -> Problems:
    """An update of an operand takes no more than `maxRolloutWaves` steps."""
    number, is_percent = count_or_percent(config[_WIDTH] or 1)
    most = threshold(config, "maxRolloutWaves")
    if not _rolls(config) or number == 0 or (is_percent and number * most >= 100):
        return
    nodes = gpu_nodes(config)
    width = share_of(config[_WIDTH] or 1, nodes)
    waves = math.ceil(nodes / width) if width else 0
    if waves > most:
        yield Problem(_WIDTH, f"Updating {nodes} nodes, {width} at a time, takes {waves} steps for each operand.")


@rule("warning", fix="Raise the operator's resources.", source=docs("troubleshooting"), pack="production")
def operator_undersized(config: Config) -> Problems:
    """In a large cluster the operator has `largeClusterOperatorMemory`, and more CPU than the chart's default."""
    if not installs(config, "operator") or config["policyKind"] == "none":
        return
    memory, cpu = "operator.resources.limits.memory", "operator.resources.limits.cpu"
    least = threshold(config, "largeClusterOperatorMemory")
    if config[memory] is not None and quantity(config[memory]) < quantity(least) and is_large(config):
        message = f"The operator caches every node and pod, and may run out of memory with {gpu_nodes(config)} nodes."
        yield Problem(memory, message, f"Set it to {least} or more, and raise the request to match.")
    if config[cpu] is not None and quantity(config[cpu]) <= 0.5 and is_large(config):
        message = f"A CPU limit of half a core or less slows every change to {gpu_nodes(config)} nodes."
        yield Problem(cpu, message, "Set it to 1 or more.")


@rule("warning", fix="Use 30s.", source=ORACLE, pack="production")
def scrape_too_often(config: Config) -> Problems:
    """GPU metrics are scraped no more often than `minScrapeSeconds`, or `largeClusterMinScrapeSeconds` at scale."""
    if is_scraped(config) and config[_INTERVAL] and (interval := seconds(config[_INTERVAL])):
        least, at_scale = (threshold(config, name) for name in ("minScrapeSeconds", "largeClusterMinScrapeSeconds"))
        if interval < least or (interval < at_scale and is_large(config)):
            message = "The exporter samples every 30 s by default, so this only adds load on Prometheus."
            yield Problem(_INTERVAL, message, f"Use {max(least, at_scale)}s.")


@rule("warning", fix="Use 30s to 2m.", source=ORACLE, pack="production")
def scrape_too_rarely(config: Config) -> Problems:
    """GPU metrics are scraped at least every `maxScrapeSeconds`."""
    if is_scraped(config) and seconds(config[_INTERVAL] or "0") > threshold(config, "maxScrapeSeconds"):
        yield Problem(_INTERVAL, "Short faults go unseen, and one missed scrape can leave a gap in queries.")


@rule("warning", fix="List the labels in `podLabelAllowlistRegex`.", source=docs("getting-started"), pack="production")
def unbounded_pod_labels(config: Config) -> Problems:
    """Pod labels are copied to metrics only from an allowlist."""
    if config["dcgmExporter.enablePodLabels"] and not config["dcgmExporter.podLabelAllowlistRegex"]:
        yield Problem("dcgmExporter.enablePodLabels", "Every label of every GPU pod makes new series in Prometheus.")
