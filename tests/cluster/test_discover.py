"""`gpuop discover`, and that the other commands take what it prints."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cluster.support import run
from pulumi_gpu_operator.cluster.discover import describe
from pulumi_gpu_operator.cluster.nodes import group_nodes
from pulumi_gpu_operator.fleet.pools import selector_of
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from standin import NFD

PRODUCT, COUNT, SHAPE = "nvidia.com/gpu.product", "nvidia.com/gpu.count", "node.kubernetes.io/instance-type"
GROUP = "eks.amazonaws.com/nodegroup"
CARD = {f"{NFD}pci-10de.present": "true"}
UBUNTU = {f"{NFD}system-os_release.ID": "ubuntu", f"{NFD}system-os_release.VERSION_ID": "24.04"}


def node(name, labels, **info):
    return {"metadata": {"name": name, "labels": labels}, "status": {"nodeInfo": info}}


def described(*nodes, version="v1.34.3"):
    return describe(group_nodes(nodes), version, {})[0]


def accepted(tree):
    result = run("check", "-", input=json.dumps({"kind": "GpuOperator", **tree}))
    assert result.exit_code == 0, result.output


def test_a_live_cluster(cluster):
    h100 = {PRODUCT: "NVIDIA-H100-80GB-HBM3", COUNT: "8", "nvidia.com/gfd.timestamp": "1"}
    cluster.add_gpu_node("a", labels=h100, taints=["sku=gpu:NoSchedule"])
    cluster.add_gpu_node(
        "b", labels=h100, kernel="5.15.0-200-generic", taints=["node.kubernetes.io/not-ready:NoSchedule"]
    )
    cluster.add_gpu_node("c", os="ubuntu24.04", kernel="6.8.0-60-generic", labels={PRODUCT: "NVIDIA-L4", COUNT: "1"})
    cluster.apply([{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "cpu"}}])
    result = run("discover")
    found = yaml.safe_load(result.stdout)
    facts = [{key: value for key, value in pool.items() if key != "nodeSelector"} for pool in found["pools"]]
    assert facts == [
        {"name": "h100-80gb", "gpu": "H100-80GB", "gpusPerNode": 8, "os": "ubuntu22.04", "nodes": 2}
        | {"taints": ["sku=gpu:NoSchedule"]},
        {"name": "l4", "gpu": "L4", "gpusPerNode": 1, "os": "ubuntu24.04", "kernel": "6.8.0-60-generic", "nodes": 1},
    ]
    assert found["cluster"]["containerRuntime"] == "containerd://1.7.27"
    assert found["cluster"]["installed"] == {"nfd": False, "prometheusOperator": False, "certManager": False}
    assert result.exit_code == 0 and "has not labelled cpu" in result.stderr
    assert run("check", "-", input=result.stdout).exit_code == 0
    assert json.loads(run("discover", "--format=json").stdout) == found


@pytest.mark.parametrize(
    ("version", "image", "labels", "platform"),
    [
        ("v1.34.3+k3s1", "Ubuntu 24.04.2 LTS", {}, "k3s"),
        ("v1.34.3+rke2r1", "Ubuntu 24.04.2 LTS", {}, "rke2"),
        ("v1.34.3", "Talos (v1.11.0)", {}, "talos"),
        ("v1.34.1-eks-113cf36", "Amazon Linux 2023.9", {}, "eks-al2023"),
        ("v1.34.1-eks-113cf36", "Bottlerocket OS 1.50.0", {}, "eks-bottlerocket"),
        ("v1.34.1-gke.1829001", "Container-Optimized OS from Google", {}, "gke-cos"),
        ("v1.34.1", "Ubuntu 22.04.5 LTS", {"kubernetes.azure.com/agentpool": "gpu"}, "aks"),
        ("v1.34.1", "Ubuntu 22.04.5 LTS", {}, None),
    ],
)
def test_platforms_before_anything_is_installed(version, image, labels, platform):
    found = described(node("a", {SHAPE: "g6.xlarge", **labels}, osImage=image), version=version)
    assert found.get("platform") == platform
    assert (found["pools"][0]["gpu"], found["pools"][0]["gpusPerNode"]) == ("L4", 1)
    accepted(found)


def test_sharing_is_read_from_the_labels():
    mig = {
        PRODUCT: "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb",
        COUNT: "56",
        "nvidia.com/mig.config": "all-1g.5gb",
        GROUP: "Mig",
    }
    sliced = {PRODUCT: "Tesla-T4-SHARED", COUNT: "1", "nvidia.com/gpu.replicas": "4", GROUP: "sliced"}
    sliced["nvidia.com/gpu.sharing-strategy"] = "time-slicing"
    found = described(node("a", CARD | UBUNTU | mig), node("b", CARD | UBUNTU | sliced))
    assert [(pool["name"], pool["gpusPerNode"], pool["sharing"], pool["nodeSelector"]) for pool in found["pools"]] == [
        ("mig", 8, {"mig": {"profiles": {"1g.5gb": 7}}}, {GROUP: "Mig"}),
        ("sliced", 1, {"timeSlicing": {"replicas": 4}}, {GROUP: "sliced"}),
    ]
    accepted(found)


LABELS = st.fixed_dictionaries(
    {},
    optional={
        PRODUCT: st.sampled_from(["NVIDIA-L4", "NVIDIA-A100-SXM4-80GB", "GeForce-RTX-4090"]),
        COUNT: st.sampled_from(["0", "1", "8", "999", "many"]),
        GROUP: st.sampled_from(["a", "A", "a_2", "a-2", "x" * 63]),
        "gpuop/pool": st.sampled_from(["train", "Train"]),
    },
)


@given(st.lists(LABELS, min_size=1, max_size=6))
def test_every_node_is_in_one_pool_and_the_result_is_accepted(label_sets):
    nodes = [node(f"n{index}", CARD | UBUNTU | labels) for index, labels in enumerate(label_sets)]
    found = described(*nodes)
    GpuOperatorArgs.from_tree(found)
    accepted(found)
    pools = found["pools"]
    assert sum(pool["nodes"] for pool in pools) == len(nodes)
    for metadata in (item["metadata"] for item in nodes if len(pools) > 1):
        listed = [pool for pool in pools if metadata["name"] in pool.get("nodeNames", [])]
        selecting = [p for p in pools if "nodeNames" not in p and selector_of(p).items() <= metadata["labels"].items()]
        assert len(listed + selecting) == 1
