"""GPUDirect Storage and GDRCopy, the two optional sidecars of the driver pod."""

from typing import ClassVar

from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, get

from .operand import Container, Operand


class DriverSidecar(Operand, Container):
    """A kernel module built beside the driver. The operator appends the node's OS to its tag."""

    enabled: bool | None = None
    """Whether the driver pod runs it."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return bool(get(values, (cls.key, "enabled")) and get(values, "driver.enabled"))


class Gds(DriverSidecar):
    """GPUDirect Storage: the nvidia-fs module, for transfers between storage and GPU memory."""

    key: ClassVar[str] = "gds"


class Gdrcopy(DriverSidecar):
    """GDRCopy: the gdrdrv module, for low-latency copies to and from GPU memory."""

    key: ClassVar[str] = "gdrcopy"
