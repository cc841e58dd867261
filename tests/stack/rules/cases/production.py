"""Large clusters and security."""

OPERANDS = ("devicePlugin", "toolkit", "dcgmExporter")
SIZED = {"resources": {"requests": {"cpu": "100m"}, "limits": {"memory": "1Gi"}}}
BIG_OPERATOR = {"operator": {"resources": {"limits": {"cpu": 2, "memory": "2Gi"}}}}
TWO_CONFIGS = {"name": "a", "default": "one", "data": {"one": "version: v1", "two": "version: v1"}}
MIXED = {"name": "a", "gpu": "A100-40GB", "sharing": {"mig": {"profiles": {"1g.5gb": 1, "3g.20gb": 1}}}}


def nodes(count):
    return {"pools": [{"name": "a", "nodes": count // 2}, {"name": "b", "nodes": count - count // 2}]}


def width(value):
    return {"daemonsets": {"rollingUpdate": {"maxUnavailable": value}}}


def exporter(**settings):
    return {"dcgmExporter": settings}


def every(interval):
    return exporter(serviceMonitor={"interval": interval})


def thresholds(**settings):
    return {"checks": {"thresholds": settings}}


CASES = [
    (
        "operand-has-no-owner",
        {"devicePlugin": {"enabled": False}},
        {"devicePlugin": {"enabled": False}, "cluster": {"installed": {"devicePlugin": True}}},
    ),
    ("operand-has-no-owner", {"toolkit": {"enabled": False}}, {"platform": "talos"}),
    ("cdi-disabled", {"version": "v25.3.4"}, {"version": "v25.3.4", "platform": "rke2"}),
    ("operand-without-resources", {}, dict.fromkeys(OPERANDS, SIZED)),
    (
        "operand-without-resources",
        dict.fromkeys(OPERANDS, SIZED) | {"dcgm": {"enabled": True}},
        dict.fromkeys(OPERANDS, SIZED) | {"dcgm": {"enabled": True, **SIZED}},
    ),
    ("standalone-dcgm", {"dcgm": {"enabled": True}}, {}),
    ("no-gpu-health", exporter(enabled=False), exporter(enabled=False) | {"dcgm": {"enabled": True}}),
    ("mixed-mig-strategy", {"mig": {"strategy": "mixed"}}, {"mig": {"strategy": "mixed"}, "pools": [MIXED]}),
    (
        "plugin-config-varies",
        {"devicePlugin": {"config": TWO_CONFIGS}},
        {
            "devicePlugin": {"config": TWO_CONFIGS},
            "pools": [{"name": "a", "labels": {"nvidia.com/device-plugin.config": "two"}}],
        },
    ),
    ("rollout-too-wide", width("26%"), width("25%")),
    ("rollout-too-wide", nodes(100) | width(26), nodes(100) | width(26) | thresholds(maxUnavailablePercent=30)),
    ("rollout-too-slow", nodes(101), nodes(100)),
    ("rollout-too-slow", nodes(5000) | width(10), width("1%")),
    ("operator-undersized", nodes(300), nodes(299)),
    ("operator-undersized", nodes(50) | thresholds(largeClusterNodes=50), BIG_OPERATOR),
    ("scrape-too-often", every("10s"), every("30s")),
    ("scrape-too-often", nodes(300), nodes(299)),
    ("scrape-too-rarely", every("2m1s"), every("2m")),
    (
        "unbounded-pod-labels",
        exporter(enablePodLabels=True),
        exporter(enablePodLabels=True, podLabelAllowlistRegex=["^app$"]),
    ),
    ("unpinned-image", {"gfd": {"version": "latest"}}, {"gfd": {"version": "sha256:" + "a" * 64}}),
    (
        "unpinned-image",
        {"gfd": {"repository": "", "version": "", "image": "example.com:5000/gfd"}},
        {"gfd": {"repository": "", "version": "", "image": "example.com:5000/gfd:v1"}},
    ),
    ("unpinned-release", {}, {"version": "v26.7.0"}),
    ("vulnerable-toolkit", {"version": "v24.9.2"}, {"version": "v24.9.2", "toolkit": {"version": "v1.19.1"}}),
    ("vulnerable-toolkit", {"version": "v26.3.1"}, {"version": "v26.3.2"}),
    ("host-network", exporter(hostNetwork=True), {"dcgm": {"hostNetwork": True}}),
    ("host-network", {"nvidiaDrivers": [{"name": "a", "hostNetwork": True}]}, {}),
    ("host-pid", exporter(hostPID=True), exporter(hostPID=False)),
    ("exposed-metrics", exporter(service={"type": "NodePort"}), exporter(service={"type": "ClusterIP"})),
    ("cc-devtools-mode", {"ccManager": {"defaultMode": "devtools"}}, {"ccManager": {"defaultMode": "on"}}),
    ("cc-devtools-mode", {"pools": [{"name": "a", "ccMode": "devtools"}]}, {"pools": [{"name": "a", "ccMode": "on"}]}),
    ("nri-not-for-production", {"cdi": {"nriPluginEnabled": True}}, {}),
    ("driver-branch-not-validated", {"driver": {"version": "570.172.08"}}, {"driver": {"version": "580.173.02"}}),
]
