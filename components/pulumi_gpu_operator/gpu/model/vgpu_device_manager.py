"""The vGPU device manager."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import PlainText
from pulumi_gpu_operator.gpu import behaviours

from .operand import Content, ParsedFiles, SandboxOperand
from .template import Site, Template


class VgpuDevicesConfig(ParsedFiles):
    """Sets of vGPU types, in `config.yaml`. A node picks one with the label nvidia.com/vgpu.config."""

    default: Annotated[PlainText | None, Crd(default="default")] = None
    """The set for nodes without that label."""


class VgpuDeviceManager(SandboxOperand):
    """Creates vGPU devices on nodes whose workload is vm-vgpu."""

    key: ClassVar[str] = "vgpuDeviceManager"
    contents: ClassVar[tuple[Content, ...]] = (Content("vgpu-devices", "config.name", "config.data", hashed=True),)

    config: VgpuDevicesConfig | None = None

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = Template(site, "nvidia-vgpu-device-manager", "vgpu-device-manager")
        pod.common(placed=site.release.has(behaviours.VGPU_DEVICE_MANAGER_PLACED))
        pod.validates("vgpu-manager")
        pod.main("nvidia-vgpu-device-manager", cls.key, "validator")
        pod.reads("vgpuDeviceManager.config.name", fallback="default-vgpu-devices-config")
        pod.reads("vgpuDeviceManager.config.default", fallback="default")
        if site.release.has(behaviours.VGPU_DEVICE_MANAGER_SEES_DRIVER):
            pod.sees_driver()
        return [pod]
