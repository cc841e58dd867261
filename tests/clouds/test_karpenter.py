"""Karpenter's objects, and what a change to them does to nodes."""

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from e2e.programs import FROM_CONFIG, end_job, object_steps, refused, settings, start_job, succeeded
from e2e.test_removal import WAY_THROUGH, token_in
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.cli import plan
from pulumi_gpu_operator.core.tree import copied, merge, put, scalars_in
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.images import images
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

KARPENTER = {"clusterName": "prod", "role": "nodes", "ami": "al2023@v20260810"}
EFA = {"fabric": {"type": "efa"}}
NETWORK = {"placementGroup": "near", "efaSecurityGroupId": "sg-1"}
MIG = {"sharing": {"mig": {"profiles": {"3g.40gb": 1, "1g.10gb": 2}}}}
SUBNET = "/subscriptions/1/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/s"


def pool(own=(), cloud=(), **more):
    cloud = {"karpenter": KARPENTER | dict(own), "autoscaling": {"maxNodes": 4}, **dict(cloud)}
    return {"name": "train", "shape": "p5.48xlarge", "cloud": cloud, **more}


def on_eks(*pools, **more):
    return {"platform": "eks", "pools": list(pools), **more}


def on_aks(own=(), **more):
    cloud = {"karpenter": dict(own), "tags": {"team": "ml"}}
    sized = {"name": "serve", "shape": "Standard_NC24ads_A100_v4", "nodes": 2, "os": "ubuntu24.04", "cloud": cloud}
    return {"platform": "aks", "pools": [sized | more]}


def configured(tree):
    return resolve(GpuOperatorArgs.from_tree(tree))


def specs(tree):
    return {item["kind"]: item.get("spec") for item in render.objects(configured(tree))}


def test_the_defaults_leave_a_running_job_alone():
    found = specs(on_eks(pool(taints=["team=ml:NoSchedule"], labels={"team": "ml"})))
    assert found["NodePool"] == {
        "template": {
            "metadata": {"labels": {"gpuop/pool": "train", "team": "ml"}},
            "spec": {
                "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "train"},
                "requirements": [
                    {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["p5.48xlarge"]},
                    {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
                ],
                "taints": [{"key": "team", "value": "ml", "effect": "NoSchedule"}],
                "expireAfter": "Never",
            },
        },
        "limits": {"nodes": "4", "nvidia.com/gpu": "32"},
        "disruption": {
            "consolidationPolicy": "WhenEmpty",
            "consolidateAfter": "10m",
            "budgets": [{"nodes": "1", "reasons": ["Drifted"]}],
        },
    }
    assert found["EC2NodeClass"]["amiSelectorTerms"] == [{"alias": "al2023@v20260810"}]
    assert "NodeOverlay" not in found


@pytest.mark.parametrize(
    ("sharing", "capacity"),
    [
        (MIG, {"nvidia.com/gpu": "0", "nvidia.com/mig-1g.10gb": "16", "nvidia.com/mig-3g.40gb": "8"}),
        ({"sharing": {"timeSlicing": {"replicas": 4}}}, {"nvidia.com/gpu": "32"}),
    ],
)
def test_a_shared_pool_scales_from_zero_by_what_it_will_advertise(sharing, capacity):
    found = specs(on_eks(pool(**sharing)))
    assert found["NodeOverlay"]["capacity"] == capacity
    assert found["NodePool"]["limits"] == {"nodes": "4"}


def test_aks_leaves_the_driver_to_the_operator_and_holds_drift():
    found = specs(on_aks())
    assert (found["AKSNodeClass"]["gpu"], found["AKSNodeClass"]["imageFamily"]) == ({"mode": "None"}, "Ubuntu2404")
    assert found["NodePool"]["disruption"]["budgets"] == [{"nodes": "0", "reasons": ["Drifted"]}]
    assert verdict(on_aks(), on_aks(labels={"a": "b"})) == ["nodes-not-updated"]


def test_the_efa_plugin_follows_the_pool_and_the_mirror(tmp_path):
    mirror = {"registry": "mirror.example.com", "pullSecrets": ["login"]}
    tree = on_eks(pool(NETWORK, taints=["team=ml:NoSchedule"], **EFA), mirror=mirror, nfd={"enabled": False})
    pod = specs(tree)["DaemonSet"]["template"]["spec"]
    image = "mirror.example.com/eks/aws-efa-k8s-device-plugin:v0.5.20"
    assert (pod["containers"][0]["image"], pod["imagePullSecrets"]) == (image, [{"name": "login"}])
    assert pod["nodeSelector"] == {"gpuop/pool": "train"}
    assert [each["key"] for each in pod["tolerations"]] == ["nvidia.com/gpu", "team"]
    assert image in [each.reference for each in images(configured(tree))]
    assert "DaemonSet" not in specs(tree | {"efaDevicePlugin": {"enabled": False}})
    (tmp_path / "gpu.yaml").write_text(yaml.safe_dump({"kind": "GpuOperator", **tree}))
    assert "vpc.amazonaws.com/efa=32" in CliRunner().invoke(plan.command, [str(tmp_path / "gpu.yaml")]).output


def verdict(old, new):
    """Only what is said of the machines."""
    rules = [risk.finding.rule for risk in impact(configured(old), configured(new)).risks]
    return [rule for rule in rules if rule.startswith(("nodes-", "impact-"))]


def patched(kind, spec):
    return on_eks(pool(), overrides={kind: {"spec": spec}})


def requiring(*shapes):
    requirement = {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": list(shapes)}
    return patched("NodePool", {"template": {"spec": {"requirements": [requirement]}}})


PLAIN, REPLACED = on_eks(pool()), ["nodes-replaced"]
HELD = {"holdDrift": True}
TWO_SUBNETS = on_eks(pool({"subnetIds": ["subnet-a", "subnet-b"]}))
DRIFT = {
    "label": (PLAIN, on_eks(pool(labels={"team": "ml"})), REPLACED),
    "annotation": (PLAIN, patched("NodePool", {"template": {"metadata": {"annotations": {"a": "b"}}}}), REPLACED),
    "taint": (PLAIN, on_eks(pool(taints=["a:NoSchedule"])), REPLACED),
    "expiry": (PLAIN, patched("NodePool", {"template": {"spec": {"expireAfter": "100h"}}}), REPLACED),
    "sharing": (PLAIN, on_eks(pool(sharing={"timeSlicing": {"replicas": 2}})), REPLACED),
    "shape": (PLAIN, on_eks(pool(shape="p5en.48xlarge")), REPLACED),
    "spot": (PLAIN, on_eks(pool(cloud={"spot": True})), REPLACED),
    "wider requirement": (PLAIN, requiring("p5.48xlarge", "p5e.48xlarge"), []),
    "narrower requirement": (requiring("p5.48xlarge", "p5e.48xlarge"), requiring("p5.48xlarge"), REPLACED),
    "limits": (PLAIN, on_eks(pool(cloud={"autoscaling": {"maxNodes": 1}})), []),
    "weight": (PLAIN, patched("NodePool", {"weight": 5}), []),
    "disruption": (PLAIN, on_eks(pool({"consolidateAfter": "1h"})), []),
    "consolidation": (
        PLAIN,
        patched("NodePool", {"disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized"}}),
        ["nodes-consolidated"],
    ),
    "order": (*(on_eks(pool(taints=[f"{key}:NoSchedule" for key in keys])) for keys in ("ab", "ba")), []),
    "image": (PLAIN, on_eks(pool({"ami": "al2023@v20260901"})), REPLACED),
    "more subnets": (on_eks(pool({"subnetIds": ["subnet-a"]})), TWO_SUBNETS, []),
    "fewer subnets": (TWO_SUBNETS, on_eks(pool({"subnetIds": ["subnet-a"]})), REPLACED),
    "security groups": (PLAIN, on_eks(pool({"efaSecurityGroupId": "sg-1"})), REPLACED),
    "reservation": (*(on_eks(pool(cloud={"reservation": each})) for each in ("cr-1", "cr-2")), REPLACED),
    "prefixes": (PLAIN, patched("EC2NodeClass", {"ipPrefixCount": 2}), []),
    "user data": (PLAIN, on_eks(pool({"userData": "echo"})), REPLACED),
    "tags": (PLAIN, on_eks(pool(cloud={"tags": {"a": "b"}})), REPLACED),
    "kubelet": (PLAIN, patched("EC2NodeClass", {"kubelet": {"maxPods": 50}}), REPLACED),
    "disk": (PLAIN, on_eks(pool(cloud={"diskSize": 300})), REPLACED),
    "role": (PLAIN, on_eks(pool({"role": "other"})), REPLACED),
    "interfaces": (PLAIN, on_eks(pool(**EFA)), REPLACED),
    "placement": (PLAIN, on_eks(pool({"placementGroup": "near"})), REPLACED),
    "rename": (PLAIN, on_eks(pool(name="other")), ["nodes-removed"]),
    "another pool": (PLAIN, on_eks(pool(), pool(name="other")), []),
    "held": (on_eks(pool(HELD)), on_eks(pool(HELD, labels={"a": "b"})), ["nodes-not-updated"]),
    "held too late": (PLAIN, on_eks(pool(HELD | {"role": "other"})), REPLACED),
    "released": (on_eks(pool(HELD)), PLAIN, REPLACED),
}


@pytest.mark.parametrize(("old", "new", "expected"), DRIFT.values(), ids=DRIFT)
def test_what_replaces_nodes(old, new, expected):
    assert verdict(old, new) == expected


def written_by_hand(shape="g6.xlarge", **node):
    requirements = [{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": [shape]}]
    spec = {"template": {"spec": {"requirements": requirements, **node}}}
    item = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "mine"}, "spec": spec}
    return {"platform": "eks", "extraObjects": [item]}


def test_a_node_pool_in_extra_objects_is_a_fact_and_is_guarded():
    def errors(tree):
        return [each.rule for each in check(configured(tree)) if each.severity == "error"]

    taints = [{"key": "team", "effect": "NoSchedule"}]
    assert errors(written_by_hand()) == errors(written_by_hand("m5.large", taints=taints)) == []
    for key in ("taints", "startupTaints"):
        assert errors(written_by_hand(**{key: taints})) == ["nfd-misses-taint", "operands-miss-taint"]
    assert verdict(written_by_hand(), written_by_hand(taints=taints)) == REPLACED
    assert verdict(written_by_hand(), written_by_hand(expireAfter="720h")) == []
    assert verdict(written_by_hand(), {"platform": "eks"}) == ["nodes-removed"]


@given(st.data())
def test_no_part_of_a_node_pool_crashes_the_rules_or_the_prediction(data):
    tree = written_by_hand(taints=[{"key": "a", "effect": "NoSchedule"}], nodeClassRef={"kind": "A", "name": "b"})
    tree["extraObjects"][0]["spec"]["disruption"] = {"budgets": [{"nodes": "0", "reasons": ["Drifted"]}]}
    paths = {path[:length] for path, _ in scalars_in(tree) if "spec" in path for length in range(3, len(path) + 1)}
    edited = copied(tree)
    put(
        edited,
        data.draw(st.sampled_from(sorted(paths, key=str))),
        data.draw(st.sampled_from([None, 1, "a", [], {}, [1]])),
    )
    check(configured(edited))
    assert set(verdict(tree, edited) + verdict(edited, tree)) <= {
        "nodes-replaced",
        "nodes-not-updated",
        "impact-unknown",
    }


@needs_reference
def test_a_real_server_takes_the_objects_and_a_busy_pool_is_neither_replaced_nor_removed(cluster, stack):
    def configure(*pools, allow=()):
        site.configure(settings(**on_eks(*pools), nfd={"enabled": False}, guard={"allow": list(allow)}))

    files = (REFERENCE / "upstream" / "neighbours" / "karpenter").glob("*.yaml")
    cluster.apply([yaml.safe_load(file.read_text()) for file in files])
    reserved = {"reservation": "cr-1", "tags": {"team": "ml"}}
    train = pool(NETWORK | {"userData": "echo hunter2"}, reserved, taints=["team=ml:NoSchedule"], **EFA)
    split = pool(name="split", **MIG)
    by_id = {"ami": "ami-1", "subnetIds": ["subnet-a"], "securityGroupIds": ["sg-a"], **HELD}
    variants = [
        on_eks(train, split),
        on_eks(pool(by_id, {"spot": True}), platform="eks-ubuntu"),
        on_eks(pool({"ami": "bottlerocket@v1.50.0"}), platform="eks-bottlerocket"),
        on_aks({"subnetIds": [SUBNET]}, sharing={"timeSlicing": {"replicas": 2}}),
    ]
    for tree in variants:
        config = configured(merge(tree, {"namespace": "default"}))
        ours = [
            item
            for item in render.objects(config)
            if "karpenter" in item["apiVersion"] or "efa" in item["metadata"]["name"].split("-")
        ]
        strictly = ("apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename=-")
        assert cluster.kubectl(*strictly, input=yaml.safe_dump_all(ours)).count("serverside-applied") == len(ours) > 1

    site = stack(FROM_CONFIG)
    configure(train, split)
    succeeded(site.up())
    assert len(cluster.get("ec2nodeclass", "train")["spec"]["networkInterfaces"]) == 33
    assert cluster.get("nodeoverlay", "split")["spec"]["capacity"]["nvidia.com/mig-1g.10gb"] == "16"
    assert site.outputs()["gpu"]["pools"]["train"]["fabricResources"] == {"vpc.amazonaws.com/efa": 32}
    assert "hunter2" not in str(site.state())
    again = site.up("--refresh")
    assert again.ok and site.preview("--expect-no-changes").ok, again

    cluster.add_gpu_node("train-0", labels={"gpuop/pool": "train"})
    start_job(cluster, "training", "train-0")
    configure(train | {"labels": {"team": "ml"}}, split)
    refused(site.up(), "[nodes-replaced]", "training on train-0")
    configure(split)
    configure(split, allow=token_in(site.up()))
    gated = site.up()
    assert not gated.ok and WAY_THROUGH in gated.text and cluster.get("nodepool", "train"), gated
    end_job(cluster, "training")
    assert ("delete", "NodePool") in object_steps(site.up())
    assert [each["metadata"]["name"] for each in cluster.get("nodepools,ec2nodeclasses")] == ["split", "split"]
    succeeded(site.destroy())
    assert cluster.get("nodepools,ec2nodeclasses,nodeoverlays") == []
