"""Releases, idle settings, pods, taints and images."""

HELM = {"origin": "helm", "derive": False}
MANIFEST = {"origin": "manifest", "derive": False}
DIGEST = "sha256:" + "a" * 64
GPU = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
SKU = {"key": "sku", "operator": "Equal", "value": "gpu", "effect": "NoSchedule"}
TAINTED = {"pools": [{"name": "a", "taints": ["sku=gpu:NoSchedule", "soft=x:PreferNoSchedule"]}]}
SYSTEM = {"infrastructure": {"taints": ["sku=gpu:NoSchedule"]}}
SANDBOX = {"sandboxWorkloads": {"enabled": True}}


def on(version, **settings):
    return {"version": version, **settings}


def tolerating(*tolerations):
    return {"daemonsets": {"tolerations": list(tolerations)}}


def worker(*tolerations):
    return {"nfd": {"worker": {"tolerations": list(tolerations)}}}


def one_driver(**settings):
    return {"nvidiaDrivers": [{"name": "a", **settings}]}


def env(*names):
    return {"env": [{"name": name, "value": "1"} for name in names]}


def width(value):
    return {"daemonsets": {"rollingUpdate": {"maxUnavailable": value}}}


def driverless(**driver):
    return on("v26.7.0", driver={"enabled": False, **driver})


# The release's own default.
PINNED = on("v26.7.0", driver={"version": "595.91.07"})
NRI = {"cdi": {"nriPluginEnabled": True}}
LICENCE = {"licensingConfig": {"configMapName": "licence"}}
PLUGIN = {"config": {"name": "sharing"}, "imagePullSecrets": ["private"]}
OLD_VALIDATOR = {"validator": {"repository": "nvcr.io/nvidia/cloud-native", "image": "gpu-operator-validator"}}
GDRCOPY = {"enabled": True, "imagePullSecrets": ["private"]}

CASES = [
    ("field-newer-than-release", on("v25.10.1", **NRI), on("v26.3.3", **NRI)),
    ("field-newer-than-release", on("v26.3.3", **one_driver(default=True)), one_driver(default=True)),
    ("field-newer-than-release", on("v26.3.3", policyKind="GPUCluster"), {"policyKind": "GPUCluster"}),
    (
        "deprecated-field",
        {"driver": {"useOpenKernelModules": True}},
        on("v24.9.2", driver={"useOpenKernelModules": True}),
    ),
    ("deprecated-field", {"operator": {"defaultRuntime": "containerd"}}, {"cdi": {"default": False}}),
    ("deprecated-field", {"kataManager": {"enabled": True}}, {"kataManager": {"enabled": False, "image": "a"}}),
    (
        "deprecated-field",
        on("v26.3.3", kataManager={"enabled": True}),
        on("v25.10.1", kataManager={"enabled": True}),
    ),
    ("licence-in-config-map", {"driver": LICENCE}, on("v25.3.4", driver=LICENCE)),
    ("release-age", on("v26.3.3"), on("v26.7.0")),
    ("release-age", on("v25.10.1"), on("v25.10.1", okeAddons={})),
    (
        "setting-never-read",
        {"version": "v25.3.4", "dcgmExporter": {"env": [{"name": "A", "value": "b"}]}},
        {"version": "v25.10.1", "dcgmExporter": {"env": [{"name": "A", "value": "b"}]}},
    ),
    ("setting-never-read", {"toolkit": {"args": ["-x"]}}, {"devicePlugin": {"args": ["-x"]}}),
    ("setting-never-read", {"operator": {"labels": {"a": "b"}}}, {"daemonsets": {"labels": {"a": "b"}}}, MANIFEST),
    ("setting-never-read", {"daemonsets": {"labels": {"app": "b"}}}, {"operator": {"labels": {"a": "b"}}}),
    ("setting-never-read", one_driver(livenessProbe={"periodSeconds": 5}), one_driver()),
    ("setting-never-read", {"operator": {"metrics": {"serviceMonitor": {"enabled": False}}}}, {}),
    (
        "setting-needs-switch",
        {"sandboxWorkloads": {"defaultWorkload": "vm-vgpu"}},
        {"sandboxWorkloads": {"defaultWorkload": "container", "mode": "kubevirt"}},
    ),
    (
        "setting-needs-switch",
        {"driver": {"rdma": {"useHostMofed": True}}},
        {"driver": {"rdma": {"enabled": True, "useHostMofed": True}}},
    ),
    (
        "setting-needs-switch",
        {"daemonsets": {"updateStrategy": "OnDelete", "rollingUpdate": {"maxUnavailable": "5"}}},
        {"daemonsets": {"updateStrategy": "OnDelete"}},
    ),
    ("setting-needs-switch", {"driver": {"enabled": False}, "gds": {"enabled": True}}, {"gds": {"enabled": True}}),
    (
        "setting-needs-switch",
        one_driver(driverType="vgpu-host-manager"),
        SANDBOX | one_driver(driverType="vgpu-host-manager"),
    ),
    ("driver-choice-unused", {"platform": "eks", **PINNED}, {"platform": "rke2", **PINNED}),
    ("driver-choice-unused", driverless(usePrecompiled=True), driverless(usePrecompiled=False)),
    ("driver-choice-unused", driverless(version="580.126.20"), driverless(**PINNED["driver"]), HELM),
    ("disabled-operand-has-settings", {"dcgm": env("A")}, {"dcgm": {"enabled": True, **env("A")}}),
    (
        "kubelet-root-not-followed",
        {"hostPaths": {"kubeletRootDir": "/data/kubelet"}},
        {"hostPaths": {"kubeletRootDir": "/var/lib/kubelet/"}},
    ),
    ("duplicate-env-name", {"validator": {"cuda": env("A", "A")}}, {"validator": {"cuda": env("A", "B")}}),
    (
        "request-above-limit",
        {"operator": {"resources": {"requests": {"memory": "1Gi"}}}},
        {"operator": {"resources": {"requests": {"memory": "350Mi", "cpu": 0.5}}}},
    ),
    ("invalid-toleration", tolerating({**GPU, "value": "true"}), tolerating(GPU, SKU, {"operator": "Exists"})),
    ("invalid-toleration", worker({"effect": "NoSchedule"}), worker({"key": "a"})),
    (
        "invalid-toleration",
        tolerating({**GPU, "tolerationSeconds": 5}),
        tolerating({**GPU, "effect": "NoExecute", "tolerationSeconds": 5}),
    ),
    ("args-replace-command", {"devicePlugin": {"args": ["--mig-strategy=mixed"]}}, {"gfd": {"args": ["--oneshot"]}}),
    ("args-replace-command", {"driver": {"args": ["-a"]}}, {"driver": {"args": ["init", "-a"]}}),
    (
        "label-breaks-selector",
        SANDBOX | {"daemonsets": {"labels": {"name": "a"}}},
        {"daemonsets": {"labels": {"name": "a"}}},
    ),
    ("rolling-update-out-of-range", width(0), width(200)),
    ("rolling-update-out-of-range", width("101%"), width("100%")),
    (
        "operands-need-root",
        {"daemonsets": {"podSecurityContext": {"runAsNonRoot": True}}},
        {"daemonsets": {"podSecurityContext": {"runAsNonRoot": False}}},
    ),
    (
        "operands-need-root",
        {"daemonsets": {"podSecurityContext": {"runAsUser": 1000}}},
        {"daemonsets": {"podSecurityContext": {"runAsUser": 0}}},
    ),
    (
        "namespace-not-privileged",
        {"cluster": {"podSecurity": "baseline"}},
        {"cluster": {"podSecurity": "privileged"}},
        HELM,
    ),
    ("operands-miss-taint", TAINTED, TAINTED | tolerating(SKU), HELM),
    (
        "operands-miss-taint",
        TAINTED | tolerating({**SKU, "value": "cpu"}),
        TAINTED | tolerating({"operator": "Exists"}),
        HELM,
    ),
    (
        "operands-miss-taint",
        TAINTED | tolerating(SKU) | one_driver(inherit=False),
        TAINTED | tolerating(SKU) | one_driver(inherit=False, tolerations=[SKU]),
        HELM,
    ),
    ("nfd-misses-taint", TAINTED | tolerating(SKU), TAINTED | worker(SKU), HELM),
    (
        "tolerations-disagree",
        one_driver(tolerations=[SKU]) | worker(GPU, SKU),
        one_driver(tolerations=[SKU]) | worker(GPU, SKU) | tolerating(GPU, SKU),
    ),
    ("tolerations-disagree", tolerating(GPU, SKU), tolerating(GPU, SKU) | worker(GPU, SKU)),
    ("gpu-toleration-replaced", tolerating(SKU), tolerating(SKU, GPU)),
    ("gpu-toleration-replaced", worker(SKU), tolerating()),
    (
        "operator-misses-taint",
        SYSTEM,
        SYSTEM | {"operator": {"tolerations": [SKU]}, "nfd": {"master": {"tolerations": [SKU]}}},
        HELM,
    ),
    (
        "incomplete-image",
        {"toolkit": {"version": ""}},
        {"toolkit": {"repository": "", "image": f"example.com/toolkit@{DIGEST}", "version": ""}},
    ),
    (
        "incomplete-image",
        SANDBOX | {"vgpuManager": {"enabled": True}},
        SANDBOX | {"vgpuManager": {"enabled": True, "repository": "example.com", "version": "580.65.05"}},
    ),
    ("malformed-image", {"toolkit": {"image": "toolkit:v1"}}, {"toolkit": {"image": "k8s/toolkit"}}),
    (
        "malformed-image",
        {"gfd": {"repository": "https://example.com"}},
        {"gfd": {"repository": "example.com:5000/a_b", "version": DIGEST}},
    ),
    ("malformed-image", {"gfd": {"version": "a" * 64}}, {"gfd": {"version": f"v1@{DIGEST}"}}),
    (
        "malformed-image",
        one_driver(inherit=False, repository="example.com", version="580.82.07"),
        one_driver(inherit=False, repository="example.com", version="580.82.07", image="driver"),
    ),
    (
        "os-suffix-in-version",
        {"driver": {"version": "580.82.07-ubuntu22.04"}},
        {"toolkit": {"version": "v1.17.8-ubuntu20.04"}},
    ),
    (
        "digest-fits-one-os",
        {"driver": {"version": DIGEST}},
        {"driver": {"version": DIGEST}, "pools": [{"name": "a", "os": "ubuntu24.04"}]},
    ),
    ("image-retired", OLD_VALIDATOR, on("v25.3.4", **OLD_VALIDATOR)),
    (
        "image-retired",
        on("v25.3.4", validator={"image": "gpu-operator"}),
        {"validator": {"image": "gpu-operator"}},
    ),
    ("version-differs-from-release", {"validator": {"version": "v26.3.3"}}, {"validator": {"version": "v26.7.1"}}),
    (
        "driver-manager-too-old",
        {"driver": {"manager": {"version": "v0.6.2"}}},
        {"driver": {"manager": {"version": "v0.6.10"}}},
    ),
    (
        "gfd-lacks-pull-secret",
        {"devicePlugin": PLUGIN},
        {"devicePlugin": PLUGIN, "gfd": {"imagePullSecrets": ["private"]}},
    ),
    (
        "gdrcopy-pull-secret-breaks-driver",
        one_driver(imagePullSecrets=["private"], gdrcopy=GDRCOPY),
        {"driver": {"imagePullSecrets": ["private"]}, "gdrcopy": GDRCOPY},
    ),
    (
        "unlikely-image",
        {"toolkit": {"repository": "example.com/container-toolkit"}},
        {"toolkit": {"repository": "example.com/toolkit"}},
    ),
    (
        "unlikely-image",
        {"toolkit": {"version": "1.17.8"}},
        {"toolkit": {"version": "1.17.8", "repository": "example.com"}},
    ),
    (
        "selector-needs-own-label",
        {"operator": {"nodeSelector": {"nvidia.com/gpu.present": "true"}}},
        {"operator": {"nodeSelector": {"feature.node.kubernetes.io/pci-10de.present": "true"}}},
    ),
    (
        "unknown-rule",
        {"checks": {"severities": {"host-netwrok": "error"}}},
        {"checks": {"severities": {"host-network": "error"}}},
    ),
    (
        "unknown-rule",
        {"checks": {"waivers": [{"rule": "nope", "reason": "a"}]}},
        {"checks": {"waivers": [{"rule": "ignored-key", "reason": "a"}]}},
    ),
    (
        "disabled-operand-has-settings",
        SANDBOX | {"kataSandboxDevicePlugin": env("A")},
        SANDBOX | {"sandboxDevicePlugin": env("A")},
    ),
    ("incomplete-image", one_driver(inherit=False), one_driver(inherit=False, image="example.com/driver:580.82.07")),
    (
        "incomplete-image",
        {"defaults": "controller", "toolkit": {"version": "v1.18.0"}},
        {"defaults": "controller", "toolkit": {}},
        MANIFEST,
    ),
]
