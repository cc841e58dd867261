"""Field by field: once pools have a driver each, no setting of the shared sections is lost on the way."""

import pytest

import pulumi_gpu_operator as gpu
from pulumi_gpu_operator.core.model.fields import shape_at, walk
from pulumi_gpu_operator.core.tree import dotted, get, merge, scalars_in
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.releases import shipped_release, shipped_versions
from pulumi_gpu_operator.stack import render, rules
from pulumi_gpu_operator.stack.resolve import resolve

BASE = {
    "gds": {"enabled": True},
    "gdrcopy": {"enabled": True},
    "vgpuManager": {"enabled": True, "repository": "registry.example.com", "version": "580.65.05"},
    "pools": [
        {"name": "a", "os": "ubuntu22.04"},
        {"name": "b", "os": "ubuntu24.04"},
        {"name": "hosts", "os": "ubuntu24.04", "workload": "vm-vgpu"},
    ],
}
RESPELT = {
    "repoConfig.configMapName": "repoConfig.name",
    "licensingConfig.configMapName": "licensingConfig.name",
    "virtualTopology.config": "virtualTopologyConfig.name",
    "driverManager.": "manager.",
}
SWITCHES = {"driver.enabled", "driver.useNvidiaDriverCRD", "vgpuManager.enabled"}


def settings(release):
    """The path of each setting that the release has, with a list or map counted as one."""
    for section in ("driver", "gds", "gdrcopy", "vgpuManager"):
        absent = []
        for path, field in walk(SECTIONS[section], (section,)):
            if not release.since(field.since or "0") or (field.until and not release.until(field.until.release or "0")):
                absent.append(path)
            inside = 0 in path or "*" in path or any(path[: len(gone)] == gone for gone in absent)
            if not inside and not field.shape.model and dotted(path) not in SWITCHES:
                yield path, field


def sample(shape, current):
    if shape.enum:
        return next(choice for choice in shape.enum if choice != current)
    if shape.kind == "list":
        return [{"name": "PROBE", "value": "7777"} if shape.inner[0].model else "7777"]
    scalars = {"boolean": not current, "integer": 7777, "int-or-string": 7777, "map": {"probe": "7777"}}
    return scalars.get(shape.kind, "7777")


def nested(path, value):
    return {path[0]: nested(path[1:], value)} if path else value


@pytest.mark.parametrize("version", shipped_versions())
def test_every_setting_reaches_the_nvidia_drivers(version):
    release, lost = shipped_release(version), []
    # Whether to use NLS means something only beside a licence.
    licensed = {"driver": {"licensingConfig": {"configMapName": "licence"}}}
    every = list(settings(release))
    for path, field in every:
        base = merge(BASE, {"version": version}, licensed if path[-1] == "nlsEnabled" else {})
        value = sample(shape_at(gpu.GpuOperatorArgs, path), get(merge(release.defaults, base), path))
        config = resolve(gpu.GpuOperatorArgs.from_tree(merge(base, nested(path, value))))
        objects = {(item["kind"], item["metadata"]["name"]): item for item in render.objects(config)}
        spelt = dotted(path if path[0] in ("gds", "gdrcopy") else path[1:])
        for theirs, ours in RESPELT.items():
            spelt = spelt.replace(theirs, ours)
        for name in ["hosts"] if path[0] == "vgpuManager" else ["a", "b"]:
            spec = objects["NVIDIADriver", name]["spec"]
            if field.local:
                named = {leaf for _, leaf in scalars_in(spec)}
                reached = any(
                    key[1] in named and value in (o.get("data"), o.get("stringData")) for key, o in objects.items()
                )
            elif "upgradePolicy" in path and not release.since("26.7"):
                # Until then the ClusterPolicy's governs every driver.
                reached = get(objects["ClusterPolicy", "cluster-policy"]["spec"], path) == value
            else:
                reached = get(spec, spelt, False if value is False else None) == value
            if not reached and not any(f.at == path and f.severity == "error" for f in rules.check(config)):
                lost.append(dotted(path))
    assert len(every) > 70 and lost == []
