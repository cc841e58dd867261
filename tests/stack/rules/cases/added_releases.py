from dataclasses import replace

from pulumi_gpu_operator.core.kubernetes.crd_changes import crd_changes
from pulumi_gpu_operator.core.tree import copied, remove
from pulumi_gpu_operator.gpu.releases import shipped_release
from pulumi_gpu_operator.gpu.render.crds import operator_crds

SPEC = ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec", "properties")
# An add-on has its own release, whichever one the options give.
OF_A_SHIPPED_RELEASE = {"okeAddons": {}}


def patch_release_without(crd_index, *field):
    shipped = shipped_release("v26.3.3")
    crds = copied(operator_crds(shipped))
    assert remove(crds[crd_index], (*SPEC, *field))
    return {"release": replace(shipped, version="v26.3.9", crd_changes=crd_changes(operator_crds(shipped), crds))}


def own_driver(**settings):
    return {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": [{"name": "a", **settings}]}


CASES = [
    (
        "not-carried-over",
        {},
        OF_A_SHIPPED_RELEASE,
        {"release": replace(shipped_release(), not_carried_over=("The chart creates Service/webhook.",))},
    ),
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
        OF_A_SHIPPED_RELEASE,
        {"release": replace(shipped_release(), version="v99.3.0")},
    ),
]
