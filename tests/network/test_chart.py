"""Our objects and CRDs beside those of NVIDIA's chart."""

import subprocess
import sys

import pytest
import yaml

import pulumi_gpu_operator as gpu
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.core.kubernetes.crd_changes import crd_changes
from pulumi_gpu_operator.core.kubernetes.equivalence import differences
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES
from pulumi_gpu_operator.network.render.crds import needed_crds
from pulumi_gpu_operator.network.render.parts import network_parts
from pulumi_gpu_operator.stack.resolve import resolve

UPSTREAM = REFERENCE / "upstream" / "network-operator"


def configured(**network):
    return resolve(gpu.GpuOperatorArgs.from_tree({"networkOperator": network}))


def rendered(**network):
    return [item for part in network_parts(configured(**network)) for item in part.objects.values()]


def read(file):
    return [item for item in yaml.load_all(file.read_text(), yaml.CSafeLoader) if item]


@needs_reference
@pytest.mark.parametrize(
    ("version", "file", "settings"),
    [
        *((version, "default", {}) for version in NETWORK_RELEASES.shipped_versions()),
        ("v26.4.1", "sriov", {"sriov": {}}),
        ("v26.4.1", "webhook", {"operator": {"admissionController": {"enabled": True}}}),
    ],
)
def test_the_objects_are_the_charts(version, file, settings):
    theirs = read(UPSTREAM / version / f"{file}.yaml")
    assert list(differences(rendered(version=version, **settings), theirs)) == []


@needs_reference
@pytest.mark.parametrize("version", NETWORK_RELEASES.shipped_versions())
def test_the_crds_have_the_charts_structure(version):
    theirs = [crd for file in (UPSTREAM / version / "crds").iterdir() for crd in read(file)]
    sriov = {"enabled": any("sriov" in crd["metadata"]["name"] for crd in theirs)}
    assert crd_changes(needed_crds(configured(version=version, sriov=sriov)), theirs) == {}


def test_a_description_without_it_imports_none_of_it(tmp_path):
    file = tmp_path / "gpu.yaml"
    file.write_text("kind: GpuOperator\nmirror: {registry: r.example}\npools: [{name: a, gpu: L4}]\n")
    command = [sys.executable, "-v", "-m", "pulumi_gpu_operator.cli", "check", str(file)]
    imports = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "import 'pulumi_gpu_operator.gpu.rules.driver'" in imports
    assert "import 'pulumi_gpu_operator.network" not in imports
    assert "import 'pulumi_gpu_operator.stack.rules.network" not in imports


@pytest.mark.parametrize(
    ("network", "path"),
    [
        ({"version": "v26.4.9"}, "networkOperator.version"),
        ({"ofedDriver": {"versoin": "1"}}, "networkOperator.ofedDriver.versoin"),
        ({"ipoibNetworks": [{"name": "a"}, {"name": "a"}]}, "networkOperator.ipoibNetworks"),
        (
            {"rdmaSharedDevicePlugin": {"config": {"configList": [{"resourceName": "ib"}]}}},
            "networkOperator.rdmaSharedDevicePlugin.config.configList[0].rdmaHcaMax",
        ),
    ],
)
def test_a_mistake_is_refused_at_its_place(network, path):
    with pytest.raises(gpu.ConfigError) as raised:
        rendered(**network)
    assert [finding.path for finding in raised.value.findings] == [path]
