import pytest

import pulumi_gpu_operator as gpu
from chart import comparable, load
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.gpu.releases import shipped_release, shipped_versions
from pulumi_gpu_operator.gpu.render.crds import operator_crds
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

pytestmark = needs_reference


def assert_same_as_chart(args, render_file):
    ours = comparable(render.objects(resolve(args)))
    theirs = comparable(load(REFERENCE / "upstream" / render_file))
    assert ours.keys() == theirs.keys()
    for name in theirs:
        assert ours[name] == theirs[name], name


def test_every_release_of_the_reference_is_shipped_whole():
    for release in map(shipped_release, shipped_versions()):
        # These are for added releases. For a shipped one, the model and the renderers must catch up.
        assert (release.crd_changes, release.new_settings, release.not_carried_over) == ({}, {}, ())
    assert set(shipped_versions()) == {folder.name for folder in (REFERENCE / "upstream").glob("v*")}


@pytest.mark.parametrize("version", shipped_versions())
def test_default_objects_equal_the_charts(version):
    assert_same_as_chart(gpu.GpuOperatorArgs(version=version), f"{version}/default.yaml")


def test_openshift_objects_equal_the_charts():
    assert_same_as_chart(gpu.GpuOperatorArgs(operator=gpu.Operator(scc=True)), "v26.7.0/openshift.yaml")


def test_another_release_name_gives_the_charts_names():
    theirs = comparable(load(REFERENCE / "upstream/v26.7.0/other-release-name.yaml"))["Deployment/gpu-operator"]
    name, namespace = theirs["metadata"]["labels"]["app.kubernetes.io/instance"], theirs["metadata"]["namespace"]
    assert name != "gpu-operator"
    assert_same_as_chart(gpu.GpuOperatorArgs(release_name=name, namespace=namespace), "v26.7.0/other-release-name.yaml")


def structure(value, key=None):
    """A CRD without its prose."""
    if isinstance(value, dict):
        prose = () if key == "properties" else ("description", "message")
        return {k: structure(v, k) for k, v in value.items() if k not in prose}
    return [structure(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("version", shipped_versions())
def test_crds_have_upstreams_structure(version):
    files = (REFERENCE / "upstream" / version / "crds").glob("*nvidia.com_*.yaml")
    theirs = {crd["metadata"]["name"]: structure(crd["spec"]) for file in files for crd in load(file)}
    ours = {crd["metadata"]["name"]: structure(crd["spec"]) for crd in operator_crds(shipped_release(version))}
    assert ours == theirs
