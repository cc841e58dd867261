"""The runtime, monitoring, sandboxes and DRA."""

MANIFEST = {"origin": "manifest", "derive": False}
NRI = {"cdi": {"nriPluginEnabled": True}}
OLD = {"version": "v26.3.3"}
DRA = {"policyKind": "GPUCluster"}
KATA = {"sandboxWorkloads": {"enabled": True, "mode": "kata", "defaultWorkload": "vm-passthrough"}}
VGPU = {"sandboxWorkloads": {"enabled": True, "defaultWorkload": "vm-vgpu"}}
MANAGER = {"vgpuManager": {"enabled": True, "repository": "example.com", "version": "580.65.05"}}
CC = {"ccManager": {"defaultMode": "on"}}


def off(key):
    return {key: {"enabled": False}}


def cluster(**facts):
    return {"cluster": facts}


def installed(**facts):
    return cluster(installed=facts)


def toolkit(**variables):
    return {"toolkit": {"env": [{"name": name, "value": value} for name, value in variables.items()]}}


def pci(**settings):
    return {"nfd": {"worker": {"config": {"sources": {"pci": settings}}}}}


def monitor(**settings):
    return {"dcgmExporter": {"serviceMonitor": settings}}


def gates(*names, **settings):
    return DRA | {"draDriver": {"featureGates": dict.fromkeys(names, True), **settings}}


def plugin(**settings):
    return {"gpus": {"kubeletPlugin": settings}}


def pool(**facts):
    return {"pools": [{"name": "a", **facts}]}


CASES = [
    ("nri-needs-cdi-and-toolkit", {"cdi": {"nriPluginEnabled": True, "enabled": False}}, NRI),
    ("nri-needs-cdi-and-toolkit", NRI | off("toolkit"), off("toolkit")),
    (
        "nri-needs-newer-runtime",
        NRI | cluster(containerRuntime="containerd://2.0.5"),
        NRI | cluster(containerRuntime="containerd://1.7.30-k3s1"),
    ),
    (
        "nri-needs-newer-runtime",
        NRI | cluster(containerRuntime="docker"),
        NRI | cluster(containerRuntime="cri-o://1.34.1"),
    ),
    (
        "cdi-needs-newer-runtime",
        cluster(containerRuntime="containerd://1.7.15"),
        cluster(containerRuntime="containerd://1.7.16"),
    ),
    (
        "runtime-lacks-cdi",
        {"version": "v25.10.1"} | cluster(containerRuntime="containerd://1.6.33"),
        {"version": "v25.10.1"} | cluster(containerRuntime="containerd://1.7.1"),
    ),
    ("toolkit-variable-ignored", toolkit(RUNTIME_SOCKET="/a"), toolkit(CONTAINERD_SOCKET="/a")),
    ("toolkit-variable-ignored", toolkit(CONTAINERD_RUNTIME_CLASS="a"), toolkit(CONTAINERD_RUNTIME_CLASS="nvidia")),
    ("toolkit-variable-ignored", NRI | toolkit(CONTAINERD_SOCKET="/a"), NRI),
    ("nothing-installs-it", off("toolkit") | installed(toolkit=False), off("toolkit") | installed(toolkit=True)),
    ("nothing-installs-it", off("driver") | installed(driver=False), {"okeAddons": {}}),
    ("already-on-host", installed(driver=True), installed(driver=True) | off("driver")),
    ("already-on-host", installed(toolkit=True), installed(toolkit=False)),
    ("duplicate-device-plugin", installed(devicePlugin=True), installed(devicePlugin=True) | off("devicePlugin")),
    ("duplicate-nfd", installed(nfd=True), installed(nfd=True) | off("nfd")),
    ("nfd-missing", installed(nfd=False) | off("nfd"), installed(nfd=True) | off("nfd")),
    ("nfd-missing", installed(nfd=False), installed(nfd=True), MANIFEST),
    ("nfd-hides-gpus", pci(deviceLabelFields=["vendor", "device"]), pci(deviceLabelFields=["class", "vendor"])),
    ("nfd-hides-gpus", pci(deviceClassWhitelist=["02", "0207"]), pci(deviceClassWhitelist=["02", "03"])),
    (
        "monitor-needs-prometheus",
        OLD | monitor(enabled=True),
        OLD | monitor(enabled=True) | installed(prometheusOperator=True),
    ),
    (
        "monitor-needs-prometheus",
        {"nfd": {"prometheus": {"enable": True}}} | installed(prometheusOperator=False),
        installed(prometheusOperator=False),
    ),
    ("scrape-timeout-above-interval", monitor(interval="5s"), monitor(interval="1m30s", scrapeTimeout="90s")),
    (
        "relabeling-needs-target",
        monitor(relabelings=[{"sourceLabels": ["a"]}]),
        monitor(relabelings=[{"action": "Drop", "sourceLabels": ["a"]}, {"targetLabel": "b"}]),
    ),
    (
        "comma-in-allowlist",
        {"dcgmExporter": {"podLabelAllowlistRegex": ["^a{1,2}$"]}},
        {"dcgmExporter": {"podLabelAllowlistRegex": ["^a$"]}},
    ),
    (
        "dcgm-on-by-omission",
        {"defaults": "controller", "dcgm": {}},
        {"defaults": "controller", **off("dcgm")},
        MANIFEST,
    ),
    ("sandbox-operand-missing", KATA | off("vfioManager"), KATA | off("sandboxDevicePlugin")),
    ("sandbox-operand-missing", VGPU, VGPU | MANAGER),
    (
        "vgpu-manager-skipped",
        VGPU | MANAGER | {"driver": {"useNvidiaDriverCRD": True}},
        VGPU | MANAGER | {"nvidiaDrivers": [{"name": "a", "driverType": "vgpu-host-manager"}]},
    ),
    (
        "unknown-workload-label",
        pool(labels={"nvidia.com/gpu.workload.config": "passthrough"}),
        pool(workload="vm-passthrough"),
    ),
    (
        "kata-manager-panics",
        OLD | {"kataManager": {"enabled": True}},
        {"version": "v25.10.1", "kataManager": {"enabled": True}},
    ),
    ("kata-has-no-vgpu", {"sandboxWorkloads": {**VGPU["sandboxWorkloads"], "mode": "kata"}}, KATA),
    ("kata-needs-containerd", KATA | cluster(containerRuntime="cri-o"), KATA | cluster(containerRuntime="containerd")),
    ("kata-needs-pod-resources", KATA | cluster(kubernetesVersion="1.33.4"), KATA | cluster(kubernetesVersion="v1.34")),
    ("kata-with-host-driver", KATA | installed(driver=True), KATA | installed(driver=False)),
    (
        "cc-manager-not-deployed",
        {"ccManager": {"defaultMode": "devtools"}},
        {"ccManager": {"enabled": True, "defaultMode": "on"}},
    ),
    ("cc-mode-on-by-default", KATA, KATA | CC),
    ("cc-needs-node-feature-rules", KATA | CC, pool(workload="confidential")),
    ("cc-needs-capable-gpu", KATA | CC | pool(gpu="L4"), KATA | CC | pool(gpu="H100-80GB")),
    ("gpu-cluster-has-no-driver", DRA | {"driver": {"useNvidiaDriverCRD": False}}, DRA),
    ("dra-needs-newer-kubernetes", DRA | cluster(kubernetesVersion="1.34.1"), DRA | cluster(kubernetesVersion="1.34")),
    ("dra-needs-newer-driver", DRA | {"driver": {"version": "570.172.08"}}, DRA),
    ("malformed-image", gates(image="nvidia/dra"), gates(image="dra")),
    ("dra-port-clash", gates(**plugin(healthcheck={"port": 51515})), gates(**plugin(healthcheck={"port": 51517}))),
    ("dra-gate-conflict", gates("DynamicMIG", "MPSSupport"), gates("DeviceMetadata", "PassthroughSupport")),
    ("dra-gate-conflict", gates("DeviceMetadata"), gates("DynamicMIG")),
    (
        "dra-gate-conflict",
        gates("ConsumableShares"),
        gates("ConsumableShares", **plugin(env=[{"name": "CONSUMABLE_SHARES", "value": "4"}])),
    ),
    ("dra-alpha-gate", gates("TimeSlicingSettings"), gates()),
    ("setting-of-other-policy", DRA | {"mig": {"strategy": "mixed"}}, DRA | {"mig": {"strategy": "single"}}),
    ("setting-of-other-policy", {"draDriver": {"featureGates": {"DynamicMIG": True}}}, gates("DynamicMIG")),
]
