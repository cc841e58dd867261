"""The vGPU manager."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.model.field_metadata import Since
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.gpu import behaviours

from .driver import DriverManager
from .driver_pod import clears_node
from .operand import ConfigFiles, Content, SandboxOperand
from .template import Site, Template, daemon_set


class VgpuManager(SandboxOperand):
    """The host driver for vGPU. There is no public image: give the repository and version of your own build."""

    key: ClassVar[str] = "vgpuManager"
    contents: ClassVar[tuple[Content, ...]] = (
        Content("vgpu-modules", "kernelModuleConfig.name", "kernelModuleConfig.data"),
    )

    driver_manager: DriverManager | None = None
    kernel_module_config: Annotated[ConfigFiles | None, Since("v26.3.0")] = None
    """Kernel module parameters, in files named `<module>.conf`."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return super().deployed(values, release) and not get(values, "driver.useNvidiaDriverCRD")

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-vgpu-manager-daemonset", "vgpu-manager", is_driver=True)
        clears_node(pod, "vgpuManager.driverManager")
        pod.main("nvidia-vgpu-manager-ctr", cls.key, "vgpuManager.driverManager", suffix="os")
        if site.driver_toolkit:
            # Its toolkit container is set up as the driver's is.
            pod.reads("gds.enabled", "gdrcopy.enabled")
            if site.release.has(behaviours.VGPU_TOOLKIT_HAS_RESOURCES):
                pod.resources("driver")
        pod.files("vgpuManager.kernelModuleConfig.name", "vgpuManager.kernelModuleConfig.data")
        pod.reads("hostPaths.rootFS")
        return [pod]
