"""The driver for Dynamic Resource Allocation, which a GPUCluster deploys in place of the device plugin."""

from typing import Annotated, ClassVar

from annotated_types import Ge, Le

from pulumi_gpu_operator.core.comparison import value_at
from pulumi_gpu_operator.core.kubernetes.pods import EnvVar, Resources
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import Int32, Text
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree

from .operand import Operand
from .template import Site, Template, gpu_cluster_template


class Healthcheck(Model):
    """The gRPC health service of a kubelet plugin."""

    enabled: Annotated[bool | None, Crd(default=True)] = None
    """Serve it, and probe it."""
    port: Annotated[Int32, Ge(1), Le(65535)] | None = None
    """Its port. The two plugins share a pod, so theirs must differ."""


class DraContainer(Model):
    """One container of the DRA driver."""

    env: list[EnvVar] | None = None
    """Its environment variables."""
    resources: Resources | None = None


class KubeletPlugin(DraContainer):
    """The part that runs on each node."""

    healthcheck: Healthcheck | None = None


class DraGpus(Model):
    """Allocation of GPUs and MIG instances."""

    kubelet_plugin: KubeletPlugin | None = None


class ComputeDomains(Model):
    """Multi-node NVLink domains."""

    enabled: Annotated[bool | None, Crd(default=True)] = None
    """Deploy their controller and plugin."""
    controller: DraContainer | None = None
    """The part that runs once in the cluster."""
    kubelet_plugin: KubeletPlugin | None = None


class DraDriver(Operand):
    """Offers GPUs through ResourceClaims. Used when `policyKind` is GPUCluster."""

    key: ClassVar[str] = "draDriver"

    image: Annotated[Text | None, Crd(pattern=r"^[a-zA-Z0-9\-]+$")] = None
    """The name of the image."""
    feature_gates: dict[str, bool] | None = None
    """Features of the DRA driver to switch on or off, by name."""
    gpus: DraGpus | None = None
    compute_domains: ComputeDomains | None = None

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return bool(values["policyKind"] == "GPUCluster")

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        validator = gpu_cluster_template(site, "nvidia-dra-validator", "dra-validator")
        plugin = gpu_cluster_template(site, "nvidia-dra-driver-kubelet-plugin", "dra-driver")
        for pod, container in (
            (validator, "gpu-validation"),
            (validator, validator.name),
            (plugin, "driver-validation"),
        ):
            pod.runs(container, "validator")
            del pod.inputs["validator.imagePullPolicy"]
            pod.reads("draDriver.imagePullPolicy")
            pod.pulls_with(cls.key)
        plugin.reads("hostPaths.driverInstallDir", "hostPaths.kubeletRootDir")
        _kubelet_plugin(plugin, "gpus", "draDriver.gpus.kubeletPlugin", 51516)
        if not _is_on(plugin, "draDriver.computeDomains.enabled"):
            return [plugin, validator]
        _kubelet_plugin(plugin, "compute-domains", "draDriver.computeDomains.kubeletPlugin", 51515)
        controller = gpu_cluster_template(site, "nvidia-dra-driver-controller", "")
        _container(controller, "compute-domain", "draDriver.computeDomains.controller")
        return [plugin, validator, controller]


def _container(pod: Template, name: str, section: str) -> None:
    pod.runs(name, "draDriver")
    pod.pulls_with("draDriver")
    pod.reads("draDriver.featureGates", "daemonsets.priorityClassName")
    pod.env(section)
    pod.resources(section)


def _kubelet_plugin(pod: Template, name: str, section: str, port: int) -> None:
    _container(pod, name, section)
    if _is_on(pod, f"{section}.healthcheck.enabled"):
        pod.reads(f"{section}.healthcheck.port", fallback=port)


def _is_on(pod: Template, path: str) -> bool:
    """Reads a switch that is on unless it is false."""
    value = value_at(pod.site.values, path)
    pod.records(path, True if value is None else value)
    return value is not False
