"""The validator."""

from typing import ClassVar

from pulumi_gpu_operator.core.kubernetes.pods import EnvVar
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu import behaviours

from .operand import Operand, Workload
from .template import Site, Template, daemon_set


class Validation(Model):
    """One step of validation."""

    env: list[EnvVar] | None = None
    """The environment variables of its container."""


class Validator(Operand, Workload):
    """Checks each layer on a node before the next starts. Its image also runs in the pods of other operands."""

    key: ClassVar[str] = "validator"

    driver: Validation | None = None
    """Checks that the driver is loaded."""
    toolkit: Validation | None = None
    """Checks that containers get GPUs."""
    cuda: Validation | None = None
    """Runs a small CUDA program."""
    plugin: Validation | None = None
    """Checks that GPUs are advertised."""
    vfio_pci: Validation | None = None
    """Checks that GPUs are bound to vfio-pci."""
    vgpu_manager: Validation | None = None
    """Checks that the vGPU manager is loaded."""
    vgpu_devices: Validation | None = None
    """Checks that vGPU devices exist."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return bool(values["policyKind"] == "ClusterPolicy")

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        sandboxed = bool(site.values["sandboxWorkloads"].get("enabled"))
        return [_for_containers(site), _for_sandboxes(site)] if sandboxed else [_for_containers(site)]


def _for_containers(site: Site) -> Template:
    pod = daemon_set(site, "nvidia-operator-validator", "operator-validator")
    pod.main(pod.name, "validator")
    pod.validates("driver", "toolkit", "cuda")
    pod.env("validator.cuda")
    pod.gets_gpus()
    pod.sees_driver()
    if site.release.has(behaviours.VALIDATES_GDS) and pod.has("gds.enabled"):
        pod.validates("nvidia-fs")
    if site.release.has(behaviours.VALIDATES_GDRCOPY) and pod.has("gdrcopy.enabled"):
        pod.validates("gdrcopy")
    if pod.has("devicePlugin.enabled"):
        pod.validates("plugin")
        pod.env("validator.plugin")
        pod.reads("mig.strategy")
    pod.reads_without_fallback("validator.imagePullPolicy")
    return pod


def _for_sandboxes(site: Site) -> Template:
    pod = daemon_set(site, "nvidia-sandbox-validator", "sandbox-validator")
    pod.main(pod.name, "validator")
    pod.validates("vfio-pci", "vgpu-manager", "vgpu-devices")
    for step in ("vfioPCI", "vgpuManager", "vgpuDevices"):
        pod.env(f"validator.{step}")
    pod.reads("sandboxWorkloads.defaultWorkload", "hostPaths.rootFS")
    if pod.has("ccManager.enabled"):
        pod.validates("cc-manager")
    return pod
