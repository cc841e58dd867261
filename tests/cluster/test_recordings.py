"""The verdict on what the real controller left behind in each recorded scenario."""

import json

import pytest

from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.cluster.judge import judge
from pulumi_gpu_operator.cluster.live_objects import LiveObject, LiveWorkload
from pulumi_gpu_operator.cluster.nodes import group_nodes
from pulumi_gpu_operator.cluster.snapshot import API_VERSIONS, Snapshot
from pulumi_gpu_operator.core.tree import pick, without_empty
from pulumi_gpu_operator.formats.read import read_objects

pytestmark = needs_reference

# The controller calls the ClusterPolicy ready in all of these, and some node has no working driver.
FALSE_READY = {
    "nvidiadriver-none-defined": "no-driver",
    "nvidiadriver-selector-matches-nothing": "no-driver",
    "nvidiadriver-overlapping-selectors": "operand-refused",
    "nvidiadriver-secrets-everywhere": "operand-refused",
    "nvidiadriver-sidecar-secrets-only": "operand-refused",
    "precompiled-two-oses": "wrong-image",
    "nvidiadriver-but-crd-mode-off": "reconcile-failed",
}


def scenarios():
    for path in sorted(REFERENCE.glob("recordings/operands-*.json")):
        recording = json.loads(path.read_text())
        for scenario in recording["scenarios"]:
            version = recording["operatorVersion"]
            yield pytest.param(version, scenario, id=f"{version}-{scenario['name']}")


def resource(kind, name, spec, status):
    metadata = {"name": name, "generation": 1}
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata, "spec": spec, "status": status or {}}


def daemon_set(recorded):
    kind, name = recorded["owner"].split("/")
    counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    pod = without_empty(pick(recorded, ("nodeSelector", "tolerations", "initContainers", "containers")))
    return LiveWorkload(
        {
            "kind": "DaemonSet",
            "metadata": {"name": recorded["name"], "generation": 1, "ownerReferences": [{"kind": kind, "name": name}]},
            "spec": {"template": {"spec": pod}},
            "status": {"observedGeneration": 1, **dict.fromkeys(counts, len(recorded["podsOnNodes"]))},
        }
    )


def verdict(version, scenario):
    given = scenario["input"]
    resources = [resource("ClusterPolicy", "cluster-policy", given["clusterPolicySpec"], scenario["status"])]
    for name, spec in (given.get("nvidiaDrivers") or {}).items():
        resources.append(resource("NVIDIADriver", name, spec, scenario["nvidiaDriverStatus"][name]))
    status = {
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"containerRuntimeVersion": given["containerRuntime"]},
    }
    nodes = [
        {"metadata": {"name": name, "labels": labels | scenario["nodeLabelsAdded"].get(name, {})}, "status": status}
        for name, labels in given["nodes"].items()
    ]
    options = {"version": version, "operator": {"enabled": False}}
    config = read_objects([pick(r, ("apiVersion", "kind", "metadata", "spec")) for r in resources], options).resolve(
        False
    )
    daemon_sets = list(map(daemon_set, scenario["daemonSets"]))
    snapshot = Snapshot(list(map(LiveObject, resources)), {}, daemon_sets, [], group_nodes(nodes, ["pool"]))
    return judge(config, snapshot, check_drift=False)


@pytest.mark.parametrize(("version", "scenario"), list(scenarios()))
def test_ready_just_where_the_controller_finished_its_work(version, scenario):
    report = verdict(version, scenario)
    # Later releases refuse to make the broken reference.
    unversioned = (version, scenario["name"]) == ("v26.3.3", "repository-without-version")
    if cause := "wrong-image" if unversioned else FALSE_READY.get(scenario["name"]):
        assert (report.state, report.ready) == ("ready", False)
        assert cause in [finding.rule for finding in report.findings]
    else:
        assert report.ready == (report.state == "ready" and not scenario["error"]), report.findings
