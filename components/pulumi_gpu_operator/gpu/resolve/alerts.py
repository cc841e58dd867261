"""Has Prometheus scrape what the alerts read."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get, put
from pulumi_gpu_operator.gpu import behaviours

_EXPORTER = "dcgmExporter.serviceMonitor"
_OPERATOR = "operator.metrics.serviceMonitor"
# A silent exporter has no series of its own to tell its node by.
_NODE_ON_TARGET = {"action": "replace", "sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node"}


def apply_alerts(config: Config) -> None:
    """Afterwards `alerts` is in the values only if it is on."""
    values = config.values
    if get(values, "alerts.enabled") is False:
        del values["alerts"]
    if "alerts" not in values:
        return
    config.derive(f"{_EXPORTER}.enabled", True)
    steps = get(values, f"{_EXPORTER}.relabelings", [])
    if not any(step.get("targetLabel") == "node" for step in steps):
        put(values, f"{_EXPORTER}.relabelings", [*steps, dict(_NODE_ON_TARGET)])
    if labels := get(values, "alerts.labels"):
        has_both = config.release.has(behaviours.OPERATOR_MONITOR_TAKES_LABELS)
        for monitor in (_EXPORTER, _OPERATOR) if has_both else (_EXPORTER,):
            put(values, f"{monitor}.additionalLabels", labels | get(values, f"{monitor}.additionalLabels", {}))
