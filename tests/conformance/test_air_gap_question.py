"""A user on Helm, who had moved every image but NFD's, and whose toleration key was mangled by a chat link."""

import json
import re

import pytest
import yaml
from click.testing import CliRunner

from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.tree import get, scalars_in

pytestmark = needs_reference
VALUES = str(REFERENCE / "cases/values/airgap-question/values.yaml")
MIRROR = ["--mirror", "registry.example.com:5055/edge", "--pull-secret", "private-registry"]


def run(command, *options, values=VALUES, text=None):
    return CliRunner().invoke(gpuop, [command, values, "--namespace", "gpu-resources", *options], input=text).stdout


@pytest.mark.parametrize("release", ["24.6.2", "v26.7.0"])
def test_one_option_leaves_no_public_image_and_no_pod_without_the_secret(release):
    output = run("render", "--release", release, "--no-crds", *MIRROR)
    assert re.findall(r"nvcr\.io|registry\.k8s\.io", output) == []
    objects = list(yaml.safe_load_all(output))
    pods = [pod for item in objects if (pod := get(item, "spec.template.spec"))]
    assert [pod["imagePullSecrets"] for pod in pods] == [[{"name": "private-registry"}]] * 4
    (spec,) = [item["spec"] for item in objects if item["kind"] == "ClusterPolicy"]
    images = [get(spec, path[:-1]) for path, _ in scalars_in(spec) if path[-1] == "repository"]
    assert len(images) > 15
    assert all(image["imagePullSecrets"] == ["private-registry"] for image in images)


def test_check_points_out_each_mangled_key():
    findings = json.loads(run("check", "--release", "24.6.2", "--format", "json"))["findings"]
    assert {finding["path"] for finding in findings if "link" in finding["fix"]} == {
        f"node-feature-discovery.{daemon}.tolerations[1].key" for daemon in ("master", "worker", "gc")
    }


def test_exported_values_keep_the_validator_and_need_no_mirror_option():
    text = run("render", "--release", "24.6.2", "--to", "helm-values", *MIRROR)
    exported, own = yaml.safe_load(text), yaml.safe_load((REFERENCE / VALUES).read_text())
    assert exported["validator"] | {"version": "v24.6.2"} == own["validator"]
    nfd = exported["node-feature-discovery"]
    # The chart's hook Jobs run the operator's image and NFD's.
    assert nfd["image"] == {"repository": "registry.example.com:5055/edge/nfd/node-feature-discovery"}
    assert nfd["imagePullSecrets"] == [{"name": "private-registry"}]
    assert exported["operator"]["repository"] == "registry.example.com:5055/edge/nvidia"
    assert exported["operator"]["imagePullSecrets"] == ["private-registry"]
    facts = ("--release", "24.6.2", "--node-os", "ubuntu22.04")
    assert run("images", *facts, values="-", text=text) == run("images", *facts, *MIRROR) != ""
