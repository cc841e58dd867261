"""The verdict on a NIC driver, where the policy's own state says `ready` throughout."""

import pytest

import pulumi_gpu_operator as gpu
from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.network.causes import check_network
from pulumi_gpu_operator.cluster.network.installed import Installed
from pulumi_gpu_operator.cluster.network.snapshot import NetworkSnapshot, NicNode
from pulumi_gpu_operator.cluster.pods import Pod
from pulumi_gpu_operator.cluster.report import Cause
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, OS_VERSION
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

REGISTRY, DOCA, RELEASE = "nvcr.io/nvidia/mellanox", "doca3.4.1-26.04-1.1.0.0-1", "network-operator-v26.4.1"
LABELS = {
    **{NIC_PRESENT: "true", OS_ID: "ubuntu", OS_VERSION: "22.04", KERNEL: "5.15.0-105-generic"},
    **{"kubernetes.io/arch": "amd64", "gpuop/pool": "train", "gpuop/fabric": "true"},
}
UPGRADE_STATE = "nvidia.com/ofed-driver-upgrade-state"


def daemon_set(name, containers, pods=None):
    manifest = {
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": "nvidia-network-operator", "generation": 1},
        "spec": {"template": {"spec": {"containers": containers}}},
        "status": {"observedGeneration": 1, "numberAvailable": 1},
    }
    return LiveWorkload(manifest, pods, latest_revision="new")


def causes(
    tag=f"{DOCA}-ubuntu22.04-amd64", pods=None, labels=None, taints=(), offered=True, operator_pods=1, automatic=True
):
    pool = {"name": "train", "nodeNames": ["n1"], "fabric": {"type": "infiniband"}}
    network = {"ofedDriver": {"upgradePolicy": {"autoUpgrade": True}}} if automatic else {}
    config = resolve(gpu.GpuOperatorArgs.from_tree({"pools": [pool], "networkOperator": network}))
    objects = {item["metadata"]["name"]: item for item in render.objects(config)}
    counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), operator_pods)
    operator = merge(objects["network-operator"], {"metadata": {"generation": 1}})
    operator["status"] = {"observedGeneration": 1, **counts}
    driver = [
        {"image": f"{REGISTRY}/network-operator-init-container:{RELEASE}"},
        {"image": f"{REGISTRY}/doca-driver:{tag}", "env": [{"name": "UNLOAD_STORAGE_MODULES", "value": "true"}]},
    ]
    workloads = [
        LiveWorkload(operator),
        daemon_set("mofed-ubuntu22.04-6486ccb87-ds", driver, pods),
        daemon_set("rdma-shared-dp-ds", [{"image": f"{REGISTRY}/k8s-rdma-shared-dev-plugin:{RELEASE}"}]),
    ]
    installed = Installed(operator, [objects["nic-cluster-policy"] | {"status": {"state": "ready"}}], {})
    node = NicNode("n1", merge(LABELS, labels or {}), list(taints), {"rdma/ib": 63} if offered else {})
    snapshot = NetworkSnapshot(installed, {each.name: each for each in workloads}, [node], set(), {})
    return [each for each in check_network(config, snapshot) if isinstance(each, Cause)]


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({}, []),
        ({"tag": f"{DOCA}-5.15.0-105-generic-ubuntu22.04-amd64"}, []),
        ({"tag": "doca3.2.0-25.10-1.2.8.0-2-ubuntu22.04-amd64"}, ["wrong-image"]),
        ({"pods": [Pod("n1", "old", True, None)]}, ["rollout-incomplete"]),
        ({"pods": [Pod("n1", "new", False, None)]}, ["rollout-incomplete"]),
        ({"labels": {UPGRADE_STATE: "upgrade-failed"}}, ["nic-upgrade-failed"]),
        ({"labels": {UPGRADE_STATE: "drain-required"}}, ["nic-upgrade-running"]),
        ({"labels": {NIC_PRESENT: None}}, ["nic-not-found"]),
        ({"labels": {KERNEL: None}}, ["nic-driver-missing"]),
        ({"taints": ["undeclared:NoSchedule"]}, ["nic-driver-missing"]),
        ({"offered": False}, ["nic-resource-missing"]),
        ({"operator_pods": 0}, ["operator-down"]),
    ],
)
def test_what_keeps_a_fabric_from_being_ready(situation, expected):
    assert [each.id for each in causes(**situation) if each.blocks] == expected


def test_by_default_an_old_driver_pod_is_named_and_not_waited_for():
    [cause] = causes(pods=[Pod("n1", "old", True, None)], automatic=False)
    assert (cause.id, cause.blocks, cause.nodes) == ("pods-outdated", False, ["n1"])
