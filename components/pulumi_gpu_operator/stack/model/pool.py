"""A pool with the settings that the products and the clouds add to it."""

from typing import TYPE_CHECKING, Annotated, Any

from pulumi_gpu_operator.core.model.field_metadata import Lazy
from pulumi_gpu_operator.fleet.model.pools import BasePool
from pulumi_gpu_operator.gpu.model.pool_driver import PoolDriver

if TYPE_CHECKING:
    from pulumi_gpu_operator.clouds.model import CloudPool
else:
    CloudPool = Annotated[Any, Lazy("pulumi_gpu_operator.clouds.model", "CloudPool")]


class Pool(BasePool):
    """GPU nodes that are alike."""

    driver: PoolDriver | None = None
    cloud: CloudPool | None = None
