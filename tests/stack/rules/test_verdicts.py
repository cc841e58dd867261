"""Mistakes of the kinds that users report, and odd settings that work: all that `gpuop check` says of each."""

import json

import pytest
import yaml
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop

SANDBOX = "sandboxWorkloads: {enabled: true}"
VGPU = "enabled: true, repository: example.com, version: 580.65.05"
OLD = "--release v25.3.4"
K3S_SOCKET = "/run/k3s/containerd/containerd.sock"
GOOGLE = "/home/kubernetes/bin/nvidia/"
SLICED = "{version: v1, sharing: {timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 2}]}}}"


def section(key, *settings):
    return f"{key}: {{{', '.join(settings)}}}"


def env(**variables):
    return f"env: {json.dumps([{'name': name, 'value': value} for name, value in variables.items()])}"


def files(data, **more):
    return f"config: {json.dumps({'create': True, 'name': 'files', 'data': data, **more})}"


def listing(strategy):
    return files({"a": f"flags: {{plugin: {{deviceListStrategy: {strategy}}}}}"}, default="a")


def layouts(instances):
    entries = {
        "all-disabled": [{"devices": "all", "mig-enabled": False}],
        "a": [{"devices": "all", "mig-enabled": True, "mig-devices": instances}],
    }
    return files({"config.yaml": json.dumps({"version": "v1", "mig-configs": entries})})


def nvidia_driver(spec):
    image = {"driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver", "version": "580.126.20"}
    whole = json.dumps(image | yaml.safe_load(f"{{{spec}}}"))
    return f"apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {{name: a}}, spec: {whole}"


def worker(settings):
    return f"node-feature-discovery: {{worker: {{{settings}}}}}"


def verdicts(text, options, *more):
    arguments = ["check", "-", "--format", "json", *options.split(), *more]
    result = CliRunner().invoke(gpuop, arguments, input=f"{{{text}}}", catch_exceptions=False)
    return [f"{f['severity']} {f['rule']}" for f in json.loads(result.stdout)["findings"] if f["severity"] != "info"]


# The file, the options, and its one finding, if any.
VERDICTS = [
    # Drivers
    ("", "--gpu V100", "error driver-does-not-fit-gpu"),
    ("driver: {version: 580.126.20}", "--gpu V100", None),
    ("driver: {enabled: false}", "--gpu P100", None),
    ("driver: {kernelModuleType: open}", f"--gpu P100 {OLD}", "error driver-does-not-fit-gpu"),
    ("driver: {useOpenKernelModules: true}", "--gpu V100 --release v24.9.2", "error driver-does-not-fit-gpu"),
    ("driver: {version: 550.144.03, kernelModuleType: open}", "--gpu GB200", "error driver-does-not-fit-gpu"),
    ("driver: {version: 470.256.02, kernelModuleType: proprietary}", "--gpu L4", "error driver-does-not-fit-gpu"),
    ("driver: {version: 580.65.6}", "", "warning driver-version-malformed"),
    (
        "sandboxWorkloads: {enabled: true, defaultWorkload: vm-passthrough}",
        "--node-os debian12 --node-os rhel9.4",
        None,
    ),
    (section("driver", section("manager", env(HTTPS_PROXY="http://a"))), "", "warning driver-proxy-incomplete"),
    (
        section("driver", section("manager", env(ENABLE_GPU_POD_EVICTION="false"))),
        "",
        "warning drain-variables-ignored",
    ),
    (section("driver", section("manager", env(ENABLE_GPU_POD_EVICTION="true", DRAIN_TIMEOUT_SECONDS="0s"))), "", None),
    (f"{SANDBOX}, vgpuManager: {{{VGPU}, kernelModuleConfig: {{name: a.b}}}}", "", "error config-map-name-as-volume"),
    (nvidia_driver("kernelModuleType: open, gds: {enabled: true}"), "", "error incomplete-image"),
    (
        nvidia_driver("repository: '', version: '', image: 'a.io/driver:580.126.20-rhel9'"),
        "",
        "error os-suffix-in-version",
    ),
    (nvidia_driver("resources: {limits: {nvidia.com/gpu: 1}}"), "", "error resources-stop-operand"),
    (nvidia_driver("labels: {app.kubernetes.io/name: a}"), "", "warning setting-never-read"),
    (nvidia_driver("args: [-a]"), "", None),
    (nvidia_driver(env(ENABLE_AUTO_DRAIN="true")), "", "warning variable-misplaced"),
    (nvidia_driver("tolerations: [{key: sku, operator: Exists}]"), "", None),
    ("driver: {repository: example.com, version: 580.65.06-grid}", "", "error vgpu-needs-licence"),
    (
        "driver: {repository: a.io, version: 580.65.06-grid}, " + section("toolkit", env(RUNTIME_CONFIG_SOURCE="file")),
        "--platform aks",
        "warning vgpu-needs-licence",
    ),
    # Images
    ("gfd: {image: gpu-feature-discovery}", "", "error image-retired"),
    (
        f"{SANDBOX}, vfioManager: {{repository: nvcr.io/nvidia, image: cuda, version: 12.6.3-base-ubi9}}",
        "",
        "error image-retired",
    ),
    (f"{SANDBOX}, vfioManager: {{repository: nvcr.io/nvidia, image: cuda, version: 12.6.3-base-ubi9}}", OLD, None),
    ("validator: {repository: nvcr.io/nvidia/cloud-native}", "", "warning unlikely-image"),
    ("toolkit: {version: v1.19.0-ubuntu20.04}", "", "warning unlikely-image"),
    ("toolkit: {version: v1.17.8-ubi8}", "", None),
    ("gds: {enabled: true, version: v2.20.5}", "", "warning unlikely-image"),
    ("driver: {manager: {version: 0.8.0}}", "", "warning unlikely-image"),
    # Variables
    (
        section("toolkit", env(ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED="false")),
        OLD,
        "error gpu-list-not-accepted",
    ),
    (section("toolkit", env(ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED="false")), "", None),
    (section("toolkit", env(RUNTIME_CONFIG_SOURCE="/etc/containerd/config.toml")), "", "error variable-invalid"),
    (section("toolkit", env(RUNTIME_CONFIG_SOURCE="command, file=/a.toml")), "", None),
    (section("toolkit", env(RUNTIME_DROP_IN_CONFIG="/etc/containerd/conf.d/")), "", "error runtime-path-invalid"),
    ("toolkit: {env: [{name: A=b}]}", "", "error variable-invalid"),
    (section("gfd", env(GFD_SLEEP_INTERVAL="60")), "", "error variable-invalid"),
    (section("validator", env(WITH_WORKLOAD="false")), "", "warning variable-misplaced"),
    ("dcgmExporter: {args: [-f, /etc/dcgm-exporter/dcgm-metrics.csv]}", "", "error exporter-variable-conflict"),
    ("dcgmExporter: {args: [-f, /etc/dcgm-exporter/dcp-metrics-included.csv]}", "", None),
    (section("dcgmExporter", env(DCGM_EXPORTER_COLLECTORS="/a.csv")), "", "warning exporter-variable-conflict"),
    (section("dcgmExporter", env(DCGM_EXPORTER_COLLECTORS="/a.csv", DCGM_EXPORTER_CONFIGMAP_DATA="a:b")), "", None),
    (
        section("dcgmExporter", env(DCGM_REMOTE_HOSTENGINE_INFO="nvidia-dcgm:5555")),
        "",
        "error exporter-variable-conflict",
    ),
    (section("dcgmExporter", env(DCGM_REMOTE_HOSTENGINE_INFO="localhost:5555")), "", None),
    # Resources
    ("toolkit: {resources: {limits: {mem: 1Gi}}}", "", "error resources-stop-operand"),
    ("dcgmExporter: {resources: {limits: {memory: 128Mi}}}", "", "warning resources-stop-operand"),
    ("dcgmExporter: {resources: {limits: {memory: 128Mi}}}, dcgm: {enabled: true}", "", None),
    ("vfioManager: {resources: {limits: {cpu: 1}, requests: {cpu: 2}}}", "", None),
    # Sharing
    (section("devicePlugin", listing("envvar")), "", "warning plugin-flag-overridden"),
    (section("devicePlugin", listing("envvar")), OLD, None),
    (section("devicePlugin", listing("[cdi-annotations, cdi-cri]")), "", None),
    (
        section("devicePlugin", files({"a": SLICED, "_old": SLICED}, default="a")),
        "",
        "warning plugin-config-unselected",
    ),
    (
        section("devicePlugin", files({"a": SLICED}, default="a", name="device-plugin")),
        "",
        "error config-map-name-as-volume",
    ),
    (
        section("devicePlugin", "enabled: false", files({"a": SLICED}, default="a")),
        "",
        "warning shared-resource-not-advertised",
    ),
    (section("migManager", layouts({"1g.10gb": 2, "3g.40gb": 1})), "", "warning mig-strategy-mismatch"),
    (section("migManager", layouts({"1g.10gb": 7})), "", None),
    ("mig: {strategy: none}, " + section("migManager", layouts({"1g.10gb": 7})), "", "warning mig-strategy-mismatch"),
    # NFD
    (worker("enable: false"), "", "error nfd-hides-gpus"),
    (worker("config: {core: {labelSources: [pci, kernel]}}"), "", "error nfd-hides-gpus"),
    (worker("config: {core: {labelSources: [all, -pci]}}"), "", "error nfd-hides-gpus"),
    (worker("config: {core: {labelSources: [all, -usb]}}"), "", None),
    # Platforms
    (section("toolkit", env(CONTAINERD_SOCKET=f"/var{K3S_SOCKET}")), "--platform rke2", None),
    (
        section(
            "toolkit",
            env(CONTAINERD_SOCKET=K3S_SOCKET, RUNTIME_CONFIG="/var/lib/rancher/k3s/agent/etc/containerd/config.toml"),
        ),
        "--platform k3s",
        None,
    ),
    (
        section("toolkit", env(CONTAINERD_CONFIG="/var/lib/rancher/rke2/agent/etc/containerd/config.toml")),
        "",
        "error platform-setting",
    ),
    (
        f"driver: {{enabled: false}}, devicePlugin: {{enabled: false}}, hostPaths: {{driverInstallDir: {GOOGLE}}},"
        f" toolkit: {{installDir: {GOOGLE}, {env(RUNTIME_CONFIG_SOURCE='file')}}}",
        "--platform gke",
        "warning gke-needs-quota",
    ),
]


@pytest.mark.parametrize(("text", "options", "expected"), VERDICTS)
def test_verdict(text, options, expected):
    assert verdicts(text, options) == ([expected] if expected else [])


def test_a_precompiled_version_leaves_the_kernel_to_the_operator():
    text = "driver: {usePrecompiled: true, version: 535-5.15.0-69-generic}"
    assert verdicts(text, "")[0] == "error precompiled-needs-branch"


@pytest.mark.parametrize(
    ("text", "pool", "expected"),
    [
        ("", {"taints": ["a=b:NoSchedule"], "labels": {"nvidia.com/gpu.deploy.operands": "false"}}, []),
        ("", {"os": "debian12", "labels": {"nvidia.com/gpu.deploy.driver": "false"}}, []),
        (worker("nodeSelector: {pool: system}"), {"labels": {"pool": "gpu"}}, ["error nfd-hides-gpus"]),
    ],
)
def test_a_pools_labels_decide_what_runs_on_it(text, pool, expected, tmp_path):
    (facts := tmp_path / "facts.json").write_text(json.dumps({"pools": [{"name": "a", **pool}]}))
    assert verdicts(text, "", "--facts", str(facts)) == expected
