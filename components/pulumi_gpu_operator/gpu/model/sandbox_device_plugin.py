"""The device plugins for KubeVirt and for Kata."""

from typing import ClassVar

from .operand import SandboxOperand
from .template import Site, Template, daemon_set


class SandboxDevicePlugin(SandboxOperand):
    """Advertises passthrough GPUs and vGPUs to KubeVirt."""

    key: ClassVar[str] = "sandboxDevicePlugin"
    mode: ClassVar[str | None] = "kubevirt"

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-sandbox-device-plugin-daemonset", "sandbox-device-plugin")
        pod.validates("vfio-pci", "vgpu-devices")
        pod.main("nvidia-sandbox-device-plugin-ctr", cls.key, "validator")
        return [pod]


class KataSandboxDevicePlugin(SandboxOperand):
    """Advertises passthrough GPUs to Kata containers."""

    key: ClassVar[str] = "kataSandboxDevicePlugin"
    mode: ClassVar[str | None] = "kata"

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-kata-sandbox-device-plugin-daemonset", "kata-sandbox-device-plugin")
        pod.validates("vfio-pci")
        pod.main("nvidia-kata-sandbox-device-plugin-ctr", cls.key, "validator")
        return [pod]
