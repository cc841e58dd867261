"""`gpuop release add` on a chart of the Network Operator."""

import json
from pathlib import Path

import pytest

from harness.charts import network_chart
from harness.reference import REFERENCE, needs_reference

pytestmark = needs_reference
ADDED = Path("gpuop-releases/network-operator-v26.7.9.yaml")
SETTINGS = "kind: NetworkOperator\nversion: v26.7.9\nofedDriver: {}\nnvIpam: {}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GPUOP_RELEASES", raising=False)


def tomorrow(values, objects):
    values["operator"]["novelty"] = "off"
    objects["ClusterRole/network-operator"]["rules"].append(
        {"apiGroups": ["a.io"], "resources": ["fans"], "verbs": ["get"]}
    )
    objects["Service/new"] = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "new"}}
    crd = objects["CustomResourceDefinition/nicclusterpolicies.mellanox.com"]
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["fan"] = {
        "type": "string"
    }


def test_a_shipped_chart_adds_nothing(gpuop, tmp_path):
    result = gpuop("release", "add", str(network_chart(tmp_path / "chart", "v26.4.1")))
    assert "nothing to add" in result.stderr and not ADDED.parent.exists()


def test_a_later_chart_is_added_with_its_gaps_and_no_other_releases_driver(gpuop, write, tmp_path):
    chart = str(network_chart(tmp_path / "chart", "v26.7.9", tomorrow))
    policy = {"kind": "NicClusterPolicy", "metadata": {"name": "nic-cluster-policy"}, "spec": {"fan": "on"}}
    settings, values, manifest = write(SETTINGS, "operator: {novelty: x}", json.dumps(policy))

    def errors_and_warnings(*arguments):
        findings = json.loads(gpuop("check", *arguments, "--format=json").stdout)["findings"]
        return {each["rule"] for each in findings if each["severity"] != "info"}

    added = gpuop("release", "add", chart)
    assert added.stdout.strip() == str(ADDED)
    assert "The chart creates Service/new" in added.stderr and "operator.novelty" in added.stderr
    assert "v26.7.9" in gpuop("release", "list", "--network").stdout
    assert "v26.7.9" not in gpuop("release", "list").stdout
    assert errors_and_warnings(settings) == {"nic-image-incomplete", "network-release-gaps"}
    for file in (values, manifest):
        assert errors_and_warnings(file, "--network-release=v26.7.9") == {"unsupported-key", "network-release-gaps"}

    listed = (REFERENCE / "upstream" / "network-operator" / "v26.4.1" / "images.yaml").read_text()
    Path("old.yaml").write_text(listed)
    Path("new.yaml").write_text(listed.replace("v26.4.1", "v26.7.9").replace("doca3.4.1-26.04", "doca3.5.0-26.07"))
    assert "Does not list the images of v26.7.9" in gpuop("release", "add", chart, "--images=old.yaml").stderr
    assert gpuop("release", "add", chart, "--images=new.yaml", "--force").exit_code == 0
    assert errors_and_warnings(settings) == {"network-release-gaps"}
    objects = gpuop("render", settings).stdout
    assert all(text in objects for text in ("doca3.5.0-26.07", "network-operator-v26.7.9", "- fans", " fan:"))
    assert "v26.4.1" not in objects

    ADDED.write_text(ADDED.read_text() + "defaults: {operator: {resources: 1}}\n")
    assert "gpuop release add --network v26.7.9 --force" in gpuop("render", settings).stderr
