"""The NVIDIA Container Toolkit."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import HostPath
from pulumi_gpu_operator.gpu import behaviours

from .operand import NodeOperand
from .template import Site, Template, daemon_set


class Toolkit(NodeOperand):
    """Sets up the container runtime to give containers their GPUs. Switch it off where the node image does that."""

    key: ClassVar[str] = "toolkit"

    install_dir: Annotated[HostPath | None, Crd(default="/usr/local/nvidia")] = None
    """Where on the node the toolkit is installed."""

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-container-toolkit-daemonset", "container-toolkit")
        pod.validates("driver")
        pod.main("nvidia-container-toolkit-ctr", cls.key, "validator", args=False)
        pod.sees_driver()
        pod.reads("toolkit.installDir", "cdi.nriPluginEnabled")
        if pod.has("cdi.enabled") and not site.release.has(behaviours.NATIVE_CDI):
            pod.reads("cdi.default")
        configures_runtime(pod)
        return [pod]


def configures_runtime(pod: Template) -> None:
    by_nri = pod.site.release.has(behaviours.NRI_LEAVES_RUNTIME_ALONE) and pod.has("cdi.nriPluginEnabled")
    if pod.site.runtime == "containerd" and not by_nri:
        pod.reads("operator.runtimeClass")
