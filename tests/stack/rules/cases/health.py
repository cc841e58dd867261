ALERTS = {"alerts": {}}
FAN = {"extraMetrics": [{"field": "DCGM_FI_DEV_FAN_SPEED"}]}
THEIRS = {"dcgmExporter": {"config": {"name": "theirs"}}}
THEIR_FILE = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "theirs", "namespace": "gpu-operator"},
    "data": {"dcgm-metrics.csv": "DCGM_FI_DEV_GPU_UTIL, gauge, use"},
}
SMALL, LARGE = {"name": "small", "gpusPerNode": 1}, {"name": "large", "gpusPerNode": 8}

CASES = [
    ("alert-metric-not-exported", {"alerts": {"addMetrics": False}}, ALERTS),
    ("alert-metric-not-exported", {**ALERTS, "dcgmExporter": {"enabled": False}}, ALERTS),
    ("alert-metric-not-exported", ALERTS | THEIRS, THEIRS),
    ("alert-metric-not-exported", {**ALERTS, **THEIRS, "extraObjects": [THEIR_FILE]}, ALERTS),
    ("extra-metrics-unused", {"dcgmExporter": THEIRS["dcgmExporter"] | FAN}, {"dcgmExporter": FAN}),
    ("alerts-need-prometheus", {**ALERTS, "cluster": {"installed": {"prometheusOperator": False}}}, ALERTS),
    ("alerts-need-prometheus", {**ALERTS, "dcgmExporter": {"serviceMonitor": {"enabled": False}}}, ALERTS),
    (
        "alert-needs-node-labels",
        {**ALERTS, "pools": [SMALL, LARGE]},
        {**ALERTS, "pools": [SMALL, LARGE | {"nodeNames": ["a"]}]},
    ),
    ("alert-needs-node-labels", {**ALERTS, "pools": [SMALL, LARGE | {"nodeSelector": {"a": "b"}}]}, ALERTS),
    ("exporter-renames-metrics", {**ALERTS, "dcgmExporter": {"version": "4.7.0-4.9.0-distroless"}}, ALERTS),
    (
        "verify-pool-unknown",
        {"pools": [SMALL], "verify": {"pools": ["smal"]}},
        {"pools": [SMALL], "verify": {"pools": ["small"]}},
    ),
    ("verify-pool-unknown", {"verify": {"nccl": {"floors": {"a": {"withinNode": 1}}}}}, {"verify": {"nccl": {}}}),
    ("health-needs-own-install", {**ALERTS, "okeAddons": {}}, ALERTS),
    ("health-needs-own-install", {"verify": {}, "okeAddons": {}}, {"okeAddons": {}}),
    ("verify-needs-wait", {"verify": {}, "wait": {"enabled": False}}, {"verify": {}}),
]
