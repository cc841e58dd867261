"""A node pool of GKE."""

from typing import Any

from pulumi_gpu_operator.clouds.resolve import clouds_driver, node_image
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size
from pulumi_gpu_operator.fleet.shapes import GKE_ACCELERATORS, find_shape

from .pool import CheckedPool, GpuNodePool


class GkeGpuNodePool(GpuNodePool):
    """GPU nodes in a Standard cluster of Google Kubernetes Engine."""

    type_token = "gpuop:index:GkeGpuNodePool"
    cloud = "gke"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        own = chosen.own
        in_each_zone = -(-starting_size(chosen.pool) // len(own["zones"]))
        size: Tree = {"node_count": in_each_zone}
        if chosen.bounds:
            totals = dict(zip(("total_min_node_count", "total_max_node_count"), chosen.bounds, strict=True))
            size = {"initial_node_count": in_each_zone, "autoscaling": totals}
        return module.container.NodePool(
            name,
            name=chosen.pool["name"],
            cluster=own["cluster"],
            location=own.get("location"),
            project=own.get("project"),
            node_locations=own["zones"],
            node_config=_node_config(chosen),
            **size,
            # A change of the initial count would replace the pool.
            opts=self._options(chosen, "nodeCount", "initialNodeCount"),
        )


def _node_config(chosen: CheckedPool) -> Tree:
    own = chosen.own
    node: Tree = {
        "machine_type": chosen.shape,
        "image_type": f"{node_image(chosen.config, chosen.pool).upper()}_CONTAINERD",
        "disk_size_gb": chosen.disk_size,
        "guest_accelerators": [_accelerator(chosen)],
        "labels": chosen.labels,
        "taints": chosen.api_taints,
        "spot": chosen.cloud.get("spot"),
        "resource_labels": chosen.cloud.get("tags"),
    }
    if "serviceAccount" in own:
        # The account's roles then decide what the nodes may do.
        scopes = ["https://www.googleapis.com/auth/cloud-platform"]
        node |= {"service_account": own["serviceAccount"], "oauth_scopes": scopes}
    if "reservation" in chosen.cloud:
        node["reservation_affinity"] = {
            "consume_reservation_type": "SPECIFIC_RESERVATION",
            "key": "compute.googleapis.com/reservation-name",
            "values": [chosen.cloud["reservation"]],
        }
    return without_empty(node)


def _accelerator(chosen: CheckedPool) -> Tree:
    shape = find_shape(chosen.shape)
    return {
        "type": chosen.own.get("accelerator") or (shape.accelerator if shape else GKE_ACCELERATORS[chosen.pool["gpu"]]),
        "count": chosen.pool["gpusPerNode"],
        "gpu_driver_installation_config": {"gpu_driver_version": clouds_driver(chosen.config, chosen.pool)},
    }
