"""The VFIO manager."""

from typing import ClassVar

from .driver import DriverManager
from .driver_pod import clears_node
from .operand import SandboxOperand
from .template import Site, Template, daemon_set


class VfioManager(SandboxOperand):
    """Binds GPUs to vfio-pci on nodes whose workload is vm-passthrough, for KubeVirt or Kata."""

    key: ClassVar[str] = "vfioManager"

    driver_manager: DriverManager | None = None

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-vfio-manager", "vfio-manager")
        clears_node(pod, "vfioManager.driverManager")
        pod.main("nvidia-vfio-manager", cls.key, "vfioManager.driverManager")
        pod.reads("hostPaths.rootFS")
        return [pod]
