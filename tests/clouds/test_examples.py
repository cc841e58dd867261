"""The cloud examples, under mocks."""

import json
import runpy

from clouds.test_pools import MOCKS
from harness import mocks
from harness.reference import ROOT

ADDON = "oci:ContainerEngine/addon:Addon"


def example(name, config=(), **canned):
    def program():
        runpy.run_path(str(ROOT / "examples" / name / "__main__.py"))

    run = mocks.run(program, config={f"project:{key}": value for key, value in dict(config).items()}, **canned)
    assert run.warnings == run.errors == []
    return run


def test_oke_has_sriov_on_the_rdma_pool_only():
    keys = ("clusterId", "compartmentId", "subnetId", "availabilityDomain", "rdmaImageId")
    image = {"imageId": "oracles", "sourceName": "Oracle-Linux-8.10-Gen2-GPU-2025.08.31-0-OKE-1.34.1-1191"}
    invokes = {
        "oci:ContainerEngine/getNodePoolOption:getNodePoolOption": {"sources": [image]},
        "oci:ContainerEngine/getClusterKubeConfig:getClusterKubeConfig": {"content": "kubeconfig"},
    }
    run = example("oke-addons-rdma", {key: key for key in keys} | {"kubernetesVersion": "v1.34.1"}, invokes=invokes)

    def arguments(name):
        return {pair["key"]: pair["value"] for pair in run.one(ADDON, f"gpu-{name}").inputs["configurations"]}

    pools = {pool.inputs["name"]: pool.inputs for pool in run.of_type("NodePool")}
    labels = {name: {each["key"]: each["value"] for each in pool["initialNodeLabels"]} for name, pool in pools.items()}
    network = arguments("NvidiaNetworkOperator")
    selector = json.loads(network["sriov-network-operator.operator.sriovOperatorConfig.configDaemonNodeSelectors"])
    assert [name for name in pools if selector.items() & labels[name].items()] == ["train"]
    assert pools["train"]["nodeConfigDetails"]["computeClusterId"] == "fabric-id"
    assert '"workload"' in network["nicClusterPolicy.tolerations"]
    assert len(run.of_type(ADDON)) == 4

    sharing = run.one("ConfigMap").inputs
    assert arguments("NvidiaGpuOperator")["devicePlugin.config.name"] == sharing["metadata"]["name"]
    assert "replicas: 4" in sharing["data"][labels["serve"]["nvidia.com/device-plugin.config"]]


def test_eks_leaves_driver_and_toolkit_to_the_image():
    config = {"kubeconfig": "k", "clusterName": "c", "nodeRoleArn": "r", "subnetIds": '["s"]'}
    run = example("eks", config, outputs={"aws:ec2/launchTemplate:LaunchTemplate": {"latestVersion": 1}})
    policy = run.one("ClusterPolicy")
    spec = policy.inputs["spec"]
    assert [spec[key]["enabled"] for key in ("driver", "toolkit", "devicePlugin")] == [False, False, True]
    assert "spot" in [toleration["key"] for toleration in spec["daemonsets"]["tolerations"]]
    assert policy.provider == run.one("pulumi:providers:kubernetes").urn
    layout = run.one("NodeGroup", "gpu-serve").inputs["labels"]["nvidia.com/mig.config"]
    (layouts,) = [each.inputs["data"] for each in run.of_type("ConfigMap") if "mig" in each.name]
    assert f"{layout}:" in layouts["config.yaml"]


def test_each_cluster_gets_its_own_operator_after_staging():
    run = example("multi-cluster")
    policies = {each.provider.rpartition("::")[2]: each.inputs["spec"] for each in run.of_type("ClusterPolicy")}
    assert {name: (spec["validator"]["version"], spec["driver"]["enabled"]) for name, spec in policies.items()} == {
        "staging": ("v26.7.0", True),
        "training": ("v26.3.3", True),
        "serving": ("v26.3.3", False),
    }
    assert {spec["dcgmExporter"]["serviceMonitor"]["interval"] for spec in policies.values()} == {"30s", "15s"}
    assert run.one("pulumi:index:Stash", "staging-status").urn in run.one("GpuOperator", "serving").dependencies


def test_the_training_pool_is_placed_in_its_network():
    config = {"kubeconfig": "k", "clusterName": "c", "nodeRole": "nodes", "ami": "al2023@v20260810"}
    run = example("eks-training", config, **MOCKS)
    spec = run.one("EC2NodeClass").inputs["spec"]
    assert spec["placementGroupSelector"] == {"name": "close-together"}
    assert spec["securityGroupSelectorTerms"] == [{"tags": {"karpenter.sh/discovery": "c"}}, {"id": "train-id"}]
    assert len(spec["networkInterfaces"]) == 33
    assert run.one("NodePool").provider == run.one("pulumi:providers:kubernetes").urn
    assert run.one("DaemonSet", "gpu-efa-device-plugin-train")
