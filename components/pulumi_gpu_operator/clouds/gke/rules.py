"""What GKE asks of a node pool."""

from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import node_image
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.clouds import starting_size
from pulumi_gpu_operator.fleet.shapes import GKE_ACCELERATORS, find_shape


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
        if len(pool["name"]) > 40 or not pool["name"][0].isalpha():
            yield Problem((*at, "name"), "GKE takes at most 40 characters, with a letter first.", "Rename the pool.")
        if "gpusPerNode" not in pool:
            yield Problem((*at, "gpusPerNode"), "GKE attaches GPUs by number.")
        zones = len(own["zones"])
        if "nodes" in pool and starting_size(pool) % zones:
            yield Problem((*at, "nodes"), "GKE puts as many nodes in each zone.", f"Use a multiple of {zones}.")
        if "driverVersion" in own and (config["driver.enabled"] or config.deploys("devicePlugin")):
            message = "GKE installs a driver only together with its own device plugin, and with no other driver."
            yield Problem((*here, "driverVersion"), message, "Remove it.")
        elif own.get("driverVersion") == "LATEST" and node_image(config, pool) != "cos":
            yield Problem((*here, "driverVersion"), "LATEST is for Container-Optimized OS only.", "Use DEFAULT.")
