"""What works with what, and the faults of single patches."""

MIXED_MIG = {"mig": {"devices": [{"indices": [0], "profiles": {"3g.20gb": 2}}, {"indices": [1]}]}}
OWN_IMAGE = {"repository": "registry.example.com/drivers"}


def release(version):
    return {"version": version}


def driver(version, **settings):
    return {"driver": {"version": version, **settings}}


def nodes(**facts):
    return {"pools": [{"name": "a", **facts}]}


def kubernetes(version):
    return {"cluster": {"kubernetesVersion": version}}


def containerd(version):
    return {"cluster": {"containerRuntime": f"containerd://{version}"}}


def env(operand, **variables):
    return {operand: {"env": [{"name": name, "value": value} for name, value in variables.items()]}}


def worker(**core):
    return {"nfd": {"worker": {"config": {"core": core}}}}


def master(**settings):
    return {"nfd": {"master": settings}}


def two_pools(first, second):
    pools = [{"name": "a", "os": first}, {"name": "b", "os": second}]
    return {"driver": {"useNvidiaDriverCRD": True}, "pools": pools}


def a100s(sharing):
    return nodes(gpu="A100-40GB", gpusPerNode=2, sharing=sharing)


CASES = [
    ("kubernetes-not-validated", kubernetes("1.32.9"), kubernetes("v1.33.0-eks-1")),
    ("kubernetes-not-validated", kubernetes("1.38"), kubernetes("1.37.12")),
    ("runtime-not-validated", release("v24.9.2") | containerd("2.0.5"), release("v25.3.4") | containerd("2.0.5")),
    ("os-not-validated", nodes(os="ubuntu20.04"), nodes(os="ubuntu26.04")),
    ("os-not-validated", nodes(os="rhel9.5"), nodes(os="rhel9")),
    ("driver-branch-not-validated", release("v25.3.4") | driver("595.58.03"), release("v26.3.3") | driver("595.58.03")),
    ("driver-branch-ended", driver("535.288.01"), release("v24.9.2")),
    ("driver-not-built-for-os", nodes(os="ubuntu20.04"), nodes(os="ubuntu20.04") | driver("570.172.08")),
    (
        "driver-not-built-for-os",
        nodes(os="ubuntu24.04") | release("v24.9.0"),
        nodes(os="ubuntu24.04") | release("v24.9.1"),
    ),
    (
        "driver-not-built-for-os",
        nodes(os="rhel9.6") | driver("580.105.08"),
        nodes(os="rhel9.6") | driver("580.105.08") | release("v26.3.3"),
    ),
    (
        "driver-not-built-for-os",
        nodes(os="ubuntu26.04") | driver("580.126.20"),
        nodes(os="ubuntu26.04") | driver("580.126.20", **OWN_IMAGE),
    ),
    (
        "driver-older-than-kernel",
        nodes(kernel="6.11.0-9-generic") | driver("535.104.12"),
        nodes(kernel="6.5.0-9-generic") | driver("535.104.12"),
    ),
    (
        "driver-older-than-kernel",
        nodes(kernel="7.0.0-14-generic") | driver("590.48.01"),
        nodes(kernel="7.0.0-14-generic") | driver("595.91.07"),
    ),
    (
        "driver-does-not-fit-gpu",
        nodes(gpu="RTX-PRO-6000") | driver("570.172.08"),
        nodes(gpu="RTX-PRO-6000-MAX-Q") | driver("570.172.08"),
    ),
    ("driver-does-not-fit-gpu", nodes(gpu="GTX-970"), nodes(gpu="GTX-1660")),
    ("driver-does-not-fit-gpu", nodes(gpu="K80") | driver("535.288.01"), nodes(gpu="K80") | driver("470.256.02")),
    ("driver-does-not-fit-gpu", nodes(gpu="B300") | driver("570.86.15"), nodes(gpu="B300") | driver("580.82.07")),
    (
        "driver-does-not-fit-gpu",
        nodes(gpu="RTX-5090") | {"driver": {"kernelModuleType": "proprietary"}},
        nodes(gpu="RTX-4090") | {"driver": {"kernelModuleType": "proprietary"}},
    ),
    (
        "no-driver-image-for-os",
        nodes(os="sles16.0") | driver("580.126.20", **OWN_IMAGE),
        nodes(os="sles16.0") | driver("580", usePrecompiled=True, **OWN_IMAGE),
    ),
    (
        "branch-needs-precompiled",
        nodes(os="ubuntu24.04") | driver("590", **OWN_IMAGE),
        nodes(os="gardenlinux0") | driver("590", **OWN_IMAGE),
    ),
    (
        "toolkit-older-than-containerd",
        release("v24.9.1") | containerd("2.0.5"),
        release("v24.9.2") | containerd("2.0.5"),
    ),
    ("containerd-refuses-drop-in", containerd("2.3.2"), containerd("2.2.9")),
    (
        "containerd-refuses-drop-in",
        containerd("2.3.2") | env("toolkit", RUNTIME_CONFIG_SOURCE="command,file"),
        containerd("2.3.2") | env("toolkit", RUNTIME_CONFIG_SOURCE="file"),
    ),
    (
        "release-fails-on-os-version",
        release("v26.3.0") | {"platform": "talos"},
        release("v26.3.1") | {"platform": "talos"},
    ),
    (
        "release-fails-on-os-version",
        release("v26.3.0") | nodes(os="talosv1.12.6"),
        release("v26.3.0") | nodes(os="ubuntu24.04"),
    ),
    (
        "release-ignores-runtime-paths",
        release("v25.3.3") | {"platform": "k3s"},
        release("v25.3.4") | {"platform": "k3s"},
    ),
    (
        "release-ignores-runtime-paths",
        release("v25.3.3") | env("toolkit", CONTAINERD_SOCKET="/run/other.sock"),
        release("v25.3.3") | env("toolkit", CONTAINERD_SOCKET="/run/containerd/containerd.sock"),
    ),
    (
        "release-mixes-driver-images",
        release("v25.10.0") | two_pools("ubuntu22.04", "ubuntu24.04"),
        release("v25.10.1") | two_pools("ubuntu22.04", "ubuntu24.04"),
    ),
    (
        "toolkit-needs-containerd-command",
        release("v24.9.0") | {"platform": "rke2"},
        release("v24.9.0") | {"platform": "rke2", "toolkit": {"version": "v1.17.1-ubi8"}},
    ),
    (
        "toolkit-overwrites-imports",
        release("v25.10.0") | containerd("2.1.4"),
        release("v25.10.1") | containerd("2.1.4"),
    ),
    (
        "driver-strands-pods-beside-mig",
        release("v25.3.2") | a100s(MIXED_MIG),
        release("v25.3.2") | a100s({"mig": {"profiles": {"3g.20gb": 2}}}),
    ),
    (
        "plugin-injects-rdma-devices",
        release("v26.3.2") | {"cluster": {"installed": {"mofed": "host"}}},
        release("v26.3.3") | {"cluster": {"installed": {"mofed": "host"}}},
    ),
    ("nfd-drops-needed-label", worker(labelWhiteList="^pci-"), worker(labelWhiteList="^(pci|system)-")),
    ("nfd-drops-needed-label", worker(noPublish=True), worker(noPublish=False)),
    ("nfd-drops-needed-label", master(config={"labelWhiteList": "cpu"}), master(config={"labelWhiteList": ""})),
    (
        "nfd-drops-needed-label",
        master(denyLabelNs=["*"]),
        master(denyLabelNs=["*"], extraLabelNs=["nvidia.com", "feature.node.kubernetes.io"]),
    ),
    (
        "rdma-needs-mofed",
        {"networkOperator": {"ofedDriver": {}}, "driver": {"rdma": {"enabled": True, "useHostMofed": True}}},
        {"networkOperator": {"ofedDriver": {}}, "driver": {"rdma": {"enabled": True}}},
    ),
    ("nfd-hides-gpus", worker(featureSources=["all", "-pci"]), worker(featureSources=["all", "-usb"])),
]
