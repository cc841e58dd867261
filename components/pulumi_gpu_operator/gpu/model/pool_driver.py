"""The driver settings that a pool may have for itself."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.field_metadata import Since

from .driver import DriverSettings
from .gds import Gdrcopy, Gds
from .nvidia_driver import NvidiaDriverLicensing, NvidiaDriverUpgradePolicy
from .operand import ConfigFiles


class PoolDriver(DriverSettings):
    """A driver for this pool alone. What is not set here comes from `driver`, `gds` and `gdrcopy`."""

    driver_type: Literal["gpu", "vgpu"] | None = None
    """The data-centre driver, or a vGPU guest driver. A pool of vm-vgpu hosts gets the vGPU manager. Immutable."""
    gds: Gds | None = None
    gdrcopy: Gdrcopy | None = None
    repo_config: ConfigFiles | None = None
    """Package repositories from which the driver container fetches kernel headers."""
    licensing_config: NvidiaDriverLicensing | None = None
    upgrade_policy: Annotated[NvidiaDriverUpgradePolicy | None, Since("v26.7.0")] = None
