"""The images of the Network Operator and its operands."""

from collections.abc import Iterator, Sequence

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.network.render.containers import reference_of
from pulumi_gpu_operator.network.sections import ROOT

from .policies import patched_operator_containers
from .workloads import INIT_CONTAINER, driver_image, workloads

_SRIOV_ALWAYS = ("operator", "sriovConfigDaemon", "sriovCni", "ibSriovCni", "ovsCni", "rdmaCni", "sriovDevicePlugin")
_SRIOV_FOR_FEATURE = {
    "metricsExporter": ("metricsExporter", "metricsExporterKubeRbacProxy"),
    "dynamicResourceAllocation": ("sriovDraDriver",),
}


def controller_images(config: Config) -> Iterator[Image]:
    """The operator's, and all that the SR-IOV operator runs."""
    if not config["networkOperator.operator.enabled"]:
        return
    if not any("image" in container for container in patched_operator_containers(config)):
        yield Image(reference_of(config["networkOperator.operator"]), (*ROOT, "operator"))
    if sriov := config["networkOperator.sriov"]:
        keys = list(_SRIOV_ALWAYS)
        if sriov.get("admissionControllers"):
            keys += ["webhook", "resourcesInjector"]
        keys += [key for gate, own in _SRIOV_FOR_FEATURE.items() if get(sriov, ("featureGates", gate)) for key in own]
        for key in keys:
            if image := sriov["images"].get(key):
                yield Image(reference_of(image), (*ROOT, "sriov", "images", key))


def operand_images(config: Config, nodes: Sequence[Nodes] | None) -> Iterator[Image]:
    for workload in workloads(config, nodes):
        yield workload.image
        if workload.is_driver:
            yield from (driver_image(workload.policy, group) for group in workload.nodes)
            if workload.template[INIT_CONTAINER] is not None:
                yield Image(workload.template[INIT_CONTAINER], INIT_CONTAINER)
        elif plane := get(workload.policy.spec, f"{workload.operand.section}.xPlane"):
            yield Image(reference_of(plane), (*workload.image.path, "xPlane"))
