"""What edits to pools do on the real engine and API server."""

import re

import yaml

from pulumi_gpu_operator.core.tree import merge

PROGRAM = """
import pulumi
import pulumi_gpu_operator as gpu

gpu.GpuOperator("gpu", pulumi.Config().require_object("settings"))
"""
SLICED = {
    "name": "sliced",
    "gpu": "L4",
    "os": "ubuntu22.04",
    "nodeNames": ["n0"],
    "sharing": {"timeSlicing": {"replicas": 4}},
}
SPLIT = {
    "name": "split",
    "gpu": "A30",
    "os": "ubuntu24.04",
    "nodeNames": ["n1"],
    "sharing": {"mig": {"profiles": {"1g.6gb": 4}}},
}
ADDED = {"name": "added", "gpu": "L4", "os": "ubuntu24.04", "nodeNames": ["n2"]}


def test_edits_touch_only_what_they_should(cluster, stack):
    for name in ("n0", "n1", "n2"):
        # As the operator leaves a node on which MIG is off.
        cluster.add_gpu_node(name, labels={"nvidia.com/mig.config": "all-disabled"})
    project = stack(PROGRAM)

    def attempt(*pools, **more):
        named = {"migManager": {"config": {"name": "layouts"}}}
        project.configure({"settings": {"pools": list(pools), "wait": {"enabled": False}, **named, **more}})
        return project.up()

    def up(*pools, **more):
        result = attempt(*pools, **more)
        assert result.ok, result.text
        return [(step.op, step.type.rpartition(":")[2]) for step in result.steps if step.type.startswith("kubernetes:")]

    def policy():
        return cluster.get("clusterpolicy", "cluster-policy")["spec"]

    def drivers():
        return {item["metadata"]["name"]: item["metadata"]["resourceVersion"] for item in cluster.get("nvidiadriver")}

    def config_map(name):
        return cluster.get("configmap", name, "gpu-operator")

    def labels(node):
        return cluster.get("node", node)["metadata"]["labels"]

    up(SLICED, SPLIT)
    assert labels("n1")["nvidia.com/mig.config"] == "split" and labels("n0")["gpuop/pool"] == "sliced"
    first, first_drivers, layouts = policy(), drivers(), config_map("layouts")

    # A hashed ConfigMap is there before the policy names it, and its forerunner goes only afterwards.
    sliced = merge(SLICED, {"sharing": {"timeSlicing": {"replicas": 8}}})
    assert [step for step in up(sliced, SPLIT) if step[0] != "replace"] == [
        ("create-replacement", "ConfigMap"),
        ("update", "ClusterPolicy"),
        ("delete-replaced", "ConfigMap"),
    ]
    name = policy()["devicePlugin"]["config"]["name"]
    assert policy() == merge(first, {"devicePlugin": {"config": {"name": name}}})
    assert "replicas: 8" in config_map(name)["data"]["sliced"]

    # One that the user named changes in place. A new layout stops workloads, so the guard asks first.
    split = SPLIT | {"sharing": {"mig": {"profiles": {"2g.12gb": 2}}}}
    refused = attempt(sliced, split)
    assert not refused.ok and "mig-layout-changes" in refused.text
    assert up(sliced, split, guard={"allow": re.findall(r"add `(\S+)` to", refused.text)}) == [
        ("update", "ConfigMapPatch")
    ]
    assert config_map("layouts")["metadata"]["uid"] == layouts["metadata"]["uid"]
    assert yaml.safe_load(config_map("layouts")["data"]["config.yaml"])["mig-configs"]["split"][0]["mig-devices"] == {
        "2g.12gb": 2
    }

    assert sorted(up(sliced, split, ADDED)) == [("create", "NVIDIADriver"), ("create", "NodePatch")]
    assert first_drivers.items() < drivers().items()

    # A node that leaves its pool loses our labels and nothing else. Its driver goes with them, so the guard asks.
    emptied = ADDED | {"nodeNames": []}
    refused = attempt(sliced, split, emptied)
    assert "driver-removed" in refused.text and labels("n2")["gpuop/pool"] == "added"
    allowed = {"allow": re.findall(r"add `(\S+)` to", refused.text)}
    assert up(sliced, split, emptied, guard=allowed) == [("delete", "NodePatch")]
    assert "gpuop/pool" not in labels("n2") and labels("n2")["kubernetes.io/hostname"] == "n2"

    mistyped = attempt(sliced, split, ADDED | {"nodeNames": ["typo"]})
    assert "no-such-node" in mistyped.text and cluster.get("node", "typo") is None
