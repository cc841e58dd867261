"""Alerts on the health of the GPUs."""

from typing import Annotated, Literal, TypeAlias

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Labels, PlainText, Syntax

AlertName: TypeAlias = Literal[
    "GpuNeedsReboot",
    "GpuNeedsReset",
    "GpuXidToInvestigate",
    "GpuUncorrectableEcc",
    "GpuRowRemapFailed",
    "GpuRowRemapPending",
    "GpuNvlinkErrors",
    "GpuPcieLinkNarrow",
    "GpuThrottled",
    "GpuDisappeared",
    "GpuCountTooLow",
    "GpuExporterSilent",
    "GpuExporterNotScraped",
    "GpuDriverUpgradeFailed",
    "GpuDriverUpgradeStalled",
]
AlertLabel: TypeAlias = Annotated[
    str,
    Syntax(
        r"(?!(severity|node|UUID|alertname)$)[a-zA-Z][a-zA-Z0-9_]*",
        "a Prometheus label such as team, and not severity, node, UUID or alertname",
    ),
]


class Alerts(Model):
    """A PrometheusRule on the GPUs' health, with the metrics that it needs. By default it is the standard set."""

    enabled: bool | None = None
    """On unless this is false."""
    labels: Labels | None = None
    """Labels by which Prometheus selects the PrometheusRule and the ServiceMonitors, such as its `release`."""
    alert_labels: dict[AlertLabel, PlainText] | None = None
    """Labels on every alert, for Alertmanager to route by."""
    without: list[AlertName] | None = None
    """Alerts to leave out."""
    critical: list[AlertName] | None = None
    """Alerts to raise to the severity `critical`."""
    warning: list[AlertName] | None = None
    """Alerts to lower to the severity `warning`."""
    add_metrics: bool | None = None
    """Add the metrics that the alerts read to the exporter's list, which restarts it. On unless this is false."""
