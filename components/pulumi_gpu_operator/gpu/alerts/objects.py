"""The PrometheusRule, and what else Prometheus needs in order to evaluate it."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.render.labels import common_labels

from .catalog import Alert
from .selection import chosen_alerts

_API = "monitoring.coreos.com/v1"


def alert_objects(config: Config) -> dict[str, Tree]:
    namespace, selected_by = config.values["namespace"], get(config.values, "alerts.labels", {})
    labels = common_labels(config) | selected_by
    groups = [{"name": "gpu-health", "rules": [_rule(config, alert) for alert in chosen_alerts(config)]}]
    objects = {"rule": manifest(_API, "PrometheusRule", "gpu-health", labels, namespace, spec={"groups": groups})}
    if selected_by and not config.release.has(behaviours.OPERATOR_MONITOR_TAKES_LABELS):
        # A Prometheus that selects by label passes over the operator's own ServiceMonitor.
        spec = {"selector": {"matchLabels": {"app": "gpu-operator"}}, "endpoints": [{"port": "gpu-operator-metrics"}]}
        objects["monitor"] = manifest(_API, "ServiceMonitor", "gpu-health-operator", labels, namespace, spec=spec)
    return objects


def _rule(config: Config, alert: Alert) -> Tree:
    own_labels = {name: _literal(text) for name, text in (config["alerts.alertLabels"] or {}).items()}
    return without_empty(
        {
            "alert": alert.name,
            "expr": alert.query,
            "for": alert.lasting,
            "labels": {**own_labels, "severity": alert.severity},
            "annotations": {"summary": alert.summary, "description": alert.action},
        }
    )


def _literal(text: str) -> str:
    """Prometheus reads a label's value as a Go template."""
    return text.replace("{{", '{{ "{{" }}')
