"""The arguments of a GKE node pool, as pulumi-gcp takes them."""

import math

from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.clouds.resolve import clouds_driver
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size
from pulumi_gpu_operator.fleet.shapes import GKE_ACCELERATORS, find_shape


def node_pool(chosen: CheckedPool) -> Tree:
    own = chosen.own
    arguments = {
        "name": chosen.pool["name"],
        "cluster": own["cluster"],
        "location": own.get("location"),
        "project": own.get("project"),
        "node_locations": own["zones"],
        "node_config": _node_config(chosen),
    }
    if chosen.fabric:
        # GKE then makes the RDMA networks and their subnets itself.
        arguments["network_config"] = {"accelerator_network_profile": "auto"}
    if "placementPolicy" in own:
        arguments["placement_policy"] = {"type": "COMPACT", "policy_name": own["placementPolicy"]}
    in_each_zone = math.ceil(starting_size(chosen.pool) / len(own["zones"]))
    if chosen.bounds:
        fewest, most = chosen.bounds
        arguments["initial_node_count"] = in_each_zone
        arguments["autoscaling"] = {"total_min_node_count": fewest, "total_max_node_count": most}
    else:
        arguments["node_count"] = in_each_zone
    return arguments


def _node_config(chosen: CheckedPool) -> Tree:
    own = chosen.own
    node: Tree = {
        "machine_type": chosen.shape,
        "image_type": f"{chosen.image.upper()}_CONTAINERD",
        "disk_size_gb": chosen.disk_size,
        "guest_accelerators": [_accelerator(chosen)],
        "labels": chosen.labels,
        "taints": chosen.api_taints,
        "spot": chosen.cloud.get("spot"),
        "resource_labels": chosen.cloud.get("tags"),
    }
    if chosen.fabric:
        node["gvnic"] = {"enabled": True}
        node["labels"] |= {"cloud.google.com/gke-networking-dra-driver": "true"}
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
