"""What GKE asks of a node pool."""

from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import fabric_of, node_image
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.clouds import is_arm, starting_size
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.fleet.shapes import GKE_ACCELERATORS, find_shape

_N1_GPUS = ("T4", "P4", "P100", "V100")
_MOST_NODES_IN_A_ZONE = 1000


@rule("error", fix="Set it.", source="https://cloud.google.com/kubernetes-engine/docs/how-to/gpus")
def gke_pool(config: Config) -> Problems:
    """A GKE pool has a valid name and accelerator, divides evenly among its zones, and has one installer of drivers."""
    for at, pool in cloud_pools(config, "gke"):
        own, here = pool["cloud"]["gke"], (*at, "cloud", "gke")
        if "accelerator" not in own and pool.get("gpu") not in GKE_ACCELERATORS:
            yield Problem((*here, "accelerator"), "Google's name for this GPU is not known.")
        shape = find_shape(pool.get("shape", ""))
        if shape and shape.accelerator and own.get("accelerator", shape.accelerator) != shape.accelerator:
            yield Problem((*here, "accelerator"), f"This machine comes with {shape.accelerator}.", "Remove it.")
        is_n1 = pool.get("shape", "").startswith(("n1-", "custom-"))
        if is_n1 and "accelerator" not in own and pool.get("gpu", "T4") not in _N1_GPUS:
            message = f"An N1 machine takes only these GPUs: {', '.join(_N1_GPUS)}."
            yield Problem((*at, "shape"), message, "Choose a machine that comes with the GPU.")
        if len(pool["name"]) > 40 or not pool["name"][0].isalpha():
            yield Problem((*at, "name"), "GKE takes at most 40 characters, with a letter first.", "Rename the pool.")
        if "gpusPerNode" not in pool:
            yield Problem((*at, "gpusPerNode"), "GKE needs the number of GPUs to attach to each node.")
        zones = len(own["zones"])
        if "nodes" in pool and starting_size(pool) % zones:
            yield Problem(
                (*at, "nodes"), "GKE puts the same number of nodes in each zone.", f"Use a multiple of {zones}."
            )
        if (largest_size(pool) or 0) > _MOST_NODES_IN_A_ZONE * zones:
            yield Problem(
                (*here, "zones"), f"A pool has at most {_MOST_NODES_IN_A_ZONE} nodes in a zone.", "Add a zone."
            )
        if "driverVersion" in own and (config["driver.enabled"] or config.deploys("devicePlugin")):
            message = "GKE installs a driver only together with its own device plugin, and with no other driver."
            yield Problem((*here, "driverVersion"), message, "Remove it.")
        elif own.get("driverVersion") == "LATEST" and node_image(config, pool) != "cos":
            yield Problem((*here, "driverVersion"), "LATEST is for Container-Optimized OS only.", "Use DEFAULT.")


@rule("error", fix="Set it.", source="https://cloud.google.com/ai-hypercomputer/docs/create/gke-ai-hypercompute-custom")
def gke_pool_fabric(config: Config) -> Problems:
    """A GKE pool with a fabric has one zone, GKE 1.34 or later, and on A4X a workload policy."""
    for at, pool in cloud_pools(config, "gke"):
        if fabric_of(pool) is None:
            continue
        own, here = pool["cloud"]["gke"], (*at, "cloud", "gke")
        if len(own["zones"]) > 1:
            yield Problem((*here, "zones"), "An RDMA network is in one zone.", "Name only one zone.")
        if is_arm(pool) and "placementPolicy" not in own:
            yield Problem((*here, "placementPolicy"), "A4X machines need a workload policy of the topology 1x72.")
        version = config["cluster.kubernetesVersion"]
        if version and numbers(version)[:2] < (1, 34):
            message = "GKE makes a pool's RDMA networks from version 1.34.1."
            yield Problem("cluster.kubernetesVersion", message, "Upgrade the cluster.")
