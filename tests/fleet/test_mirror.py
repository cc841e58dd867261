import base64
import json
import re

import pulumi
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.kubernetes.image import image_reference
from pulumi_gpu_operator.core.tree import get, scalars_in
from pulumi_gpu_operator.fleet.mirror import target_of
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

REGISTRY = "registry.example.com:5055/edge"
MIRROR = {"registry": REGISTRY, "pullSecrets": ["pull"]}
DIGEST = "sha256:" + "a" * 64


def effective(**tree):
    return resolve(gpu.GpuOperatorArgs.from_tree(tree))


def sections_with_images(tree):
    return [get(tree, path[:-1]) for path, _ in scalars_in(tree) if path[-1] == "repository"]


@pytest.mark.parametrize(
    "settings",
    [
        *({"version": version, "gds": {"enabled": True}} for version in shipped_versions()),
        {"version": "v24.6.2", "driver": {"useNvidiaDriverCRD": True}},
        {"policyKind": "GPUCluster", "gds": {"enabled": True}},
        {"nvidiaDrivers": [{"name": "bare", "inherit": False}], "nfd": {"topologyUpdater": {"enable": True}}},
    ],
    ids=str,
)
def test_no_public_host_is_left_and_every_pod_has_the_secret(settings):
    objects = render.objects(effective(mirror=MIRROR, **settings))
    assert re.findall(r"nvcr\.io|registry\.k8s\.io", json.dumps(objects)) == []
    for item in objects:
        if pod := get(item, "spec.template.spec"):
            assert pod["imagePullSecrets"] == [{"name": "pull"}]
        elif item["kind"] == "NVIDIADriver":
            assert item["spec"]["imagePullSecrets"] == ["pull"]
            # The operator cannot render an NVIDIADriver that has these too.
            assert get(item, "spec.gdrcopy.imagePullSecrets") is None
        else:
            assert all(section["imagePullSecrets"] == ["pull"] for section in sections_with_images(item))


@pytest.mark.parametrize(
    ("mirror", "path", "expected"),
    [
        (MIRROR, "toolkit", f"{REGISTRY}/nvidia/k8s/container-toolkit:v1.20.0"),
        (MIRROR, "nfd", f"{REGISTRY}/nfd/node-feature-discovery:v0.19.0"),
        ({"registry": f"{REGISTRY}/"}, "driver", f"{REGISTRY}/nvidia/driver:595.91.07"),
        ({**MIRROR, "flat": True}, "driver.manager", f"{REGISTRY}/k8s-driver-manager:v0.12.0"),
        ({**MIRROR, "sources": {"registry.k8s.io": "k8s.corp"}}, "nfd", "k8s.corp/nfd/node-feature-discovery:v0.19.0"),
        (
            {"sources": {"nvcr.io": "a.corp", "nvcr.io/nvidia/k8s": "b.corp"}},
            "toolkit",
            "b.corp/container-toolkit:v1.20.0",
        ),
        ({"sources": {"nvcr.io/nvidia/k8s": "b.corp"}}, "gfd", "nvcr.io/nvidia/k8s-device-plugin:v0.20.0"),
        ({**MIRROR, "images": {"nvcr.io/nvidia/driver": "x.corp:1/drv"}}, "driver", "x.corp:1/drv:595.91.07"),
        ({**MIRROR, "images": {"nvcr.io/nvidia/driver": "x.corp/drv:7"}}, "driver", "x.corp/drv:7"),
        (
            {**MIRROR, "digests": {"nvcr.io/nvidia/gpu-operator:v26.7.0": DIGEST}},
            "operator",
            f"{REGISTRY}/nvidia/gpu-operator@{DIGEST}",
        ),
    ],
)
def test_where_an_image_moves(mirror, path, expected):
    assert image_reference(effective(version="v26.7.0", mirror=mirror)[path]) == expected


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ({"repository": "own.corp/team"}, "own.corp/team/gpu-operator:v26.7.0"),
        ({"repository": "acme"}, f"{REGISTRY}/acme/gpu-operator:v26.7.0"),
        ({"repository": "", "version": "", "image": "quay.io/a/b:1"}, f"{REGISTRY}/a/b:1"),
        ({"image": "gpu-operator@sha256", "version": "a" * 64}, f"{REGISTRY}/nvidia/gpu-operator@{DIGEST}"),
        ({"version": f"v1@{DIGEST}"}, f"{REGISTRY}/nvidia/gpu-operator:v1@{DIGEST}"),
    ],
)
def test_an_image_that_the_user_set(image, expected):
    assert image_reference(effective(version="v26.7.0", mirror=MIRROR, validator=image)["validator"]) == expected


@given(
    st.sampled_from(["nvcr.io/", "quay.io/", "own.corp:5000/", ""]),
    st.lists(st.from_regex("[a-z]{1,4}", fullmatch=True), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", ":1", f"@{DIGEST}"]),
    st.sampled_from([REGISTRY, "quay.io/ours", "localhost:5000"]),
    st.booleans(),
)
def test_moving_twice_is_moving_once(host, name, version, registry, flat):
    mirror = {"registry": registry, "flat": flat}
    moved = target_of(mirror, host + name + version)
    assert target_of(mirror, moved) == moved
    assert moved.endswith(name.rpartition("/")[2] + version)


def test_the_pull_secret_is_made_from_a_secret_and_a_registry_that_is_an_output():
    def program():
        login = gpu.RegistryLogin(username="robot", password=pulumi.Output.secret("hunter2"))
        mirror = gpu.Mirror(registry=pulumi.Output.from_input(REGISTRY), login=login)
        gpu.GpuOperator("gpu", gpu.GpuOperatorArgs(mirror=mirror, driver=gpu.Driver(enabled=False)))

    run = mocks.run(program)
    (holder,) = [resource for resource in run.resources if get(resource.inputs, ("stringData", ".dockerconfigjson"))]
    assert ("stringData", ".dockerconfigjson") in holder.secrets
    auths = json.loads(holder.inputs["stringData"][".dockerconfigjson"])["auths"]
    assert base64.b64decode(auths["registry.example.com:5055"]["auth"]) == b"robot:hunter2"
    for resource in run.resources:
        assert all(path in resource.secrets for path, value in scalars_in(resource.inputs) if "hunter2" in str(value))
    toolkit = run.one("ClusterPolicy").inputs["spec"]["toolkit"]
    assert (toolkit["repository"], toolkit["imagePullSecrets"]) == (f"{REGISTRY}/nvidia/k8s", ["gpu-registry"])


def test_the_proxy_reaches_each_container_that_downloads_in_both_cases():
    proxy = {"https": "http://proxy:3128", "noProxy": [".corp", "10.0.0.0/8"], "caCertificate": "PEM"}
    own = {"name": "NO_PROXY", "value": "mine"}
    config = effective(proxy=proxy, gdrcopy={"enabled": True, "env": [own]}, driver={"useNvidiaDriverCRD": True})
    (driver,) = config["nvidiaDrivers"]
    env = config.env(("nvidiaDrivers", 0))
    assert env["HTTPS_PROXY"] == env["https_proxy"] == "http://proxy:3128"
    assert env["NO_PROXY"] == env["no_proxy"] == ".corp,10.0.0.0/8"
    assert config.env(("nvidiaDrivers", 0, "gdrcopy")) == {**env, "NO_PROXY": "mine"}
    (certificates,) = [o for o in render.objects(config) if o["metadata"]["name"] == driver["certConfig"]["name"]]
    assert certificates["data"] == {"proxy-ca.crt": "PEM"}
