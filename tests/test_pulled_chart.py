"""`chart=`, on small charts that the real `helm` reads."""

import subprocess

import pytest
import yaml
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.formats.read.helm.chart import pulled_release, release_for
from pulumi_gpu_operator.gpu.releases import shipped_release
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

needs_helm = pytest.mark.engine

VALUES = """
driver: {repository: example.com/nv, image: driver, version: 570.10, manager: {version: v9.9.9}}
operator: {repository: example.com/nv, image: gpu-operator}
"""
RULES = [
    {"apiGroups": ["", "apps"], "resources": ["pods"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]},
]
LEASE = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["one"], "verbs": ["get"]}
NFD = "gpu-operator-node-feature-discovery"


def item(kind, name, **body):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **body}


def write_chart(folder, app_version="v26.3.1", name="gpu-operator", crd="clusterpolicies.nvidia.com", rules=RULES):
    spec = {"properties": {"dcgmExporter": {"properties": {"enabled": {"type": "boolean"}}}}}
    served = {"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}}
    definition = {"group": "nvidia.com", "names": {"kind": "ClusterPolicy"}, "versions": [served]}
    pod = {"containers": [{"image": "example.com/nfd/node-feature-discovery:v0.18.9"}]}
    files = {
        "Chart.yaml": [{"apiVersion": "v2", "name": name, "version": "1.0.0", "appVersion": app_version}],
        "crds/policy.yaml": [item("CustomResourceDefinition", crd, spec=definition)],
        "templates/all.yaml": [
            item("ClusterRole", "gpu-operator", rules=rules),
            item("ClusterRole", NFD, rules=[LEASE]),
            item("DaemonSet", f"{NFD}-worker", spec={"template": {"spec": pod}}),
            item("ClusterPolicy", "cluster-policy", spec={"toolkit": {"env": [{"name": "A", "value": "b"}]}}),
        ],
    }
    for path, documents in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(yaml.safe_dump_all(documents))
    (folder / "values.yaml").write_text(VALUES)
    return str(folder)


@needs_helm
@pytest.mark.parametrize("packaged", [False, True])
def test_a_chart_gives_its_version_crds_permissions_and_images(tmp_path, packaged):
    chart = write_chart(tmp_path / "chart")
    if packaged:
        subprocess.run(["helm", "package", chart, "--destination", tmp_path], check=True, capture_output=True)
        chart = str(tmp_path / "gpu-operator-1.0.0.tgz")
    given = {"chart": chart, "version": "26.3.1"}
    config = resolve(given, release=release_for(given))
    objects = {(each["kind"], each["metadata"]["name"]): each for each in render.objects(config)}

    def image(kind, name):
        return objects[kind, name]["spec"]["template"]["spec"]["containers"][0]["image"]

    assert image("Deployment", "gpu-operator") == "example.com/nv/gpu-operator:v26.3.1"
    assert image("Deployment", f"{NFD}-master") == "example.com/nfd/node-feature-discovery:v0.18.9"
    policy = objects["ClusterPolicy", "cluster-policy"]["spec"]
    assert policy["validator"]["version"] == "v26.3.1"
    assert (policy["driver"]["version"], policy["driver"]["manager"]["version"]) == ("570.10", "v9.9.9")
    assert policy["toolkit"]["env"] == [{"name": "A", "value": "b"}]
    assert (
        policy["dcgmExporter"]["serviceMonitor"]
        == shipped_release("v26.3.3").defaults["dcgmExporter"]["serviceMonitor"]
    )
    assert objects["ClusterRole", "gpu-operator"]["rules"] == [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]},
        {"apiGroups": ["apps"], "resources": ["pods"], "verbs": ["get"]},
    ]
    assert objects["ClusterRole", NFD]["rules"] == [LEASE]
    assert [crd["metadata"]["name"] for crd in render.crds(config)] == ["clusterpolicies.nvidia.com"]
    assert pulled_release(chart) is config.release


@needs_helm
def test_a_setting_that_the_charts_crd_lacks_is_reported(tmp_path):
    given = {"chart": write_chart(tmp_path), "dcgmExporter": {"enablePodLabels": True}}
    paths = {f.path for f in check(resolve(given, release=release_for(given))) if f.rule == "field-not-in-chart"}
    assert "dcgmExporter.enablePodLabels" in paths
    assert "dcgmExporter.enabled" not in paths


@needs_helm
@pytest.mark.parametrize(
    ("chart", "given", "reason"),
    [
        ({"name": "nginx"}, {}, "the chart `nginx`, not NVIDIA's"),
        ({"crd": "deviceconfigs.amd.com"}, {}, "not NVIDIA's chart"),
        ({"app_version": "main-latest"}, {}, "Git checkout.*--app-version"),
        ({"app_version": "v23.9.2"}, {}, "Use v24.6.2 or later"),
        ({"rules": [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]}, {}, "not about resources"),
        ({}, {"version": "v26.3.3"}, "asks for v26.3.3, but the chart is v26.3.1"),
    ],
)
def test_a_wrong_chart_is_refused(tmp_path, chart, given, reason):
    with pytest.raises(ConfigError, match=reason):
        release_for({"chart": write_chart(tmp_path, **chart), **given})


@needs_helm
def test_a_folder_that_is_no_chart_gets_helms_reason(tmp_path):
    with pytest.raises(ConfigError, match=r"Helm cannot read .*Chart\.yaml"):
        pulled_release(tmp_path)


def test_a_repository_name_is_not_fetched():
    with pytest.raises(ConfigError, match="no file or folder at nvidia/gpu-operator"):
        pulled_release("nvidia/gpu-operator")


def test_without_helm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConfigError, match="`helm` program, which is not on PATH"):
        pulled_release(write_chart(tmp_path))
    assert release_for({"version": "25.3.4"}).version == "v25.3.4"


@needs_helm
def test_impact_goes_from_a_pulled_chart_to_a_shipped_release(tmp_path):
    (values := tmp_path / "values.yaml").touch()
    options = ["--chart", write_chart(tmp_path / "chart"), "--new-release", "v26.7.0", "--format", "json"]
    result = CliRunner().invoke(gpuop, ["impact", str(values), str(values), *options], catch_exceptions=False)
    assert "nvidia-driver-daemonset" in yaml.safe_load(result.stdout)["restarted"]
