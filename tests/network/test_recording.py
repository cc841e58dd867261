"""The prediction beside what NVIDIA's controller did."""

import json
from functools import cache

import pytest
import yaml

import pulumi_gpu_operator as gpu
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint, untolerated
from pulumi_gpu_operator.core.tree import copied, get, merge, put, remove
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.network.predict.nodes import is_placed_on
from pulumi_gpu_operator.network.predict.workloads import INIT_CONTAINER, WAIT_LABEL, workloads
from pulumi_gpu_operator.network.sections import OBJECT_LISTS
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.resolve import resolve

pytestmark = needs_reference
FILE = REFERENCE / "recordings" / "network-operator.json"
LIST_OF_KIND = {kind: key for key, (_, kind) in OBJECT_LISTS.items()}
POOL = {"name": "a", "os": "ubuntu22.04", "kernel": "5.15.0-105-generic"}
# Its image depends on which tags the registry has.
DEPENDS_ON_REGISTRY = {"driver-precompiled-found-for-one-kernel", "global-repository"}


@cache
def recording():
    return json.loads(FILE.read_text()) if FILE.exists() else {"scenarios": [], "changes": []}


def settings_of(given):
    network = {}
    for item in given["objects"]:
        if item["kind"] == "NicClusterPolicy":
            network |= copied(item["spec"])
        elif key := LIST_OF_KIND.get(item["kind"]):
            put(network, key, [*get(network, key, []), {"name": item["metadata"]["name"], **item["spec"]}])
    for path, value in given.get("chartValues", {}).items():
        put(network, path, value)
    return network


def configured(network, **more):
    return resolve(gpu.GpuOperatorArgs.from_tree({"networkOperator": network, **more}))


def runs_on(workload, node):
    selector = {key: value for key, value in workload.node_selector.items() if key != WAIT_LABEL}
    has_nic = "feature.node.kubernetes.io/pci-15b3.present" in node["labels"]
    taints = [
        t if isinstance(t, str) else str(NodeTaint(t["key"], t.get("value", ""), t["effect"]))
        for t in node.get("taints", [])
    ]
    return (
        selector.items() <= node["labels"].items()
        and (has_nic or WAIT_LABEL not in workload.node_selector)
        and is_placed_on(workload.policy, node["labels"])
        and not untolerated(taints, [GPU_TOLERATION, *workload.policy.spec.get("tolerations", [])])
    )


@pytest.mark.parametrize("scenario", recording()["scenarios"], ids=lambda scenario: scenario["name"])
def test_workloads_images_and_nodes(scenario):
    nodes, recorded = scenario["input"]["nodes"], scenario.get("workloads", {})
    config = configured(settings_of(scenario["input"]))
    predicted = {}
    for workload in workloads(config, [Nodes.from_labels(node["labels"]) for node in nodes.values()]):
        placed = sorted(name for name, node in nodes.items() if runs_on(workload, node))
        # The controller makes no driver for nodes whose taints it does not tolerate.
        if placed or not workload.is_driver or workload.name in recorded:
            predicted[workload.name] = (workload, placed)
    assert predicted.keys() == recorded.keys()
    for name, (workload, placed) in predicted.items():
        live = recorded[name]
        assert (workload.operand.kind, workload.node_selector) == (live["kind"], live.get("nodeSelector", {}))
        if live["kind"] == "DaemonSet":
            assert placed == live.get("nodes", [])
        if not (workload.is_driver and scenario["name"] in DEPENDS_ON_REGISTRY):
            assert {workload.image.reference} == set(live["containers"].values())
        if workload.is_driver:
            assert workload.template[INIT_CONTAINER] == get(live, "initContainers.network-operator-init-container")


def test_the_baseline_is_rendered_as_it_was_applied():
    given = recording()["baseline"]["input"]
    objects = render.objects(configured(settings_of(given)))
    assert [item["spec"] for item in objects if item["kind"] == "NicClusterPolicy"] == [given["objects"][0]["spec"]]


@pytest.mark.parametrize("change", recording()["changes"], ids=lambda change: change["path"])
def test_a_change_restarts_and_drains_what_it_did(change):
    before = settings_of(recording()["baseline"]["input"])
    after, path = merge(before), change["path"].removeprefix("chart:")
    if change["to"] is None:
        remove(after, path)
    else:
        put(after, path, change["to"])
    effect = impact(configured(before, pools=[POOL]), configured(after, pools=[POOL]))

    restarted = change["restarted"]
    if path == "nvIpam.enableWebhook":
        # The lab had no cert-manager, so the controller stopped before it reached the Deployment.
        restarted = ["nv-ipam-controller"]
    assert (effect.created, effect.deleted, list(effect.restarted)) == (change["created"], change["deleted"], restarted)
    assert effect.evicts_gpu_workloads == bool(change["evicted"])
    assert ("nic-driver-drains" in [each.rule for each in effect.hazards]) == change["cordoned"]


@pytest.mark.parametrize("case", recording().get("cases", []), ids=lambda case: case["name"])
def test_real_policies_are_rendered_as_written_and_give_the_recorded_workloads(case):
    text = (REFERENCE / "cases" / "network" / "manifests" / f"{case['name']}.yaml").read_text()
    objects = [item for item in yaml.safe_load_all(text) if item]
    config = configured(settings_of({"objects": objects}))
    rendered = {(item["kind"], item["metadata"]["name"]): item.get("spec") for item in render.objects(config)}
    assert [rendered[item["kind"], item["metadata"]["name"]] for item in objects] == [item["spec"] for item in objects]
    nodes = [Nodes.from_labels(node["labels"]) for node in case["input"]["nodes"].values()]
    assert {workload.name for workload in workloads(config, nodes)} == set(case["workloads"])
