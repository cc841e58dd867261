"""A changed value for every setting of the custom resources, and configurations in which the settings matter."""

from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.model.scalars import Syntax
from pulumi_gpu_operator.core.tree import merge

_BY_NAME = {
    "env": [{"name": "SAMPLE", "value": "1"}],
    "resources": {"limits": {"memory": "3Gi"}},
    "tolerations": [{"key": "sample", "operator": "Exists"}],
    "podSecurityContext": {"runAsUser": 7},
    "runtimeClasses": [{"name": "sample", "artifacts": {"url": "example.com/sample:1"}}],
    "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []},
    "serviceMonitor": {"interval": "7s"},
    "upgradePolicy": {"maxParallelUpgrades": 7},
    "featureGates": {"Sample": True},
    "maxUnavailable": "7",
    "use_ocp_driver_toolkit": False,
}
_IMAGE = {"repository": "example.com/own", "image": "own", "version": "1.0"}
_ON = {"enabled": True}

DRIVER_EXTRAS = {
    "driver": {"rdma": _ON, "licensingConfig": {"configMapName": "licence"}},
    "gds": _ON,
    "gdrcopy": _ON,
}
EVERYTHING = merge(
    DRIVER_EXTRAS,
    {
        "dcgm": _ON,
        "dcgmExporter": {"hpcJobMapping": _ON},
        "nodeStatusExporter": _ON,
        "devicePlugin": {"config": {"name": "plugin"}},
        "sandboxWorkloads": _ON,
        "vgpuManager": {**_ON, **_IMAGE},
        "kataManager": {**_ON, **_IMAGE, "config": {"artifactsDir": "/kata"}},
        "ccManager": _ON,
    },
)


def settings(model, release, above=()):
    """The path and type of each setting that the release's custom resource holds."""
    for key, field in fields(model).items():
        if field.local or not release.since(field.since or "0"):
            continue
        if field.shape.model and key not in _BY_NAME:
            yield from settings(field.shape.model, release, (*above, key))
        else:
            yield (*above, key), field.shape


def another(path, shape, current):
    if path[-1] in _BY_NAME:
        return _BY_NAME[path[-1]]
    if shape.enum:
        return next(choice for choice in reversed(shape.enum) if choice != current)
    if shape.kind == "boolean":
        return not (path[-2:-1] == ("healthcheck",) if current is None else current)
    if shape.kind == "string":
        return "/sample" if "absolute" in shape.find_metadata(Syntax).expected else "sample"
    return {"integer": 7, "list": ["sample"], "map": {"sample": "1"}}[shape.kind]
