"""Metrics, and how Prometheus gets them."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.units import seconds
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, installs, rule
from pulumi_gpu_operator.core.tree import split_path
from pulumi_gpu_operator.gpu import behaviours

from .sources import upstream
from .subjects import deployed, has_policy

MONITOR = "dcgmExporter.serviceMonitor"
_NO_TARGET = ("keep", "drop", "labelmap", "labeldrop", "labelkeep")
_PROMETHEUS = "cluster.installed.prometheusOperator"


def is_scraped(config: Config) -> bool:
    return any(deployed(config, "dcgmExporter")) and bool(config[f"{MONITOR}.enabled"])


def _monitors(config: Config) -> list[str]:
    operators = "operator.metrics.serviceMonitor"
    return [MONITOR, operators] if is_scraped(config) else [operators]


@rule(
    "error",
    fix=f"Install the Prometheus Operator first, and say so in `{_PROMETHEUS}`; or switch this off.",
    source="https://github.com/NVIDIA/gpu-operator/pull/2262",
)
def monitor_needs_prometheus(config: Config) -> Problems:
    """A ServiceMonitor or PodMonitor is asked for only where its CRD exists."""
    path, exists = f"{MONITOR}.enabled", config[_PROMETHEUS]
    if is_scraped(config) and not exists:
        if config.release.has(behaviours.MISSING_MONITOR_CRD_BLOCKS):
            outcome = "the policy stays not ready and later operands never start."
            if exists is None:
                yield Problem(path, f"If the cluster lacks the ServiceMonitor CRD, {outcome}", severity="warning")
            else:
                yield Problem(path, f"The cluster lacks the ServiceMonitor CRD, so {outcome}")
        elif exists is False and config.gave(path):
            yield Problem(path, "The cluster lacks the ServiceMonitor CRD, so none is created.", severity="warning")
    if installs(config, "nfd") and config["nfd.prometheus.enable"] and not config.fact(_PROMETHEUS):
        yield Problem("nfd.prometheus.enable", "The cluster lacks the PodMonitor CRD, so the install fails.")


@rule(
    "error",
    fix="Set `scrapeTimeout`, 10s by default, to at most the interval.",
    source="https://prometheus.io/docs/prometheus/latest/configuration/configuration/#scrape_config",
)
def scrape_timeout_above_interval(config: Config) -> Problems:
    """A scrape's timeout is no longer than its interval."""
    for monitor in _monitors(config):
        timeout, interval = (f"{monitor}.{key}" for key in ("scrapeTimeout", "interval"))
        if config[timeout] and config[interval] and seconds(config[timeout]) > seconds(config[interval]) > 0:
            message = "The timeout is above the interval, so Prometheus refuses the target and has no metrics from it."
            yield Problem(timeout if changed(config, timeout) else interval, message)


@rule("error", fix="Set `targetLabel`.", source="https://prometheus-operator.dev/docs/api-reference/api/")
def relabeling_needs_target(config: Config) -> Problems:
    """A relabeling step that writes or compares a label has a `targetLabel`."""
    for monitor in _monitors(config):
        for index, step in enumerate(config[f"{monitor}.relabelings"] or []):
            if step.get("action", "replace").lower() not in _NO_TARGET and not step.get("targetLabel"):
                message = "This step has no `targetLabel`, so the Prometheus Operator skips the whole ServiceMonitor."
                yield Problem((*split_path(monitor), "relabelings", index), message)


@rule("warning", fix="Write it without a comma: a{1,2} as (a|aa).", source=upstream())
def comma_in_allowlist(config: Config) -> Problems:
    """No pattern for pod labels contains a comma, since the operator joins the patterns with commas."""
    for index, pattern in enumerate(config["dcgmExporter.podLabelAllowlistRegex"] or []):
        if "," in pattern:
            yield Problem(
                ("dcgmExporter", "podLabelAllowlistRegex", index),
                "The exporter splits this pattern in two at its comma.",
            )


@rule(
    "warning",
    fix="Set `dcgm.enabled` to false, as the chart does, or to true.",
    source=upstream("api/nvidia/v1/clusterpolicy_types.go"),
)
def dcgm_on_by_omission(config: Config) -> Problems:
    """A ClusterPolicy says whether it wants a standalone DCGM."""
    is_bare = has_policy(config) and config["defaults"] == "controller" and config.gave("dcgm")
    if is_bare and not config.gave("dcgm.enabled"):
        yield Problem(
            "dcgm.enabled",
            "Without this setting, the operator deploys a standalone DCGM on every node. The chart's default is off.",
        )
