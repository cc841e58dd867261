"""The causes that a node's own labels, taints and resources show."""

import pytest

from pulumi_gpu_operator.cluster.causes.pools import capacity_causes
from pulumi_gpu_operator.cluster.judge import judge
from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.nodes import group_nodes
from pulumi_gpu_operator.cluster.snapshot import Snapshot
from pulumi_gpu_operator.core.tree import without_empty
from pulumi_gpu_operator.stack.resolve import resolve
from standin import DEPLOY, NFD, SKIP, UPGRADE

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
    report = judge(config, Snapshot(daemon_sets=[LiveWorkload(WORKER)], nodes=group_nodes(nodes)))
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
        ([node(GPU | {UPGRADE: "upgrade-required", SKIP: "true"})], []),
        ([node(GPU | {UPGRADE: "pod-deletion-required", SKIP: "true"})], ["error driver-upgrading"]),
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


def split(profiles, **pool):
    return {"name": "a", "gpu": "H100-80GB", "gpusPerNode": 1, "sharing": {"mig": {"profiles": profiles}}, **pool}


SPLIT = MIG | {"nvidia.com/mig.config": "a", "nvidia.com/mig.config.state": "success"}
UNSPLIT = SPLIT | {"nvidia.com/mig.config": "all-disabled"}
WHOLE = {"name": "a", "gpusPerNode": 1}
SLICED = WHOLE | {"sharing": {"timeSlicing": {"replicas": 2}}}
SLICED_NODE = GPU | {"nvidia.com/device-plugin.config": "a"}
PRODUCT, COUNT = "nvidia.com/gpu.product", "nvidia.com/gpu.count"
NOT_APPLIED, UNPLANNED = [("sharing-not-applied", True)], [("gpus-unplanned", False)]


@pytest.mark.parametrize(
    ("pool", "labels", "resources", "expected"),
    [
        (split({"2g.20gb": 3}), SPLIT, {"gpu": 7}, NOT_APPLIED),
        (split({"2g.20gb": 3}), SPLIT | {PRODUCT: "H100-MIG-1g.20gb"}, {"gpu": 3}, NOT_APPLIED),
        (split({"2g.20gb": 3}), SPLIT | {PRODUCT: "H100-MIG-2g.20gb"}, {"gpu": 3, "mig-1g.10gb": 0}, []),
        (split({"1g.10gb+me": 1}), SPLIT | {PRODUCT: "H100-MIG-1g.10gb.me"}, {"gpu": 1}, []),
        (
            split({"1g.10gb": 1, "2g.20gb": 1}),
            SPLIT,
            {"mig-1g.10gb": 1, "mig-2g.20gb": 1, "mig-3g.40gb": 1},
            NOT_APPLIED,
        ),
        (split({"2g.20gb": 3}, gpusPerNode=None), SPLIT, {"gpu": 24}, [("layout-unverified", False)]),
        (WHOLE, UNSPLIT | {PRODUCT: "H100-MIG-7g.80gb"}, {"gpu": 1}, NOT_APPLIED),
        (WHOLE, UNSPLIT | {PRODUCT: "H100", COUNT: "8"}, {"gpu": 8}, UNPLANNED),
        (WHOLE, MIG | {PRODUCT: "H100-MIG-1g.10gb"}, {"gpu": 7}, UNPLANNED),
        (SLICED, SLICED_NODE | {COUNT: "1"}, {"gpu": 4}, NOT_APPLIED),
        (SLICED, SLICED_NODE | {COUNT: "2"}, {"gpu": 4}, UNPLANNED),
    ],
)
def test_what_is_left_of_earlier_sharing_blocks_and_more_gpus_than_declared_do_not(pool, labels, resources, expected):
    status = {"allocatable": {f"nvidia.com/{name}": str(count) for name, count in resources.items()}}
    groups = group_nodes([{"metadata": {"name": "n", "labels": labels}, "status": status}])
    causes = capacity_causes(resolve({"pools": [without_empty(pool)]}), groups)
    assert [(cause.id, cause.blocks) for cause in causes] == expected
