"""The environment variables of NVIDIA's operands.

Sources, under github.com/NVIDIA: k8s-device-plugin/cmd/nvidia-device-plugin/main.go, dcgm-exporter/pkg/cmd/app.go,
mig-parted/cmd/nvidia-mig-manager/main.go, k8s-driver-manager/cmd/driver-manager/main.go, the flags of
nvidia-container-toolkit's installer, and gpu-operator/controllers/object_controls.go.
"""

# What Go's strconv.ParseBool takes.
_SWITCH = ("[01tTfF]|true|True|TRUE|false|False|FALSE", '"true" or "false"')
_DURATION = (r"0|infinite|(\d*\.?\d+(h|m|s|ms|us|ns))+", "a duration with its unit, such as 60s")
_LISTING = "(envvar|volume-mounts|cdi-annotations|cdi-cri)"

_CONFIG_SOURCE = " *(command|file)(=[^,]*)? *"
ACCEPTS = {
    "envvar": ("ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", "true"),
    "volume-mounts": ("ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "false"),
}
"""For a way in which the device plugin lists GPUs, the toolkit's switch for it, and that switch's default."""

DRAIN_DEFAULTS = {
    "ENABLE_GPU_POD_EVICTION": "true",
    "ENABLE_AUTO_DRAIN": "false",
    "DRAIN_USE_FORCE": "false",
    "DRAIN_DELETE_EMPTYDIR_DATA": "false",
    "DRAIN_POD_SELECTOR_LABEL": "",
    "DRAIN_TIMEOUT_SECONDS": "0s",
}
"""The driver manager's own eviction."""

SYNTAX = {
    "toolkit": {
        "RUNTIME_CONFIG_SOURCE": (f"{_CONFIG_SOURCE}(,{_CONFIG_SOURCE})*", "command, file or file=PATH"),
        **dict.fromkeys(("CONTAINERD_SET_AS_DEFAULT", "NVIDIA_RUNTIME_SET_AS_DEFAULT"), _SWITCH),
        **{name: _SWITCH for name, _ in ACCEPTS.values()},
    },
    "driver.manager": {
        "DRAIN_TIMEOUT_SECONDS": _DURATION,
        **{name: _SWITCH for name, default in DRAIN_DEFAULTS.items() if default in ("true", "false")},
    },
    "gfd": {"GFD_SLEEP_INTERVAL": _DURATION, "USE_NODE_FEATURE_API": _SWITCH},
    "migManager": {"WITH_REBOOT": _SWITCH},
    "devicePlugin": {
        "DEVICE_LIST_STRATEGY": (
            rf" *{_LISTING}( *, *{_LISTING})* *",
            "envvar, volume-mounts, cdi-annotations or cdi-cri, or several with commas",
        ),
        "DEVICE_ID_STRATEGY": ("uuid|index", "uuid or index"),
        "MIG_STRATEGY": ("none|single|mixed", "none, single or mixed"),
        **dict.fromkeys(("FAIL_ON_INIT_ERROR", "PASS_DEVICE_SPECS", "GDS_ENABLED", "MOFED_ENABLED"), _SWITCH),
    },
    "dcgmExporter": {
        "DCGM_EXPORTER_CONFIGMAP_DATA": ("none|[^:]+:[^:]+", "NAMESPACE:NAME"),
        "DCGM_EXPORTER_INTERVAL": (r"\d+", "a number of milliseconds, with no unit"),
        **dict.fromkeys(("DCGM_EXPORTER_KUBERNETES", "DCGM_EXPORTER_DEBUG", "KUBERNETES_VIRTUAL_GPUS"), _SWITCH),
    },
}
"""For each container, a variable's pattern and that in words."""

HOST_PATHS = (
    "CONTAINERD_CONFIG",
    "CONTAINERD_SOCKET",
    "DOCKER_CONFIG",
    "DOCKER_SOCKET",
    "CRIO_CONFIG",
    "RUNTIME_CONFIG",
    "RUNTIME_DROP_IN_CONFIG",
)
"""The toolkit's variables from which the operator makes hostPath volumes."""

OWNERS = {
    r"CONTAINERD_(CONFIG|SOCKET|RUNTIME_CLASS|SET_AS_DEFAULT)|ACCEPT_NVIDIA_VISIBLE_DEVICES_\w+": "toolkit",
    r"RUNTIME_(CONFIG_SOURCE|DROP_IN_CONFIG)": "toolkit",
    r"WITH_REBOOT": "migManager",
    r"WITH_WORKLOAD": "validator.plugin",
    r"DEVICE_(LIST|ID)_STRATEGY|PASS_DEVICE_SPECS": "devicePlugin",
    r"DCGM_EXPORTER_\w+": "dcgmExporter",
    r"DISABLE_DEV_CHAR_SYMLINK_CREATION": "validator.driver",
    "|".join(DRAIN_DEFAULTS): "driver.manager",
}
"""Patterns of names, and the section whose `env` they belong in."""

METRICS_FILE = "/etc/dcgm-exporter/dcgm-metrics.csv"
"""Where the operator mounts `dcgmExporter.config`. The image has no file of this name."""
STOCK_METRICS = ("default-counters.csv", "dcp-metrics-included.csv", "1.x-compatibility-metrics.csv")
"""The files that the image has in that folder."""
