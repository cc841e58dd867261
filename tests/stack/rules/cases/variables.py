"""The operands' environment variables, and other values that only a running container refuses."""


def env(operand, **variables):
    return {operand: {"env": [{"name": name, "value": value} for name, value in variables.items()]}}


def limits(operand, amounts):
    return {operand: {"resources": {"limits": amounts}}}


SOCKET = "/run/k3s/containerd/containerd.sock"
NO_LINKS = {"DISABLE_DEV_CHAR_SYMLINK_CREATION": "true"}
OWN_METRICS = env("dcgmExporter", DCGM_EXPORTER_COLLECTORS="/etc/dcgm-exporter/dcgm-metrics.csv")
CASES = [
    (
        "exporter-variable-conflict",
        OWN_METRICS,
        {"dcgmExporter": {**OWN_METRICS["dcgmExporter"], "config": {"name": "metrics"}}},
    ),
    (
        "exporter-variable-conflict",
        env("dcgmExporter", DCGM_EXPORTER_LISTEN=":9500"),
        env("dcgmExporter", DCGM_EXPORTER_LISTEN="0.0.0.0:9400"),
    ),
    (
        "variable-invalid",
        env("toolkit", CONTAINERD_SET_AS_DEFAULT="yes"),
        env("toolkit", CONTAINERD_SET_AS_DEFAULT="1"),
    ),
    (
        "variable-invalid",
        env("devicePlugin", DEVICE_LIST_STRATEGY="volume-mount"),
        env("devicePlugin", DEVICE_LIST_STRATEGY="envvar,cdi-cri", DEVICE_ID_STRATEGY="$(OTHER)"),
    ),
    (
        "variable-invalid",
        env("dcgmExporter", DCGM_EXPORTER_INTERVAL="30s"),
        env("dcgmExporter", DCGM_EXPORTER_INTERVAL="30000"),
    ),
    (
        "runtime-path-invalid",
        env("toolkit", CONTAINERD_SOCKET=f"unix://{SOCKET}"),
        env("toolkit", CONTAINERD_SOCKET=SOCKET),
    ),
    ("runtime-path-invalid", env("toolkit", CONTAINERD_CONFIG=SOCKET), env("toolkit", CONTAINERD_CONFIG="/dev/null")),
    ("variable-misplaced", env("driver", CONTAINERD_SOCKET=SOCKET), env("toolkit", CONTAINERD_SOCKET=SOCKET)),
    (
        "variable-misplaced",
        {**env("vfioManager", ENABLE_AUTO_DRAIN="true"), "sandboxWorkloads": {"enabled": True}},
        {"vfioManager": env("driverManager", ENABLE_AUTO_DRAIN="true"), "sandboxWorkloads": {"enabled": True}},
    ),
    ("variable-misplaced", env("validator", **NO_LINKS), {"validator": env("driver", **NO_LINKS)}),
    (
        "mig-strategy-in-variable",
        env("devicePlugin", MIG_STRATEGY="mixed"),
        {**env("devicePlugin", MIG_STRATEGY="mixed"), "mig": {"strategy": "mixed"}},
    ),
    (
        "gpu-list-not-accepted",
        env("devicePlugin", DEVICE_LIST_STRATEGY="volume-mounts"),
        env("devicePlugin", DEVICE_LIST_STRATEGY="volume-mounts")
        | env("toolkit", ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS="true"),
    ),
    ("resources-stop-operand", limits("gfd", {"memory": "512m"}), limits("gfd", {"memory": "512M"})),
    ("resources-stop-operand", limits("driver", {"nvidia.com/gpu": 1}), limits("driver", {"nvidia.com/gpu": 0})),
    (
        "driver-version-malformed",
        {"driver": {"version": "v580.126.20"}},
        {"driver": {"version": "latest", "repository": "r.example/own"}},
    ),
]
