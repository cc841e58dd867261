"""From typed metrics to the DCGM exporter's file."""

import csv
import io

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get, put

METRICS_FILE = ("dcgmExporter", "config", "data", "dcgm-metrics.csv")


def apply_metrics(config: Config) -> None:
    metrics = get(config.values, "dcgmExporter.metrics")
    if not metrics:
        return
    text = io.StringIO()
    if users_file := get(config.values, METRICS_FILE):
        text.write(users_file.removesuffix("\n") + "\n")
    rows = ((metric["field"], metric.get("type", "gauge"), metric.get("help", metric["field"])) for metric in metrics)
    csv.writer(text, lineterminator="\n").writerows(rows)
    put(config.values, METRICS_FILE, text.getvalue())
