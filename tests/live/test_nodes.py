"""The causes that a node's own labels, taints and resources show."""

import pytest

from pulumi_gpu_operator.cluster.judge import judge
from pulumi_gpu_operator.cluster.nodes import group_nodes
from pulumi_gpu_operator.cluster.snapshot import Controller, Snapshot
from pulumi_gpu_operator.stack.resolve import resolve
from standin import DEPLOY, NFD, UPGRADE

CPU = {f"{NFD}system-os_release.ID": "ubuntu", f"{NFD}system-os_release.VERSION_ID": "24.04"}
GPU = {**CPU, f"{NFD}pci-10de.present": "true"}
MIG = {**GPU, f"{DEPLOY}mig-manager": "true", "nvidia.com/mig.config": "all-1g.10gb"}
GPU_SHAPE = {"node.kubernetes.io/instance-type": "g6.xlarge"}
WORKER = {"kind": "DaemonSet", "metadata": {"name": "nfd-worker"}, "spec": {"template": {"spec": {}}}}
SIZED = [{"name": "a", "nodes": 2}, {"name": "b"}]


def node(labels, taint="", ready="True", cordoned=False, **resources):
    spec = {"taints": [{"key": taint, "effect": "NoSchedule"}] * bool(taint), "unschedulable": cordoned}
    status = {key: {"nvidia.com/gpu": count} for key, count in resources.items()}
    return {"labels": labels}, spec, {"conditions": [{"type": "Ready", "status": ready}], **status}


def found(nodes, pools=()):
    nodes = [{"metadata": {"name": f"n{i}", **m}, "spec": s, "status": t} for i, (m, s, t) in enumerate(nodes)]
    config = resolve({"policyKind": "none", "pools": list(pools)})
    report = judge(config, Snapshot(daemon_sets=[Controller(WORKER)], nodes=group_nodes(nodes)))
    return [f"{f.severity} {f.rule}" for f in report.findings if f.rule != "operator-down"]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([node(CPU), node({})], ["error nfd-labels-missing"]),
        ([node(GPU), node({})], ["warning nfd-labels-missing"]),
        ([node(GPU), node(GPU_SHAPE)], ["error nfd-labels-missing"]),
        ([node(CPU | GPU_SHAPE)], ["error nfd-labels-missing"]),
        ([node(CPU), node({"kubernetes.io/os": "windows"})], []),
        ([node(CPU), node({}, "sku")], ["warning taint-not-tolerated"]),
        ([node(CPU), node(GPU_SHAPE, "sku")], ["error taint-not-tolerated"]),
        ([node({}, "sku")], ["error taint-not-tolerated"]),
        ([node(GPU), node(GPU, "ToBeDeletedByClusterAutoscaler")], ["warning node-not-ready"]),
        ([node(CPU), node(GPU, ready="False")], ["error node-not-ready"]),
        ([node(GPU, cordoned=True)], ["warning node-cordoned"]),
        ([node(GPU | {UPGRADE: "drain-required"}, cordoned=True)], ["error driver-upgrading"]),
        ([node(GPU | {UPGRADE: "upgrade-required", "nvidia.com/gpu-driver-upgrade.skip": "true"})], []),
        ([node(GPU | {f"{DEPLOY}device-plugin": "paused-for-mig-change"})], ["error operands-paused"]),
        ([node(MIG | {"nvidia.com/mig.config.state": "pending"})], ["error layout-changing"]),
        ([node(MIG | {"nvidia.com/mig.config.state": "failed"})], ["error layout-failed"]),
        ([node(MIG | {"nvidia.com/mig.config.state": "success"})], []),
        ([node(GPU, capacity="8", allocatable="7")], ["warning gpus-missing"]),
        ([node(GPU, capacity="1k", allocatable="1k")], []),
    ],
)
def test_nodes(nodes, expected):
    assert found(nodes) == expected


@pytest.mark.parametrize(
    ("labels", "pools", "expected"),
    [
        (GPU | {"gpuop/pool": "a"}, SIZED, ["warning pool-short"]),
        (GPU | {"gpuop/pool": "b"}, SIZED, ["error pool-short"]),
        (GPU, SIZED, ["warning pool-short"]),
        (CPU, [{"name": "a", "nodes": 2, "cloud": {"autoscaling": {"minNodes": 0, "maxNodes": 4}}}], []),
    ],
)
def test_pool_sizes(labels, pools, expected):
    assert found([node(labels)], pools) == expected
