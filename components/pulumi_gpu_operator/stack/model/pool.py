"""A pool with the settings that the products and the clouds add to it."""

from pulumi_gpu_operator.clouds.model import CloudPool
from pulumi_gpu_operator.fleet.model.pools import BasePool
from pulumi_gpu_operator.gpu.model.pool_driver import PoolDriver


class Pool(BasePool):
    """GPU nodes that are alike."""

    driver: PoolDriver | None = None
    cloud: CloudPool | None = None
