import os
import subprocess

import pytest
import yaml

from e2e.programs import ROOT, refused, succeeded, uids
from harness.cluster import Cluster
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve
from standin import StandIn

TWO_CLUSTERS = """
    import os, pathlib, pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

    def label(args):
        if args.type_ == "kubernetes:nvidia.com/v1:ClusterPolicy":
            args.props["metadata"]["labels"]["team"] = "ml"
            args.props["spec"]["toolkit"]["repository"] = "registry.example.com"
            toleration = {"key": "a", "effect": "NoExecute", "tolerationSeconds": 5}
            args.props["spec"]["daemonsets"]["tolerations"].append(toleration)
            return pulumi.ResourceTransformResult(args.props, args.opts)

    def mirrored(args):
        if args.type_.endswith(":NVIDIADriver"):
            args.props["spec"]["repository"] = "drivers.example.com"
            return pulumi.ResourceTransformResult(args.props, args.opts)

    shared = {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": []}
    text = pulumi.Output.secret(pathlib.Path(os.environ["OTHER"]).read_text())
    other = k8s.Provider("other", kubeconfig=text, context="test")
    site = pulumi.ComponentResource("test:index:Site", "site", None, pulumi.ResourceOptions(providers=[other]))
    older = {"version": "v26.3.3", "wait": {"timeoutSeconds": 120}}
    far = gpu.GpuOperator("gpu", older | shared, pulumi.ResourceOptions(parent=site, transforms=[label]))
    gpu.NvidiaDriver("far", {"name": "far"}, pulumi.ResourceOptions(transforms=[mirrored]), operator=far)

    nfd = gpu.NodeFeatureDiscovery("nfd")
    shared |= {"nfd": {"enabled": False}, "wait": {"enabled": False}}
    operator = gpu.GpuOperator("gpu", shared, pulumi.ResourceOptions(depends_on=[nfd]))
    gpu.NvidiaDriver("new", gpu.NvidiaDriverArgs(name="new", node_selector={"pool": "new"}), operator=operator)
"""

SWAPPED_PROVIDER = """
    import os, pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

    other = k8s.Provider("other", kubeconfig=os.environ["OTHER"])

    def swap(args):
        if args.type_.startswith("kubernetes:"):
            args.opts.provider = other
            return pulumi.ResourceTransformationResult(args.props, args.opts)

    gpu.GpuOperator("gpu", None, pulumi.ResourceOptions(transformations=[swap]))
"""

RENDERED_SITES = """
    import pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

    for kind in "Edge", "Core":
        files = k8s.Provider(kind, kubeconfig="", render_yaml_to_directory=kind)
        site = pulumi.ComponentResource(f"test:index:{kind}", "site", None, pulumi.ResourceOptions(providers=[files]))
        args = {"nfd": {"enabled": False}, "onDestroy": {"deleteCrds": True}}
        gpu.GpuOperator("gpu", args, pulumi.ResourceOptions(parent=site))
"""


def test_each_component_keeps_to_its_own_providers_cluster(cluster, stack):
    with Cluster(controller_manager=False) as other:
        env = {"OTHER": str(other.kubeconfig)}
        swapped = stack(SWAPPED_PROVIDER, env=env).up()
        assert not swapped.ok
        assert "may be another cluster. Nothing was written to it" in swapped.text
        assert cluster.get("crds") == other.get("crds") == []

    with Cluster() as other:
        both = stack(TWO_CLUSTERS, env={"OTHER": str(other.kubeconfig)})
        other.add_gpu_node("gpu-0")
        with StandIn(other):
            succeeded(both.up())
        assert both.up().steps == []
        assert other.get("clusterpolicy", "cluster-policy")["metadata"]["labels"]["team"] == "ml"
        assert "registry.example.com/container-toolkit" in str(other.get("daemonsets"))
        assert other.get("crd", "gpuclusters.nvidia.com") is None
        assert [driver["spec"]["repository"] for driver in other.get("nvidiadrivers")] == ["drivers.example.com"]
    assert cluster.get("crd", "gpuclusters.nvidia.com")
    assert [driver["metadata"]["name"] for driver in cluster.get("nvidiadrivers")] == ["new"]
    assert [item["metadata"]["namespace"] for item in cluster.get("daemonsets")] == ["node-feature-discovery"]


def test_explicit_providers_render_to_their_own_folders(stack):
    sites = stack(RENDERED_SITES)
    succeeded(sites.up())
    for pattern in "*/0-crd/*clusterpolicies*", "*/1-manifest/*clusterpolicy*":
        assert {file.parts[-3] for file in sites.folder.glob(pattern)} == {"Edge", "Core"}


def test_nfd_gets_its_crds_back_on_a_cluster_that_lost_everything(cluster, stack):
    nfd = stack("import pulumi_gpu_operator as gpu; gpu.NodeFeatureDiscovery('nfd')")
    succeeded(nfd.up())
    with Cluster(controller_manager=False) as rebuilt:
        nfd.env["KUBECONFIG"] = str(rebuilt.kubeconfig)
        succeeded(nfd.up("--refresh"))
        assert uids(rebuilt, "crds").keys() == uids(cluster, "crds").keys()


def test_a_provider_from_another_language_is_followed_to_its_cluster(cluster, stack):
    program = f"""
        resources:
          site: {{type: pulumi:providers:kubernetes, properties: {{kubeconfig: {cluster.kubeconfig}}}}}
          gpu:
            type: gpuop:index:GpuOperator
            properties: {{wait: {{enabled: false}}}}
            options: {{providers: ["${{site}}"]}}
    """
    result = stack(program, runtime="yaml", kubeconfig=None).up()
    assert result.ok, result
    assert cluster.get("clusterpolicy", "cluster-policy")


def test_an_engine_that_is_too_old_is_told_the_version_that_is_needed(stack):
    program = """
        import pulumi_gpu_operator as gpu
        from pulumi_gpu_operator.resources import hooks

        hooks.OLDEST_ENGINE = "99.0.0"
        gpu.GpuOperator("gpu")
    """
    refused(stack(program).preview(), "need Pulumi 99.0.0 or later")


@pytest.mark.engine
def test_the_demo_writes_every_object_and_leaves_the_ambient_cluster_alone(cluster, tmp_path):
    def requests():
        lines = cluster.kubectl("get", "--raw=/metrics").splitlines()
        return [line for line in lines if line.startswith("apiserver_request_total") and "openapi" in line]

    before = requests()
    demo = subprocess.run([ROOT / "scripts/demo", tmp_path / "demo"], capture_output=True, text=True, env=os.environ)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert requests() == before
    assert cluster.get("crds") == []
    assert cluster.get("namespace", "gpu-operator") is None

    stack_file = yaml.safe_load((tmp_path / "demo/project/Pulumi.demo.yaml").read_text())
    config = resolve(stack_file["config"]["gpu-operator:gpuOperator"])
    for folder, expected in ("0-crd", render.crds(config)), ("1-manifest", render.objects(config)):
        written = [yaml.safe_load(file.read_text()) for file in (tmp_path / "demo/manifests" / folder).iterdir()]
        assert essence(written) == essence(expected)
    assert f"Rendered {len(render.crds(config))} CRDs and {len(render.objects(config))} other objects" in demo.stdout


def essence(objects):
    # The provider drops zero values from the specs of built-in kinds.
    specs = ("CustomResourceDefinition", "ClusterPolicy")
    return {(item["kind"], item["metadata"]["name"]): item["kind"] in specs and item["spec"] for item in objects}
