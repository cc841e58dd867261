"""Predictions against what the unmodified operator did on a real API server."""

import json

import pytest

from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.core.tree import copied, put, remove, scalars_in
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.gpu.predict.operands import workloads
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

pytestmark = needs_reference
PARTS = ("repository", "image", "version")


def recordings(pattern):
    return [json.loads(file.read_text()) for file in sorted((REFERENCE / "recordings").glob(pattern))]


def configured(version, spec, drivers=None, **more):
    """A bare ClusterPolicy under an operator from the chart, which has no images to fall back on."""
    tree = {**spec, "version": version, "defaults": "controller", **more}
    if drivers:
        tree["nvidiaDrivers"] = [{"name": name, "inherit": False, **own} for name, own in drivers.items()]
    images = [(path[:-1]) for path in image_paths(resolve({"version": version}).values)]
    tree["unset"] = [".".join((*path, part)) for path in images for part in PARTS]
    return resolve(GpuOperatorArgs.from_tree(tree), origin="manifest", derive=False)


def image_paths(values):
    return [
        path
        for path, _ in scalars_in(values)
        if path[-1] == "repository" and path[0] not in ("operator", "nfd", "nvidiaDrivers")
    ]


SCENARIOS = [
    pytest.param(file, scenario, id=f"{file['operatorVersion']}-{scenario['name']}")
    for file in recordings("operands-*.json")
    for scenario in file["scenarios"]
    if not scenario["error"] and "note" not in scenario
]


@pytest.mark.parametrize(("file", "scenario"), SCENARIOS)
def test_daemon_sets_and_images_are_as_recorded(file, scenario):
    given = scenario["input"]
    env = {**file["operatorEnvFromChart"], **given["extraOperatorEnv"]}
    spec = copied(given["clusterPolicySpec"])
    put(spec, "operator.env", [{"name": name, "value": value} for name, value in env.items()])
    config = configured(file["operatorVersion"], spec, given.get("nvidiaDrivers"))
    nodes = [
        Nodes.from_labels(labels, name, runtime=given["containerRuntime"])
        for name, labels in given["nodes"].items()
        if any("10de" in key for key in labels)
    ]

    predicted = workloads(config, nodes)

    assert len(predicted) == len(scenario["daemonSets"])
    for recorded in scenario["daemonSets"]:
        (workload,) = (w for w in predicted if w.matches(recorded["name"]) and w.owner == recorded["owner"])
        containers = {each["name"]: each["image"] for each in recorded["initContainers"] + recorded["containers"]}
        assert {name: image.reference for name, image in workload.images.items()} == containers
        assert all(workload.accepts(name, image) for name, image in containers.items())
        assert workload.node_selector == recorded["nodeSelector"]
        assert sorted(group.name for group in workload.nodes) == recorded["podsOnNodes"]


CHANGES = [
    pytest.param(file, change, id=f"{file['baselineName']}-{change['path']}-{index}")
    for file in recordings("restarts-*.json")
    for index, change in enumerate(file["changes"])
]


def both_sides(file, change, version=None):
    keys = ("ID", "VERSION_ID")
    pools = [
        {
            "name": name,
            "os": "".join(labels[f"feature.node.kubernetes.io/system-os_release.{key}"] for key in keys),
            "kernel": labels["feature.node.kubernetes.io/kernel-version.full"],
            "labels": {key: value for key, value in labels.items() if key.startswith("nvidia.com/")},
        }
        for name, labels in file["nodes"].items()
    ]
    spec = copied(file["baselineSpec"])
    if change["to"] is None:
        remove(spec, change["path"])
    else:
        put(spec, change["path"], change["to"])
    version = version or file["operatorVersion"]
    return [configured(version, side, pools=pools) for side in (file["baselineSpec"], spec)]


@pytest.mark.parametrize(("file", "change"), CHANGES)
def test_restarts_are_as_recorded(file, change):
    old, new = both_sides(file, change)

    effect = impact(old, new)

    if "operatorPanic" in change or ("error" in change and "serviceMonitor" not in change["path"]):
        errors = [{finding.rule for finding in check(side) if finding.severity == "error"} for side in (old, new)]
        assert errors[1] - errors[0]
    assert (effect.created, effect.deleted, list(effect.restarted)) == tuple(
        sorted(change[key]) for key in ("created", "deleted", "restarted")
    )
    assert all(path.startswith(change["path"]) for paths in effect.restarted.values() for path in paths)
    if "driverDigestChanged" in change:
        (driver,) = (each for each in effect.changes if each.workload.name == "nvidia-driver-daemonset")
        assert any(cause.installs for cause in driver.causes) == change["driverDigestChanged"]
