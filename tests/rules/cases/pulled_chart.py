from dataclasses import replace

from pulumi_gpu_operator.core.tree import remove
from pulumi_gpu_operator.gpu.releases import shipped_release
from pulumi_gpu_operator.gpu.render.crds import operator_crds

SPEC = ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec", "properties")


def patch_release_without(crd_index, *field):
    shipped = shipped_release("v26.3.3")
    crds = operator_crds(shipped)
    assert remove(crds[crd_index], (*SPEC, *field))
    return {"release": replace(shipped, version="v26.3.1", crds=tuple(crds))}


def own_driver(**settings):
    return {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": [{"name": "a", **settings}]}


CASES = [
    (
        "field-not-in-chart",
        {"dcgmExporter": {"enablePodLabels": True}},
        {"dcgmExporter": {"hostPID": True}},
        patch_release_without(0, "dcgmExporter", "properties", "enablePodLabels"),
    ),
    ("field-not-in-chart", own_driver(hostNetwork=True), own_driver(), patch_release_without(1, "hostNetwork")),
    (
        "chart-of-unknown-series",
        {"chart": "gpu-operator-v99.3.0.tgz"},
        {},
        {"release": replace(shipped_release(), version="v99.3.0")},
    ),
]
