"""The confidential computing manager."""

from typing import ClassVar, Literal

from pulumi_gpu_operator.gpu import behaviours

from .operand import SandboxOperand
from .template import Site, Template, daemon_set


class CcManager(SandboxOperand):
    """Sets the confidential computing mode of GPUs."""

    key: ClassVar[str] = "ccManager"
    mode: ClassVar[str | None] = "kata"

    default_mode: Literal["on", "off", "devtools"] | None = None
    """The mode for nodes without the label nvidia.com/cc.mode. `devtools` is for debugging and protects nothing."""

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-cc-manager", "cc-manager")
        if site.release.has(behaviours.CC_MANAGER_NEEDS_CAPABLE_LABEL):
            pod.selector = {"nvidia.com/cc.capable": "true"}
        pod.main("nvidia-cc-manager", cls.key)
        pod.reads("ccManager.defaultMode")
        return [pod]
