"""An alert that lacks its metric never fires, and looks just like a healthy cluster."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.gpu.predict.written import with_supplied_files
from pulumi_gpu_operator.gpu.resolve.metrics import METRICS_FILE, has_outside_list, listed_fields

from .monitoring import MONITOR

_EXPORTER = "https://github.com/NVIDIA/dcgm-exporter#changing-metrics"
_FIRST_RENAMING_EXPORTER = (4, 9)


@rule("error", fix="Have the exporter serve those metrics, or list the alert in `alerts.without`.", source=_EXPORTER)
def alert_metric_not_exported(config: Config) -> Problems:
    """The DCGM exporter serves every metric that an alert reads."""
    if config["alerts"] is None:
        return
    from pulumi_gpu_operator.gpu.alerts.selection import chosen_alerts

    needs = {alert.name: alert.fields for alert in chosen_alerts(config) if alert.fields}
    if not needs:
        return
    if not config.deploys("dcgmExporter"):
        yield Problem(
            "alerts", "The DCGM exporter is off, so no alert on a GPU can fire.", "Set `dcgmExporter.enabled` to true."
        )
    elif (exported := _exported_fields(config)) is None:
        listed = ", ".join(sorted({field for fields in needs.values() for field in fields}))
        message = f"The exporter's list is kept elsewhere, so it cannot be checked. The alerts read {listed}."
        yield Problem("alerts", message, "Make sure that your list has those metrics, and waive this rule.", "warning")
    else:
        for name, fields in needs.items():
            if lacking := [field for field in fields if field not in exported]:
                yield Problem("alerts", f"{name} reads {' and '.join(lacking)}, which the exporter does not serve.")


def _exported_fields(config: Config) -> set[str] | None:
    """None where they cannot be told."""
    from pulumi_gpu_operator.gpu.resolve.metric_fields import default_rows

    if config.env("dcgmExporter").get("DCGM_EXPORTER_CONFIGMAP_DATA", "none") != "none":
        return None
    if text := with_supplied_files(config)[METRICS_FILE]:
        return listed_fields(known(text))
    if has_outside_list(config):
        return None
    return {row.field for row in default_rows(config.release)}


@rule(
    "error",
    fix="Put the extra metrics in that ConfigMap, or give its file in `dcgmExporter.config.data`.",
    source=_EXPORTER,
)
def extra_metrics_unused(config: Config) -> Problems:
    """`dcgmExporter.extraMetrics` is used only where this library writes the list of metrics."""
    if config["dcgmExporter.extraMetrics"] and config["dcgmExporter.config.name"] and has_outside_list(config):
        yield Problem(
            "dcgmExporter.extraMetrics",
            "The metrics come from a ConfigMap that is made elsewhere, so no extra ones can be added to it.",
        )


@rule("error", fix="Install the Prometheus Operator first.", source="https://prometheus-operator.dev/docs/")
def alerts_need_prometheus(config: Config) -> Problems:
    """Alerts are asked for only where the Prometheus Operator runs and scrapes the exporter."""
    if config["alerts"] is None:
        return
    if config["cluster.installed.prometheusOperator"] is False:
        yield Problem("alerts", "The cluster lacks the PrometheusRule CRD, so the install fails.")
    if not config[f"{MONITOR}.enabled"]:
        message = "Nothing here has Prometheus scrape the exporter, so the alerts may have no metrics."
        fix = "Switch it on, or scrape the exporter as the job nvidia-dcgm-exporter and waive this rule."
        yield Problem(f"{MONITOR}.enabled", message, fix, "warning")


@rule(
    "warning",
    fix="Add the labels that select those pools to its --metric-labels-allowlist, and waive this rule.",
    source="https://github.com/kubernetes/kube-state-metrics/blob/main/docs/metrics/cluster/node-metrics.md",
)
def alert_needs_node_labels(config: Config) -> Problems:
    """Where pools differ in GPUs per node, the alert on too few GPUs can tell which pool a node is in."""
    if config["alerts"] is None or "GpuCountTooLow" in (config["alerts.without"] or []):
        return
    from pulumi_gpu_operator.gpu.alerts.selection import pools_found_by_labels

    if names := [known(pool["name"]) for pool in pools_found_by_labels(config)]:
        message = (
            f"GpuCountTooLow finds the nodes of {first_few(names)} by labels that kube-state-metrics must export,"
            " which it does not by default."
        )
        yield Problem("alerts", message)


@rule("warning", fix="Check that the exporter starts and serves these names, and waive this rule.", source=_EXPORTER)
def exporter_renames_metrics(config: Config) -> Problems:
    """The alerts and the default metrics are used with an exporter whose names this library knows."""
    if config["alerts"] is None and not config["dcgmExporter.extraMetrics"]:
        return
    # The tag is DCGM's version, then the exporter's.
    version = numbers((config["dcgmExporter.version"] or "").partition("-")[2])
    if not version:
        raise NotKnown("the DCGM exporter's version", "Name its image by NVIDIA's tag.")
    if version >= _FIRST_RENAMING_EXPORTER:
        yield Problem("dcgmExporter.version", "From 4.9.0 the exporter has new names, and is given the earlier ones.")
