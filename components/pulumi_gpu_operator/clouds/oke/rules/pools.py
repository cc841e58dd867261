"""What OKE asks of a node pool."""

from pulumi_gpu_operator.clouds.oke.addon_facts import DOCS
from pulumi_gpu_operator.clouds.oke.arguments import asked_version, full_version
from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import fabric_of, node_image, oke_cluster_id
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.shapes import find_shape

_MOST_PODS = 110
_MOST_SECURITY_GROUPS = 5


@rule("error", fix="Set it.", source=f"{DOCS}/contengusingcomputeclusters.htm")
def oke_pool(config: Config) -> Problems:
    """An OKE pool names its cluster and version, and in a compute cluster has an RDMA shape and one domain."""
    for at, pool in cloud_pools(config, "oke"):
        own, here, shape = pool["cloud"]["oke"], (*at, "cloud", "oke"), find_shape(pool.get("shape", ""))
        if oke_cluster_id(config, pool) is None:
            yield Problem((*here, "clusterId"), "The pool needs its cluster's OCID.")
        if not {"imageId", "kubernetesVersion"} & own.keys() and not config.gave("cluster.kubernetesVersion"):
            yield Problem((*here, "kubernetesVersion"), "The node image is looked up by the Kubernetes version.")
        if node_image(config, pool) == "ubuntu" and not full_version(known(asked_version(config, own))):
            message = "An Ubuntu node installs OKE's package for one exact version."
            yield Problem((*here, "kubernetesVersion"), message, "Give all three parts, such as v1.34.1.")
        if own.get("maxPodsPerNode", 0) > _MOST_PODS:
            yield Problem((*here, "maxPodsPerNode"), f"OKE runs at most {_MOST_PODS} pods on a node.", "Lower it.")
        for key in ("nsgIds", "podNsgIds"):
            if len(own.get(key, [])) > _MOST_SECURITY_GROUPS:
                yield Problem(
                    (*here, key), f"An interface is in at most {_MOST_SECURITY_GROUPS} groups.", "Remove some."
                )
        if fabric_of(pool) and "computeClusterId" not in own:
            yield Problem((*here, "computeClusterId"), "Only the nodes of a compute cluster share an RDMA network.")
        if "computeClusterId" in own and len(own["availabilityDomains"]) != 1:
            yield Problem((*here, "availabilityDomains"), "A compute cluster is in one domain.", "Name only that one.")
        if "computeClusterId" in own and shape and not shape.fabrics:
            yield Problem(
                (*at, "shape"), "This shape cannot join a compute cluster.", "Choose a bare-metal RDMA shape."
            )
        if shape and shape.gpu.startswith("GB"):
            message = "Oracle's own stack runs this shape in GPU memory clusters, and not in a managed node pool."
            yield Problem((*at, "shape"), message, "Create the nodes yourself, and remove `cloud`.", "warning")
        if "imageId" not in own and config["driver.enabled"] and node_image(config, pool) != "ubuntu":
            yield Problem(
                (*here, "imageId"), "Oracle's GPU image has a driver, and the operator would install another."
            )
        if "podSubnetIds" not in own:
            for key in sorted({"podNsgIds", "maxPodsPerNode"} & own.keys()):
                yield Problem((*here, key), "This is for VCN-native pod networking.", "Set `podSubnetIds` too.")
        if any(flag.startswith("--register-with-taints") for flag in own.get("kubeletArgs", [])):
            yield Problem(
                (*here, "kubeletArgs"), "Operands would not tolerate these taints.", "Use the pool's `taints`."
            )
