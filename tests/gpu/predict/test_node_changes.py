"""What edits to pools do to nodes that are already there."""

import pytest

from clouds.test_pools import described
from gpu.predict.test_impact import CANARY, HALVES, OLDER, PER_POOL, A, B, configured, pool, pools
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.stack.impact import impact

SLICED = {"timeSlicing": {"replicas": 4}}
RENAMED = {"timeSlicing": {"replicas": 4, "renameByDefault": True}}
UBUNTU = {"own": {"imageId": "ami-1"}, "settings": {"platform": "eks-ubuntu"}}
TAINT = {"taints": ["team=ml:NoSchedule"]}
OUR_PLUGIN = {"settings": {"devicePlugin": {"enabled": True}}}


def verdict(old, new):
    found = impact(configured(old), configured(new))
    rules = (" ".join(sorted({each.rule for each in findings})) for findings in (found.hazards, found.warnings))
    return (*rules, found.evicts_gpu_workloads)


NOTHING, REPLACED, LATER = ("", "", False), ("nodes-replaced", "", True), ("", "nodes-not-updated", False)
REMOVED, SHRINKS = ("nodes-removed", "", True), ("", "pool-shrinks", True)


@pytest.mark.parametrize(
    ("where", "before", "edit", "expected"),
    [
        ("eks", {}, {"shape": "g6.2xlarge"}, REPLACED),
        ("eks", {}, {"shape": "G6.XLARGE", "cloud": {"diskSize": 200, "spot": False}}, NOTHING),
        ("eks", {}, {"cloud": {"diskSize": 300}}, REPLACED),
        ("eks", {}, {"cloud": {"tags": {"team": "ml"}}}, REPLACED),
        ("eks", {}, {**TAINT, "labels": {"team": "ml"}, "nodes": 9}, NOTHING),
        ("eks", {}, {"taints": ["team=ml:NoExecute"]}, ("taint-evicts", "", True)),
        ("eks", {}, {"nodes": 1}, SHRINKS),
        ("eks", {}, {"cloud": {"autoscaling": {"maxNodes": 4}}}, NOTHING),
        ("eks", {}, {"name": "other"}, REMOVED),
        ("eks", {"nodes": 0}, {"name": "other"}, NOTHING),
        ("eks", {"nodes": 0, "cloud": {"autoscaling": {"maxNodes": 4}}}, {"name": "other"}, REMOVED),
        ("eks", {"own": {"subnetIds": ["a", "b"]}}, {"own": {"subnetIds": ["b", "a"]}}, NOTHING),
        ("eks", UBUNTU, {"own": {"imageId": "ami-2"}}, REPLACED),
        ("eks", UBUNTU, TAINT, ("nodes-replaced", "driver-restarts", True)),
        ("gke", {}, {"cloud": {"spot": True}}, REPLACED),
        ("gke", {}, {"own": {"driverVersion": "DEFAULT"}, **TAINT}, NOTHING),
        ("gke", {}, OUR_PLUGIN, REPLACED),
        ("aks", {}, {"cloud": {"tags": {"team": "ml"}}, "own": {"name": "mygpus"}}, NOTHING),
        ("aks", {}, {"own": {"name": "other"}}, REPLACED),
        ("oke", {}, {"shape": "VM.GPU.A10.2"}, LATER),
        ("oke", {}, OUR_PLUGIN, LATER),
        ("oke", {}, {"taints": ["team=ml:NoExecute"]}, LATER),
        ("oke", {}, {"own": {"subnetId": "other"}}, REPLACED),
    ],
)
def test_an_edit_to_a_cloud_pool(where, before, edit, expected):
    assert verdict(described(where, **before), described(where, **merge(before, edit))) == expected


def test_a_replacement_names_its_cause_and_has_a_token_of_its_own():
    old = configured(described("gke"))
    first, second = (impact(old, configured(described("gke", **OUR_PLUGIN, cloud={"diskSize": n}))) for n in (60, 70))
    assert (
        "`cloud.diskSize`, `cloud.gke.driverVersion` replaces the nodes of pool `my-gpus`" in first.hazards[0].message
    )
    assert first.token != second.token


def named(name, *nodes, **more):
    return pool(name, nodeNames=list(nodes), **more)


LABELLED = {"gpuop/pool": "a", "nvidia.com/device-plugin.config": "a"}
LOSES_LAYOUT = ("mig-layout-changes", "capacity-shrinks", False)
STALE = ("plugin-config-removed", "", False)
EDITS = {
    "MIG pool dropped, and its labels with it": (pools(A, named("b", "m", sharing=HALVES)), pools(A), LOSES_LAYOUT),
    "node dropped from a MIG pool": (
        pools(A, named("b", "m", "n", sharing=HALVES)),
        pools(A, named("b", "m", sharing=HALVES)),
        LOSES_LAYOUT,
    ),
    "node dropped from a plain pool": (pools(A, named("b", "m", "n")), pools(A, named("b", "m")), NOTHING),
    "node dropped from a pool with a driver": (
        pools(A, {**CANARY, "nodeNames": ["m", "n"]}),
        pools(A, {**CANARY, "nodeNames": ["m"]}),
        ("driver-removed", "", True),
    ),
    "node added to a MIG pool": (
        pools(A, named("b", "m", sharing=HALVES)),
        pools(A, named("b", "m", "n", sharing=HALVES)),
        ("nodes-join-pool", "", False),
    ),
    "named pool renamed": (
        pools(A, named("b", "m", sharing=HALVES)),
        pools(A, named("c", "m", sharing=HALVES)),
        NOTHING,
    ),
    "pool with a driver dropped, whose `nodes: 0` may be out of date": (
        PER_POOL | pools(A, {**CANARY, "nodes": 0}),
        PER_POOL | pools(A),
        ("driver-removed", "", True),
    ),
    "second pool beside an unlabelled one": (
        pools(pool("a", sharing=RENAMED)),
        pools(pool("a", sharing=RENAMED), B),
        ("resource-name-changes", "", False),
    ),
    "second pool once the first is labelled": (
        pools(pool("a", sharing=RENAMED)),
        pools(pool("a", sharing=RENAMED, labels=LABELLED), B),
        NOTHING,
    ),
    "second pool beside an unlabelled one with a driver": (
        {**OLDER, **pools(CANARY)},
        {**OLDER, **pools(CANARY, A)},
        ("driver-evicts driver-removed", "", True),
    ),
    "hand-labelled pool renamed": (pools(A, pool("b", sharing=SLICED)), pools(A, pool("c", sharing=SLICED)), STALE),
    "only pool renamed": (pools(pool("b", sharing=SLICED)), pools(pool("c", sharing=SLICED)), NOTHING),
    "MPS pool restarted by another's sharing": (
        pools(named("a", "m", sharing={"mps": {"replicas": 2}}), B),
        pools(named("a", "m", sharing={"mps": {"replicas": 2}}), pool("b", sharing=SLICED)),
        ("mps-restarts", "", True),
    ),
}


@pytest.mark.parametrize("name", list(EDITS))
def test_an_edit_to_the_pools(name):
    old, new, expected = EDITS[name]
    assert verdict(old, new) == expected


def test_a_pinned_driver_does_not_make_a_new_series_harmless():
    pinned = {"driver": {"version": "580.126.20"}}
    (hazard,) = impact(configured(OLDER | pinned), configured(pinned)).hazards
    assert (hazard.rule, "`autoUpgrade` to false" in hazard.fix) == ("driver-evicts", True)
    manual = merge(pinned, {"driver": {"upgradePolicy": {"autoUpgrade": False}}})
    assert verdict(OLDER | pinned, manual) == ("", "driver-restart-pending", False)


def test_the_advice_for_keeping_nvidia_drivers_keeps_them():
    two_systems = pools(A, pool("b", os="rhel9.4", nodes=0))
    hazards = impact(configured(two_systems), configured(pools(A, B))).hazards
    assert "an empty `driver`" in hazards[0].fix
    assert verdict(two_systems, pools(pool("a", driver={}), B)) == NOTHING
