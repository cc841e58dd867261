"""The commands on each form of the Network Operator's input."""

import csv
import json
import runpy
import subprocess
import sys

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.core.kubernetes.equivalence import differences
from pulumi_gpu_operator.core.tree import copied, put, remove, scalars_in
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES

CASES = REFERENCE / "cases" / "network"
INDEX = list(csv.DictReader((CASES / "index.tsv").read_text().splitlines(), delimiter="\t")) if CASES.exists() else []
MELLANOX = "nvcr.io/nvidia/mellanox"
DRIVER = {
    "image": "doca-driver",
    "repository": MELLANOX,
    "version": "doca3.4.1-26.04-1.1.0.0-1",
    "forcePrecompiled": True,
    "upgradePolicy": {"autoUpgrade": True, "drain": {"force": True, "deleteEmptyDir": True}},
}
PEERMEM = "driver: {rdma: {enabled: true}}"
DEAD = {"ofedDriver": {"deploy": True}}


def manifest(kind="NicClusterPolicy", name="nic-cluster-policy", api="mellanox.com/v1alpha1", **spec):
    return yaml.safe_dump({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})


def flux(chart="network-operator", version="26.4.1", values=None):
    spec = {"chart": {"spec": {"chart": chart, "version": version}}, "values": values or {}}
    return manifest("HelmRelease", chart, "helm.toolkit.fluxcd.io/v2", **spec)


def documents(text):
    return [item for item in yaml.load_all(text, yaml.CSafeLoader) if item]


@pytest.fixture
def found(gpuop):
    """The errors and warnings of a check."""

    def found(*arguments):
        result = gpuop("check", *map(str, arguments), "--format=json")
        assert result.exit_code in (0, 1), result.output
        findings = json.loads(result.stdout)["findings"]
        return [(each["rule"], each["path"]) for each in findings if each["severity"] != "info"]

    return found


@pytest.fixture
def rendered(gpuop):
    return lambda *arguments: documents(gpuop("render", *map(str, arguments), "--no-crds").stdout)


@pytest.fixture
def impact(gpuop):
    return lambda *arguments: json.loads(gpuop("impact", *arguments, "--format=json").stdout)


def without_nfds_version(objects):
    """The chart labels its NFD `master`, and that label is in the checksum."""
    for item in objects:
        if "node-feature-discovery" in item["metadata"]["name"]:
            remove(item, ("metadata", "labels", "app.kubernetes.io/version"))
            remove(item, ("spec", "template", "metadata", "annotations", "checksum/config"))
    return objects


@pytest.mark.parametrize("case", INDEX, ids=lambda case: case["case"])
def test_a_real_case_is_read_rendered_and_imported(case, gpuop, found, rendered, write):
    file = CASES / case["case"]
    if file.is_dir():
        theirs, file = documents((file / "v26.4.1.yaml").read_text()), file / "values.yaml"
        ours = rendered(file)
        assert list(differences(without_nfds_version(copied(ours)), without_nfds_version(theirs))) == []
    else:
        ours = rendered(file)
        specs = {(item["kind"], item["metadata"]["name"]): item.get("spec") for item in ours}
        for item in documents(file.read_text()):
            assert specs[item["kind"], item["metadata"]["name"]] == item["spec"]
    dead = [path for rule, path in found(file) if rule in ("ignored-key", "unknown-field", "invalid-value")]
    assert dead == (case["keys_ignored_by_chart_v26.4.1"] or "").split()
    assert gpuop("images", str(file), "--node-os=ubuntu24.04").stdout.count("/network-operator:v26.4.1") == 1
    (stack,) = write(gpuop("import", str(file), "--to=stack").stdout)
    assert rendered(stack) == ours


@needs_reference
@pytest.mark.parametrize("version", NETWORK_RELEASES.shipped_versions())
def test_a_copy_of_the_charts_own_values_is_the_default_install(version, found, rendered, write):
    values, (empty,) = REFERENCE / "upstream" / "network-operator" / version / "values.yaml", write("{}")
    assert found(values, "--network-release", version) == [
        ("ignored-key", "node-feature-discovery.enableNodeFeatureApi")
    ]
    assert rendered(values, "--network-release", version) == rendered(empty, "--network-release", version)


def test_the_values_reach_their_fields(rendered, found, write):
    files = write(
        """
        nfd: {enabled: false}
        imagePullSecrets: [login]
        operator: {tag: custom, resources: {limits: {cpu: null}}, tolerashions: [{operator: Exists}]}
        maintenanceOperator: {enabled: true}
        sriovNetworkOperator: {enabled: true}
        sriov-network-operator:
          images: {operator: "r.example/sriov:1"}
          supportedExtraNICs: ['Mine: "15b3 1 2"']
          operator: {clusterType: openshift}
        """
    )
    objects = {
        item["metadata"]["name"]: item for item in rendered(*files) if item["kind"] in ("Deployment", "ConfigMap")
    }
    pod = objects["network-operator"]["spec"]["template"]["spec"]
    assert pod["imagePullSecrets"] == [{"name": "login"}]
    assert pod["containers"][0]["image"].endswith("/network-operator:custom")
    assert pod["containers"][0]["resources"]["limits"] == {"memory": "128Mi"}
    assert "r.example/sriov:1" in json.dumps(objects["network-operator-sriov-network-operator"])
    assert objects["supported-nic-ids"]["data"]["Mine"] == "15b3 1 2"
    assert found(*files) == [
        ("ignored-key", "operator.tolerashions"),
        ("unsupported-key", "sriov-network-operator.operator.clusterType"),
        ("unsupported-key", "maintenanceOperator.enabled"),
    ]


def test_its_own_kind_is_flat_and_takes_the_options(gpuop, found, rendered, write):
    (file,) = write("kind: NetworkOperator\nversion: v26.1.2\npools: [{name: a, fabric: {type: roce}}]\nnvIpan: {}")
    assert found(file) == [("unknown-field", "nvIpan")]
    assert found(file, "--set=ofedDriver.version=latest")[-1] == ("nic-driver-version", "ofedDriver.version")
    objects = rendered(file, "--namespace=nics", "--network-release=v25.10.0")
    assert {item["metadata"].get("namespace") for item in objects} == {None, "nics"}
    assert "ClusterPolicy" not in {item["kind"] for item in objects}
    listed = gpuop("images", file, "--node-os=rhel9.4", "--mirror=r.example").stdout.split()
    assert all(image.startswith("r.example/") for image in listed)
    assert any(image.endswith("doca3.3.0-26.01-1.0.0.0-0-rhel9.4-amd64") for image in listed)


def test_an_imported_program_gives_the_same_objects_and_no_secret(gpuop, rendered, write, tmp_path, monkeypatch):
    files = write("nfd: {enabled: false}\noperator: {useDTK: false}", manifest(ofedDriver=DRIVER))
    text = gpuop("import", *files).stdout
    assert "doca-driver" not in text
    (tmp_path / "program.py").write_text(text)
    monkeypatch.setattr(gpu, "NetworkOperator", lambda _, args: args)
    assert runpy.run_path("program.py")["network"].version == "v26.4.1"
    assert rendered("program.py:network") == rendered(*files)

    files = write(manifest(ofedDriver=DRIVER | {"env": [{"name": "PROXY_PASSWORD", "value": "hunter2"}]}))
    for form in ("python", "stack"):
        assert "hunter2" not in gpuop("import", *files, "--to", form).output
    assert "networkOperator.ofedDriver.env[0].value" in gpuop("import", *files, "--to=stack").stdout


WRAPPERS = {
    "release.yaml": flux(values=DEAD),
    "application.yaml": manifest(
        "Application",
        "nics",
        "argoproj.io/v1alpha1",
        source={"chart": "network-operator", "targetRevision": "26.4.1", "helm": {"valuesObject": DEAD}},
    ),
    "kustomization.yaml": json.dumps(
        {"helmCharts": [{"name": "network-operator", "version": "26.4.1", "valuesInline": DEAD}]}
    ),
    "helmfile.yaml": json.dumps(
        {"releases": [{"name": "nics", "chart": "nvidia/network-operator", "version": "26.4.1", "values": [DEAD]}]}
    ),
    "main.tf": 'resource "helm_release" "a" {\n name = "a"\n chart = "network-operator"\n version = "26.4.1"\n'
    ' set {\n name = "ofedDriver.deploy"\n value = true\n }\n}\n',
    "umbrella.yaml": json.dumps({"network-operator": DEAD}),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_each_wrapper_is_read(name, found, tmp_path):
    (tmp_path / name).write_text(WRAPPERS[name])
    assert [rule for rule, _ in found(tmp_path / name)] == ["ignored-key"]


def test_other_charts_and_kinds_of_similar_names_are_not_its(gpuop, write):
    for text in (flux("sriov-network-operator"), manifest("IPPool", "a", "projectcalico.org/v3")):
        assert "Has no configuration" in gpuop("check", *write(text)).output


def test_no_release_stands_in_for_another(gpuop, write):
    unknown, ranged = write(flux(version="26.7.9"), flux(version="26.1.x"))
    for command in ("check", "render", "images", "import"):
        result = gpuop(command, unknown)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "gpuop release add --network v26.7.9" in result.stderr
    assert "It is read as v26.1.2" in gpuop("check", ranged).stdout
    assert gpuop("check", unknown, "--network-release=v26.4.1").exit_code == 0


def test_an_unknown_release_does_not_stop_the_gpu_operators_check(found, impact, write):
    (both,) = write(f"{flux('gpu-operator', 'v26.7.0')}---\n{flux(version='24.7.0', values=DEAD)}")
    assert found(both) == [("unknown-release", "spec.chart.spec.version")]
    assert [each["rule"] for each in impact(both, both)["hazards"]] == ["impact-unknown"]


def test_the_option_names_a_release_and_installs_nothing(rendered, write):
    plain, fabric = write("kind: GpuOperator", "kind: GpuOperator\npools: [{name: a, fabric: {type: roce}}]")
    assert rendered(plain, "--network-release=v26.1.2") == rendered(plain)
    assert "network-operator:v26.1.2" in json.dumps(rendered(fabric, "--network-release=v26.1.2"))


def test_the_two_operators_are_checked_together(found, write):
    multus = {"image": "multus-cni", "repository": MELLANOX, "version": "1"}
    gpus, both_nfds, one_nfd, with_driver, no_driver, model = write(
        PEERMEM,
        flux(),
        "nfd: {enabled: false}\nsriovNetworkOperator: {enabled: false}",
        manifest(ofedDriver=DRIVER),
        manifest(secondaryNetwork={"multus": multus}),
        f"kind: GpuOperator\n{PEERMEM}",
    )
    assert found(gpus, both_nfds, with_driver) == [("duplicate-nfd", "spec.values.nfd.enabled")]
    assert found(gpus, one_nfd, with_driver) == found(model, with_driver) == []
    for first in (gpus, model):
        assert found(first, no_driver) == [("rdma-needs-mofed", "driver.rdma.enabled")]
    assert found(gpus, with_driver, "--set=driver.rdma.useHostMofed=true") == [
        ("rdma-needs-mofed", "driver.rdma.useHostMofed")
    ]


def test_a_policy_beside_values_gets_no_default_image(found, write):
    files = write("nfd: {enabled: false}", manifest(nvIpam={"image": "a", "version": "1"}))
    assert found(*files) == [("nic-image-incomplete", "spec.nvIpam.repository")]


def test_the_gpu_operators_rules_leave_it_alone(found, write):
    facts = ("--platform=aks", "--node-os=sles15.6", "--pack=production")
    assert found(*write(flux(values={"nfd": {"enabled": False}})), *facts) == []


def test_what_drains_is_a_hazard_in_every_form(gpuop, impact, write):
    old, tolerant, renamed, chart, upgraded = write(
        manifest(ofedDriver=DRIVER),
        manifest(ofedDriver=DRIVER, tolerations=[{"key": "a", "operator": "Exists"}]),
        manifest(name="mine", ofedDriver=DRIVER),
        flux(version="26.1.2"),
        flux(),
    )
    assert impact(old, old)["hazards"] == impact(chart, chart)["hazards"] == []
    change = impact(old, tolerant, "--node-os=ubuntu22.04", "--kernel=5.15.0-105-generic")
    assert change["restarted"] == ["mofed-ubuntu22.04-6486ccb87-ds"] and change["evictsGpuWorkloads"]
    assert [each["rule"] for each in impact(old, renamed)["hazards"]] == ["nic-driver-removed"]
    for upgrade in (impact(chart, upgraded), impact(old, old, "--old-network-release=v26.1.2")):
        assert [each["rule"] for each in upgrade["hazards"]] == ["nic-driver-drains"]
        assert [side["version"] for side in upgrade["releases"].values()] == ["v26.1.2", "v26.4.1"]
    assert "use --old-network-release" in gpuop("impact", old, old, "--old-release=v26.3.3").stderr


@pytest.mark.parametrize("form", ["text", "sarif"])
def test_values_that_do_not_name_it_load_none_of_it(form, write):
    files = write(PEERMEM, flux("gpu-operator", "v26.7.0"))
    command = [sys.executable, "-v", "-m", "pulumi_gpu_operator.cli", "check", *files, "--format", form]
    imports = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    ours = [line for line in imports if line.startswith("import 'pulumi_gpu_operator.")]
    assert len(ours) > 100
    assert [line for line in ours if ".network'" in line.partition("#")[0]] == []


SAMPLES = [
    yaml.safe_load(manifest(ofedDriver=DRIVER | {"certConfig": {"name": "a"}}, sriovDevicePlugin={"config": "{}"})),
    yaml.safe_load(manifest("NicNodePolicy", "a", ofedDriver=DRIVER, nodeSelector={"a": "b"})),
    yaml.safe_load(manifest("HostDeviceNetwork", "a", resourceName="a", ipam='{"type": "nv-ipam"}')),
    {"kind": "NetworkOperator", "version": "v26.4.1", "ofedDriver": DRIVER, "pools": [{"name": "a"}]},
    {
        "nfd": {"enabled": True, "deployNodeFeatureRules": True},
        "node-feature-discovery": {"worker": {"enable": True}},
        "imagePullSecrets": ["a"],
        "operator": {"tag": "a", "ofedDriver": {"initContainer": {"version": "a"}}},
        "sriovNetworkOperator": {"enabled": True},
        "sriov-network-operator": {"images": {"operator": "a/b:c"}, "supportedExtraNICs": ["a: b"]},
    },
]
PLACES = [
    (index, place)
    for index, sample in enumerate(SAMPLES)
    for place in dict.fromkeys(path[:n] for path, _ in scalars_in(sample) for n in range(1, len(path) + 1))
]


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    place=st.sampled_from(PLACES), value=st.sampled_from([None, "", "x", "${A}", 0, 1.5, False, [], [1], {}, {"a": 1}])
)
def test_any_wrong_value_gets_a_finding_and_no_crash(place, value, gpuop, write):
    index, path = place
    document = copied(SAMPLES[index])
    put(document, path, value)
    good, bad = write(json.dumps(SAMPLES[index]), json.dumps(document))
    for arguments in (("import", bad), ("render", bad, "--no-crds"), ("impact", good, bad)):
        assert "failed with" not in gpuop(*arguments).output
