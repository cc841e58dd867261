"""A user node pool of AKS."""

from typing import Any

from pulumi_gpu_operator.clouds.resolve import aks_name, clouds_driver, node_image
from pulumi_gpu_operator.fleet.clouds import starting_size

from .pool import CheckedPool, GpuNodePool

_OS_SKUS = {"ubuntu": "Ubuntu", "azurelinux": "AzureLinux"}
# A price of -1 is the regular one, so that only a lack of capacity evicts.
_SPOT = {"scale_set_priority": "Spot", "scale_set_eviction_policy": "Delete", "spot_max_price": -1}


class AksGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Azure Kubernetes Service."""

    type_token = "gpuop:index:AksGpuNodePool"
    cloud = "aks"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        own = chosen.own
        fewest, most = chosen.bounds or (None, None)
        return module.containerservice.AgentPool(
            name,
            agent_pool_name=aks_name(chosen.pool),
            resource_group_name=own["resourceGroupName"],
            resource_name_=own["clusterName"],
            mode="User",
            vm_size=chosen.shape,
            os_type="Linux",
            os_sku=_OS_SKUS[node_image(chosen.config, chosen.pool)],
            os_disk_size_gb=chosen.disk_size,
            gpu_profile={"driver": clouds_driver(chosen.config, chosen.pool)},
            count=starting_size(chosen.pool),
            enable_auto_scaling=chosen.bounds is not None,
            min_count=fewest,
            max_count=most,
            availability_zones=own.get("zones"),
            vnet_subnet_id=own.get("subnetId"),
            capacity_reservation_group_id=chosen.cloud.get("reservation"),
            node_labels=chosen.labels,
            # AKS reports its own taint on spot nodes among these, so leaving it out would show as drift.
            node_taints=chosen.pool["taints"],
            tags=chosen.cloud.get("tags"),
            **(_SPOT if chosen.cloud.get("spot") else {}),
            opts=self._options(chosen, "count"),
        )
