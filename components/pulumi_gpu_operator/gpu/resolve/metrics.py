"""From typed metrics to the DCGM exporter's file."""

import csv
import io
import re
from collections.abc import Iterable

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, is_empty, put

from .metric_fields import KNOWN_ROWS, Row, default_rows

METRICS_FILE = ("dcgmExporter", "config", "data", "dcgm-metrics.csv")


def apply_metrics(config: Config) -> None:
    values = config.values
    text = get(values, METRICS_FILE, "")
    if metrics := get(values, "dcgmExporter.metrics"):
        text = _with_rows(text, map(_row, metrics))
        put(values, METRICS_FILE, text)
    additions = [*map(_row, get(values, "dcgmExporter.extraMetrics", [])), *_rows_for_alerts(config)]
    if not additions or has_outside_list(config):
        return
    text = text or _with_rows("", default_rows(config.release))
    listed = listed_fields(text)
    new_rows: dict[str, Row] = {}
    for row in additions:
        if row.field not in listed:
            new_rows.setdefault(row.field, row)
    put(values, METRICS_FILE, _with_rows(text, new_rows.values()))


def has_outside_list(config: Config) -> bool:
    """Whether the list is in a ConfigMap that we only name, and so must not write."""
    values = config.values
    return not is_empty(get(values, "dcgmExporter.config.name")) and not get(values, "dcgmExporter.config.data")


def listed_fields(text: str) -> set[str]:
    return set(re.findall(r'^[ \t"]*(DCGM_\w+)', text, re.MULTILINE))


def _rows_for_alerts(config: Config) -> list[Row]:
    if "alerts" not in config.values or config["alerts.addMetrics"] is False:
        return []
    from pulumi_gpu_operator.gpu.alerts.selection import chosen_alerts

    return [KNOWN_ROWS[field] for alert in chosen_alerts(config) for field in alert.fields]


def _row(metric: Tree) -> Row:
    field: str = metric["field"]
    return Row(field, metric.get("type", "gauge"), metric.get("help", field))


def _with_rows(file: str, rows: Iterable[Row]) -> str:
    text = io.StringIO()
    if file:
        text.write(file.removesuffix("\n") + "\n")
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
