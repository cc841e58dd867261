"""The packs under the real CLI. The clouds' plugins are not at hand, so a stand-in serves their type tokens."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

POLICIES = Path(__file__).parents[2] / "policies"
BASELINE = f"--policy-pack={POLICIES / 'baseline'}"
ALL_PACKS = [f"--policy-pack={POLICIES / name}" for name in ("baseline", "production", "airgap")]

PRELUDE = """
import json, pathlib
import pulumi
import pulumi_gpu_operator as gpu
import pulumi_kubernetes as k8s
from pulumi_gpu_operator.core.tree import merge

SPEC = json.loads(pathlib.Path("spec.json").read_text())
PRECOMPILED = {"driver": {"usePrecompiled": True, "version": "580.65.06"}}
SKU = [{"key": "sku", "operator": "Exists"}, {"key": "nvidia.com/gpu", "operator": "Exists"}]
KEEP_CRDS = {"manage": {"crds": "skip"}}
Options = pulumi.ResourceOptions

def on(name, **inputs):
    return Options(provider=k8s.Provider(name, **inputs))

def custom(name, kind, api, spec, opts):
    return k8s.apiextensions.CustomResource(name, api, kind, spec, {"name": name}, opts=opts)

def policy(name, spec, opts):
    return custom(name, "ClusterPolicy", "nvidia.com/v1", merge(SPEC, spec), opts)

def release(name, values, opts, chart="gpu-operator-v26.7.0.tgz", **more):
    return k8s.helm.v3.Release(name, chart=chart, namespace="default", values=values, opts=opts, **more)

def chart(name, values, opts):
    return k8s.helm.v4.Chart(name, chart="gpu-operator-v26.7.0.tgz", values=values, opts=opts)

def cloud(token, name, **inputs):
    return pulumi.CustomResource(token, name, inputs)

def addon(name, which, cluster, **arguments):
    pairs = [{"key": key, "value": value} for key, value in arguments.items()]
    cloud("oci:ContainerEngine/addon:Addon", name, addonName=which, clusterId=cluster, configurations=pairs)

def tainted_cluster(name):
    cluster = cloud("aws:eks/cluster:Cluster", name)
    taints = [{"key": "sku", "value": "gpu", "effect": "NO_SCHEDULE"}]
    inputs = {"clusterName": cluster.id, "instanceTypes": ["g6.xlarge"], "taints": taints}
    cloud("aws:eks/nodeGroup:NodeGroup", name, **inputs)
    return Options(provider=k8s.Provider(name, opts=Options(depends_on=[cluster])))

def pod(name, resource, opts):
    container = {"name": "a", "image": "a", "resources": {"limits": {resource: "1"}}}
    spec = {"restartPolicy": "Never", "containers": [container], "tolerations": SKU}
    k8s.batch.v1.Job(name, spec={"template": {"spec": spec}}, opts=opts)
"""

# Each provider is a cluster of its own to the packs.
BAD = """
policy("raw", PRECOMPILED, on("raw"))
spec = {"driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver", **PRECOMPILED["driver"]}
custom("driver", "NVIDIADriver", "nvidia.com/v1alpha1", spec, on("driver"))
release("release", PRECOMPILED, on("release"))
release("file", {}, on("file"), value_yaml_files=[pulumi.FileAsset("bad.yaml")])
later = k8s.core.v1.ConfigMap("later").id
# The repository is written out, since a hidden one could be another publisher's, whose tags differ.
from_nvidia = merge(PRECOMPILED, {"driver": {"repository": "nvcr.io/nvidia"}})
release("unknown", {**from_nvidia, "toolkit": {"version": later}}, on("unknown"))
release("unknown-file", {"toolkit": {"version": later}}, on("u"), value_yaml_files=[pulumi.FileAsset("bad.yaml")])
release("pending", {"driver": {"usePrecompiled": True, "version": later}}, on("pending"), version="v26.7.0")
release("kept", {"driver": {"usePrecompiled": True, "version": later}}, on("kept"), allow_null_values=True)
hidden = [{"key": pulumi.Output.secret("hunter2"), "operator": "Exists", "value": "x"}]
release("secret", {"daemonsets": {"tolerations": hidden}}, on("secret"))
release("secret-name", {"devicePlugin": {"config": {"name": pulumi.Output.secret("hunter2")}}}, on("secret-name"))
chart("chart", PRECOMPILED, on("chart"))
example = '[{"key":"tolerationKey", "value":"tolerationValue", "effect":"noSchedule", "operator":"exists"}]'
addon("addon", "NvidiaGpuPlugin", "ocid1.a", tolerations=example)

policy("tainted", {}, tainted_cluster("tainted"))
twice = on("twice")
policy("first", {}, twice), policy("second", {}, twice)
crowded = on("crowded")
release("crowded", {}, crowded)
release("nfd", {}, crowded, "node-feature-discovery-v26.7.0.tgz")
release("plugin", {}, crowded, "nvidia-device-plugin-v26.7.0.tgz")
bare = on("bare")
k8s.core.v1.Namespace("namespace", metadata={"name": "gpu-operator"}, opts=bare)
policy("bare", {"devicePlugin": {"config": {"name": "sharing"}}}, bare)
ours = on("ours")
gpu.GpuOperator("ours", {**KEEP_CRDS, "pools": [{"name": "a", "gpu": "L4"}]}, Options(providers=[ours.provider]))
pod("train", "nvidia.com/mig-1g.5gb", ours)
"""

GOOD = """
east = tainted_cluster("east")
release("east", {"daemonsets": {"tolerations": SKU}, "node-feature-discovery": {"worker": {"tolerations": SKU}}}, east)
pod("train", "nvidia.com/gpu", east)
policy("west", {}, on("west"))
chart("north", {}, on("north"))
addon("operator", "NvidiaGpuOperator", "ocid1.a", disableNvidiaGpuPlugin="true")
addon("nfd", "NodeFeatureDiscovery", "ocid1.a")
pool = {"name": "a", "gpu": "L4", "sharing": {"timeSlicing": {"replicas": 4}}}
gpu.GpuOperator("ours", {**KEEP_CRDS, "pools": [pool]}, Options(providers=[on("south").provider]))
"""


@pytest.fixture
def project(cluster, stack, tmp_path):
    """Makes a stack beside small charts that go by the real ones' names."""
    config = resolve({})
    cluster.apply(crd for crd in render.crds(config) if crd["spec"]["group"] == "nvidia.com")
    policy = next(item for item in render.objects(config) if item["kind"] == "ClusterPolicy")
    template = "apiVersion: nvidia.com/v1\nkind: ClusterPolicy\nmetadata: {name: a}\nspec: {{ toJson .Values }}\n"
    command = shlex.join([sys.executable, str(Path(__file__).with_name("echo_plugin.py"))])
    for cloud in ("aws", "oci"):
        (plugin := tmp_path / f"pulumi-resource-{cloud}").write_text(f"#!/bin/sh\nexec {command}\n")
        plugin.chmod(0o755)

    def make(program):
        made = stack(PRELUDE + program, env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"})
        (made.folder / "spec.json").write_text(json.dumps(policy["spec"]))
        bad_values = "driver: {usePrecompiled: true, version: 580.65.06, repository: nvcr.io/nvidia}"
        (made.folder / "bad.yaml").write_text(bad_values)
        for name in ("gpu-operator", "node-feature-discovery", "nvidia-device-plugin"):
            (folder := made.folder / "charts" / name / "templates").mkdir(parents=True)
            (folder.parent / "Chart.yaml").write_text(f"{{apiVersion: v2, name: {name}, version: v26.7.0}}")
            if name == "gpu-operator":
                (folder.parent / "values.yaml").write_text(yaml.safe_dump(policy["spec"]))
                (folder / "policy.yaml").write_text(template)
            subprocess.run(["helm", "package", folder.parent], cwd=made.folder, check=True, capture_output=True)
        return made

    return make


def violations(result, level, pack="gpuop-baseline"):
    events = (event["policyEvent"] for event in result.events if "policyEvent" in event)
    return sorted(
        (event["resourceUrn"].split("::", 3)[3], event["policyName"])
        for event in events
        if (event["enforcementLevel"], event["policyPackName"]) == (level, pack)
    )


def test_a_bad_stack_of_each_kind_is_blocked_by_the_right_rule(project):
    result = project(BAD).preview(BASELINE)
    assert not result.ok
    assert violations(result, "mandatory") == [
        ("addon", "invalid-value"),
        ("bare", "missing-config-map"),
        ("chart:a", "precompiled-needs-branch"),
        ("crowded", "duplicate-device-plugin"),
        ("crowded", "duplicate-nfd"),
        ("driver", "precompiled-needs-branch"),
        ("file", "precompiled-needs-branch"),
        ("first", "one-root-resource"),
        ("raw", "precompiled-needs-branch"),
        ("release", "precompiled-needs-branch"),
        ("second", "one-root-resource"),
        ("secret", "invalid-toleration"),
        ("tainted", "operands-miss-taint"),
        ("train", "gpu-resource-not-advertised"),
        ("unknown", "precompiled-needs-branch"),
        ("unknown-file", "precompiled-needs-branch"),
    ]
    notes = {("pending", "not-known-yet"), ("kept", "not-known-yet"), ("secret-name", "missing-config-map")}
    assert notes <= set(violations(result, "advisory")), result
    assert '"effect":"NoSchedule"' in result.text
    assert "hunter2" not in result.text + json.dumps([event.get("policyEvent") for event in result.events])


def test_a_good_stack_of_several_clusters_passes(project):
    made = project(GOOD)
    result = made.preview(*ALL_PACKS[:2])
    assert result.ok, result
    assert violations(result, "advisory") == [], result
    assert violations(result, "advisory", "gpuop-production")


def test_a_blocked_up_creates_nothing_and_configuration_lifts_the_block(project, cluster, tmp_path):
    made = project("""
k8s.core.v1.ConfigMap("innocent", metadata={"name": "innocent"})
policy("raw", PRECOMPILED, None)
""")
    assert not made.up(BASELINE, "--skip-preview=false").ok
    assert not made.state().get("resources")
    assert "innocent" not in cluster.kubectl("get", "configmaps")

    result = made.up(BASELINE)
    assert violations(result, "mandatory") == [("raw", "precompiled-needs-branch")], result
    assert not result.ok
    assert "raw" not in cluster.kubectl("get", "clusterpolicies", "-o", "name")

    # From here on, a pack as a user with no checkout has it.
    writing = ["gpuop", "pack", "baseline", "--into", tmp_path, "--virtualenv", sys.prefix]
    subprocess.run(writing, check=True, capture_output=True)

    def configured(config):
        (file := tmp_path / "policy.json").write_text(json.dumps(config))
        return f"--policy-pack={tmp_path / 'baseline'}", f"--policy-pack-config={file}"

    result = made.preview(*configured({"settings": {"waivers": [{"rule": "precompiled-needs-branch"}]}}))
    assert not result.ok
    assert "reason" in result.text

    waiver = {"rule": "precompiled-needs-branch", "reason": "Our own image has this tag.", "resource": "raw"}
    settings = {"waivers": [waiver], "pools": [{"name": "a", "nodes": 2, "taints": ["sku=gpu:NoSchedule"]}]}
    result = made.up(*configured({"settings": settings, "operands-miss-taint": "advisory"}))
    assert result.ok, result
    assert ("raw", "operands-miss-taint") in violations(result, "advisory")
    assert cluster.get("clusterpolicy", "raw")


def test_a_kustomize_directory_is_judged_by_its_objects(project):
    made = project('k8s.kustomize.v2.Directory("folder", directory="objects")')
    (folder := made.folder / "objects").mkdir()
    spec = json.loads((made.folder / "spec.json").read_text())
    spec["driver"] |= {"usePrecompiled": True, "version": "580.65.06"}
    policy = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "a"}, "spec": spec}
    (folder / "policy.yaml").write_text(yaml.safe_dump(policy))
    (folder / "kustomization.yaml").write_text("resources: [policy.yaml]")
    result = made.preview(BASELINE)
    assert violations(result, "mandatory") == [("folder:a", "precompiled-needs-branch")], result
    # The SDK declares `Directory.resources` as text, and raises on the list that it gets, with or without a pack.
    assert ("Traceback" in result.text) == ("Traceback" in made.preview().text)
    assert "pulumi_gpu_operator" not in result.text
