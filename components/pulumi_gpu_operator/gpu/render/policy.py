"""The custom resources: ClusterPolicy or GPUCluster, and NVIDIADriver."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.model.fields import fields, fields_set_in
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick, remove
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver

from .labels import operator_labels


def root_resource(config: Config) -> Tree:
    labels = operator_labels(config)
    if config["policyKind"] == "GPUCluster":
        spec = _spec(config, GpuClusterSpec)
        remove(spec, "hostPaths.rootFS")
        return manifest("nvidia.com/v1alpha1", "GPUCluster", "gpu-cluster", labels, spec=spec)
    spec = _spec(config, ClusterPolicySpec)
    if config.release.has(behaviours.CHART_OMITS_IDLE_GDS) and not config["gds.enabled"] and not config.gave("gds"):
        del spec["gds"]
    if (
        config.release.has(behaviours.CHART_STRIPS_POLICY_DRIVER)
        and config["driver.useNvidiaDriverCRD"]
        and config["defaults"] == "chart"
    ):
        # The NVIDIADrivers carry the rest.
        spec["driver"] = pick(spec["driver"], ("enabled", "useNvidiaDriverCRD", "upgradePolicy", "hostNetwork"))
    if config.release.new_settings and config["defaults"] == "chart":
        spec = merge(config.release.new_settings, spec)
    return manifest("nvidia.com/v1", "ClusterPolicy", config["clusterPolicyName"], labels, spec=spec)


def nvidia_driver(driver: ResolvedDriver) -> Tree:
    return manifest(
        "nvidia.com/v1alpha1", "NVIDIADriver", driver["name"], {}, spec=NvidiaDriverArgs.section_of(dict(driver))
    )


def _spec(config: Config, model: type[ClusterPolicySpec | GpuClusterSpec]) -> Tree:
    spec = {key: SECTIONS[key].section_of(config.values[key]) for key in fields(model) if key in config.values}
    if config["operator.enabled"] is False and config["defaults"] == "controller":
        _leave_images_to_the_operator(config, model, spec)
    return spec


def _leave_images_to_the_operator(config: Config, model: type[ClusterPolicySpec | GpuClusterSpec], spec: Tree) -> None:
    """An operator from OLM knows its own images, and writing ours would pin them and restart every operand."""
    for path, field, section in list(fields_set_in(model, spec)):
        if not field.shape.model:
            continue
        default_image = pick(get(config.release.defaults, path, {}), IMAGE_PARTS)
        is_default = default_image and pick(section, IMAGE_PARTS) == default_image
        if is_default and not pick(get(config.given, path, {}), IMAGE_PARTS):
            for part in IMAGE_PARTS:
                remove(spec, (*path, part))
