"""Drivers, their nodes, their upgrades and what they refer to."""

MANIFEST = {"origin": "manifest", "derive": False}
DIGEST = "sha256:" + "a" * 64
GDS = {"gds": {"enabled": True}}
PRECOMPILED = {"usePrecompiled": True, "version": "580"}
OLD = {"version": "v26.3.3"}
BARE = {**OLD, "defaults": "controller"}
LICENCE = {"gridd.conf": "a", "client_configuration_token.tok": "b"}


def driver(**settings):
    return {"driver": settings}


def objects(*drivers):
    return {"nvidiaDrivers": [{"name": f"d{index}", **settings} for index, settings in enumerate(drivers)]}


def nodes(**facts):
    return {"pools": [{"name": "a", **facts}]}


def upgrades(**policy):
    return driver(upgradePolicy=policy)


def mofed(source, **rdma):
    return {"cluster": {"installed": {"mofed": source}}, **driver(rdma={"enabled": True, **rdma})}


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


CASES = [
    ("precompiled-needs-branch", driver(usePrecompiled=True), driver(**PRECOMPILED)),
    ("precompiled-needs-branch", objects({"usePrecompiled": True, "version": DIGEST}), objects(PRECOMPILED)),
    ("branch-needs-precompiled", driver(version="580"), driver(**PRECOMPILED)),
    ("precompiled-conflict", driver(**PRECOMPILED) | GDS, GDS),
    ("precompiled-conflict", objects({**PRECOMPILED, "driverType": "vgpu"}), objects(PRECOMPILED)),
    (
        "setting-never-read",
        driver(**PRECOMPILED, certConfig={"name": "ca"}),
        driver(certConfig={"name": "ca"}),
    ),
    ("gds-needs-open-modules", GDS | driver(kernelModuleType="proprietary"), GDS),
    (
        "gds-needs-open-modules",
        GDS | driver(version="550.90.07"),
        GDS | driver(version="550.90.07", kernelModuleType="open"),
    ),
    ("gds-needs-open-modules", GDS | objects({}), GDS | objects({"kernelModuleType": "open"})),
    (
        "gds-needs-open-modules",
        GDS | {"version": "v24.9.2"},
        GDS | {"version": "v24.9.2"} | driver(useOpenKernelModules=True),
    ),
    ("auto-modules-need-newer-driver", driver(version="570.86.10"), driver(version="570.86.15")),
    ("auto-modules-need-newer-driver", driver(version="535.309.01"), driver(usePrecompiled=True, version="570")),
    (
        "driver-probe-panics",
        driver(livenessProbe={"periodSeconds": 30}),
        driver(livenessProbe={"initialDelaySeconds": 0}),
    ),
    (
        "startup-success-threshold",
        driver(startupProbe={"successThreshold": 2}),
        driver(startupProbe={"successThreshold": 1}),
    ),
    (
        "startup-probe-too-short",
        objects({"inherit": False, "startupProbe": {"timeoutSeconds": 90}}),
        driver(startupProbe={"timeoutSeconds": 90}),
    ),
    ("driver-proxy-incomplete", driver(env=env(HTTPS_PROXY="a")), driver(env=env(HTTPS_PROXY="a", https_proxy="a"))),
    (
        "driver-install-dir-moved",
        {"hostPaths": {"driverInstallDir": "/opt/nvidia"}},
        {"hostPaths": {"driverInstallDir": "/opt/nvidia"}} | driver(enabled=False),
    ),
    ("no-driver-image-for-os", nodes(os="debian13"), nodes(os="ubuntu24.04")),
    ("no-driver-image-for-os", nodes(os="ubuntu25.04"), nodes(os="amzn2023") | driver(enabled=False)),
    ("no-driver-image-for-os", nodes(os="rocky9.5") | {"version": "v25.10.1"}, nodes(os="rocky9.5")),
    ("sidecar-unsupported-os", GDS | nodes(os="rocky9.5"), GDS | nodes(os="ubuntu22.04")),
    (
        "repositories-on-unknown-os",
        OLD | nodes(os="ol9.5") | driver(certConfig={"name": "ca"}),
        nodes(os="ol9.5") | driver(certConfig={"name": "ca"}),
    ),
    ("precompiled-follows-kernel", driver(**PRECOMPILED) | nodes(os="ubuntu22.04", kernel="6.5.0-1-aws"), {}),
    (
        "driver-does-not-fit-gpu",
        nodes(gpu="GH200") | driver(kernelModuleType="proprietary"),
        nodes(gpu="H100") | driver(kernelModuleType="proprietary"),
    ),
    (
        "driver-does-not-fit-gpu",
        nodes(gpu="B200") | driver(version="570.124.06"),
        nodes(gpu="B200") | driver(version="570.133.20"),
    ),
    ("rdma-needs-mofed", mofed("none"), mofed("network-operator")),
    ("rdma-needs-mofed", mofed("network-operator", useHostMofed=True), mofed("host", useHostMofed=True)),
    ("rdma-needs-mofed", mofed("host"), {}),
    ("nvidia-drivers-not-enabled", objects({}) | driver(useNvidiaDriverCRD=False), objects({})),
    ("no-nvidia-driver", objects() | driver(useNvidiaDriverCRD=True), driver(useNvidiaDriverCRD=True)),
    ("driver-section-unused", GDS | objects({"inherit": False}), GDS | objects({"inherit": False, **GDS})),
    ("nvidia-driver-needs-policy", OLD | objects({}) | {"policyKind": "none"}, objects({}) | {"policyKind": "none"}),
    ("duplicate-nvidia-driver", objects({}, {"name": "d0"}), objects({}, {})),
    ("default-nvidia-driver", objects({"default": True}, {"default": True}), objects({"default": True}, {})),
    (
        "default-nvidia-driver",
        objects({"default": True, "nodeSelector": {"a": "b"}}),
        objects({"name": "default", "nodeSelector": {"a": "b"}}),
    ),
    (
        "reserved-node-selector",
        objects({"nodeSelector": {"nvidia.com/gpu-operator.driver.owner": "a"}}),
        objects({"nodeSelector": {"owner": "a"}}),
    ),
    ("upgrade-policy-panics", BARE | upgrades(autoUpgrade=True), BARE | upgrades(autoUpgrade=True, drain={}), MANIFEST),
    ("upgrade-never-starts", upgrades(maxUnavailable="2"), upgrades(maxUnavailable=2)),
    ("upgrade-never-starts", upgrades(maxUnavailable="0%"), upgrades(maxUnavailable=0, autoUpgrade=False)),
    (
        "invalid-pod-selector",
        upgrades(drain={"podSelector": "app: train"}),
        upgrades(drain={"podSelector": "app=train, tier in (a, b),!spare,a.io/b!=c,gpu"}),
    ),
    (
        "drain-variables-ignored",
        driver(manager={"env": env(ENABLE_AUTO_DRAIN="true")}),
        driver(manager={"env": env(ENABLE_AUTO_DRAIN="true")}, upgradePolicy={"autoUpgrade": False}),
    ),
    (
        "drain-blocked-by-empty-dir",
        upgrades(drain={"enable": True}),
        upgrades(drain={"enable": True, "deleteEmptyDir": True}),
    ),
    (
        "sandbox-stops-auto-upgrade",
        upgrades(autoUpgrade=True) | {"sandboxWorkloads": {"enabled": True}},
        upgrades(autoUpgrade=True),
    ),
    ("manual-driver-upgrades", upgrades(autoUpgrade=False), objects({"inherit": False})),
    ("driver-upgrade-too-wide", upgrades(maxParallelUpgrades=0, maxUnavailable="50%"), upgrades(maxParallelUpgrades=0)),
    (
        "driver-upgrade-too-wide",
        nodes(nodes=20) | upgrades(maxParallelUpgrades=6, maxUnavailable=10),
        nodes(nodes=20) | upgrades(maxParallelUpgrades=5, maxUnavailable=10),
    ),
    ("driver-upgrade-too-slow", nodes(nodes=101), nodes(nodes=1000) | upgrades(maxParallelUpgrades=10)),
    ("upgrade-loses-work", upgrades(podDeletion={"force": True}), upgrades(drain={"force": True})),
    ("upgrade-loses-work", upgrades(drain={"enable": True}), upgrades(drain={"enable": True, "podSelector": "a=b"})),
    (
        "upgrade-waits-for-ever",
        upgrades(waitForCompletion={"podSelector": "a=b"}),
        upgrades(waitForCompletion={"podSelector": "a=b", "timeoutSeconds": 600}),
    ),
    ("config-map-name-as-volume", driver(certConfig={"name": "ca.crt"}), driver(certConfig={"name": "ca"})),
    (
        "config-map-name-as-volume",
        driver(certConfig={"name": "a"}, repoConfig={"configMapName": "a"}),
        driver(certConfig={"name": "a"}, repoConfig={"configMapName": "b"}),
    ),
    ("config-map-name-as-volume", {"devicePlugin": {"config": {"name": "config"}}}, {}),
    (
        "config-map-overwritten",
        {"migManager": {"gpuClientsConfig": {"name": "default-gpu-clients", "data": {"clients.yaml": "version: v1"}}}},
        {"migManager": {"gpuClientsConfig": {"name": "default-gpu-clients"}}},
    ),
    (
        "vgpu-file-missing",
        driver(licensingConfig={"data": {"gridd.conf": "a"}}),
        driver(licensingConfig={"data": LICENCE}),
    ),
    (
        "vgpu-file-missing",
        objects({}) | driver(virtualTopology={"data": {"topology.conf": "a"}}),
        objects({"virtualTopologyConfig": {"data": {"nvidia-topologyd.conf": "a"}}}),
    ),
    (
        "module-file-misnamed",
        driver(kernelModuleConfig={"data": {"options": "a=1"}}),
        driver(kernelModuleConfig={"data": {"nvidia-uvm.conf": "a=1"}}),
    ),
    (
        "vgpu-needs-licence",
        objects({"driverType": "vgpu"}),
        objects({"driverType": "vgpu", "licensingConfig": {"secretName": "licence"}}),
    ),
    (
        "vgpu-needs-licence",
        driver(licensingConfig={"secretName": "licence", "nlsEnabled": False}),
        driver(licensingConfig={"secretName": "licence"}),
    ),
    (
        "vgpu-needs-guest-driver",
        driver(licensingConfig={"secretName": "licence"}),
        driver(licensingConfig={"secretName": "licence"}, repository="example.com"),
    ),
    (
        "no-driver-image-for-os",
        nodes(os="debian13") | objects({"nodeSelector": {"a": "b"}}),
        nodes(os="rhel9.6") | objects({"nodeSelector": {"a": "b"}}),
    ),
]
