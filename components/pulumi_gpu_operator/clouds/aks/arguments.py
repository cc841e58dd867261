"""The arguments of an AKS pool, as pulumi-azure-native takes them."""

from pulumi_gpu_operator.clouds.autoscaler import corrected_capacity
from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.clouds.resolve import aks_name, clouds_driver
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.clouds import starting_size

from .images import os_sku

_RESOURCE_TAG = "k8s.io_cluster-autoscaler_node-template_resources_"
# A price of -1 is the regular one, so that only a lack of capacity evicts.
_SPOT = {"scale_set_priority": "Spot", "scale_set_eviction_policy": "Delete", "spot_max_price": -1}


def agent_pool(chosen: CheckedPool) -> Tree:
    own = chosen.own
    arguments = {
        "agent_pool_name": aks_name(chosen.pool),
        "resource_group_name": own["resourceGroupName"],
        "resource_name_": own["clusterName"],
        "mode": "User",
        "vm_size": chosen.shape,
        "os_type": "Linux",
        "os_sku": os_sku(chosen.pool),
        "os_disk_size_gb": chosen.disk_size,
        "gpu_profile": {"driver": clouds_driver(chosen.config, chosen.pool)},
        "count": starting_size(chosen.pool),
        "enable_auto_scaling": chosen.bounds is not None,
        "availability_zones": own.get("zones"),
        "vnet_subnet_id": own.get("subnetId"),
        "capacity_reservation_group_id": chosen.cloud.get("reservation"),
        "node_labels": chosen.labels,
        # AKS reports its own taint on spot nodes among these, so leaving it out would show as drift.
        "node_taints": chosen.pool["taints"],
        "tags": (_autoscaler_tags(chosen) | chosen.cloud.get("tags", {})) or None,
    }
    if chosen.bounds:
        arguments["min_count"], arguments["max_count"] = chosen.bounds
    if chosen.cloud.get("spot"):
        arguments |= _SPOT
    return arguments


def _autoscaler_tags(chosen: CheckedPool) -> dict[str, str]:
    if not chosen.bounds:
        return {}
    # Azure allows no slash in a key.
    resources = corrected_capacity(chosen.config, chosen.pool)
    return {_RESOURCE_TAG + name.replace("/", "_"): str(count) for name, count in resources.items()}
