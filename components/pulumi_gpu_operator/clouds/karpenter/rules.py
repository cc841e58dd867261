"""What Karpenter asks of a pool."""

import re

from pulumi_gpu_operator.clouds.autoscaler import corrected_capacity
from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import IMAGE_OS, fabric_of, host_cloud, node_image
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

from .facts import is_node_pool

_DOCS = "https://karpenter.sh/docs/concepts"
_ONLY_ON_EKS = ("role", "ami", "securityGroupIds", "efaSecurityGroupId", "placementGroup", "userData")
_RESERVED_LABEL = re.compile(r"(.*\.)?(karpenter\.sh|karpenter\.k8s\.aws|karpenter\.azure\.com)/.*")
_RESERVED_TAG = re.compile(
    r"eks:eks-cluster-name|kubernetes\.io/cluster.*|karpenter\.sh/node(pool|claim)|karpenter\.k8s\.aws/ec2nodeclass"
)


@rule("error", fix="Set it.", source=f"{_DOCS}/nodepools/")
def karpenter_pool(config: Config) -> Problems:
    """A pool under Karpenter has what its cloud's node class needs, and nothing that Karpenter cannot do."""
    for at, pool in cloud_pools(config, "karpenter"):
        if host_cloud(config, pool) == "aks":
            yield from _on_aks(at, pool)
        else:
            yield from _on_eks(at, pool)
        if "autoscaling" in pool["cloud"]:
            message = "Karpenter starts a node only for a pod that waits, so a pool has no minimum."
            if pool["cloud"]["autoscaling"].get("minNodes"):
                yield Problem((*at, "cloud", "autoscaling", "minNodes"), message, "Remove it.")
            if config.gave((*at, "nodes")) and pool["nodes"]:
                yield Problem((*at, "nodes"), message, "Remove it.", "warning")
        for key in filter(_RESERVED_LABEL.fullmatch, pool["labels"]):
            yield Problem((*at, "labels", key), "Karpenter reserves labels in this domain.", "Use another key.")
        for item in config["extraObjects"] or []:
            if is_node_pool(known(item)) and get(item, "metadata.name") == pool["name"]:
                yield Problem((*at, "name"), "`extraObjects` has a NodePool of this name too.", "Keep one of the two.")


def _on_eks(at: Path, pool: ResolvedPool) -> Problems:
    own: Tree = pool["cloud"]["karpenter"]
    here = (*at, "cloud", "karpenter")
    if "role" not in own:
        yield Problem((*here, "role"), "Karpenter needs the nodes' IAM role.")
    elif isinstance(own["role"], str) and own["role"].startswith("arn:"):
        yield Problem((*here, "role"), "Karpenter takes the role's name, and not its ARN.", "Give the role's name.")
    if "ami" not in own:
        yield Problem((*here, "ami"), "Karpenter needs an image.", "Pin one, such as al2023@v20260810.")
    if "clusterName" not in own and not ("subnetIds" in own and "securityGroupIds" in own):
        yield Problem((*here, "clusterName"), "The subnets and security groups are found by the cluster's name.")
    for key in filter(_RESERVED_TAG.fullmatch, pool["cloud"].get("tags", {})):
        yield Problem((*at, "cloud", "tags", key), "Karpenter sets this tag itself.", "Remove it.")


def _on_aks(at: Path, pool: ResolvedPool) -> Problems:
    own: Tree = pool["cloud"]["karpenter"]
    here = (*at, "cloud", "karpenter")
    for key in _ONLY_ON_EKS:
        if key in own:
            yield Problem((*here, key), "An AKSNodeClass has no such setting.", "Remove it.")
    if len(own.get("subnetIds", [])) > 1:
        yield Problem((*here, "subnetIds"), "An AKSNodeClass has one subnet.", "Name only one.")
    if "reservation" in pool["cloud"]:
        yield Problem((*at, "cloud", "reservation"), "An AKSNodeClass has no reservation.", "Use `cloud.aks`.")
    if fabric_of(pool):
        message = "Karpenter makes single machines on AKS, and InfiniBand connects only those of one scale set."
        yield Problem((*at, "fabric"), message, "Use `cloud.aks`.")


@rule("error", fix="Pin an image of the platform's family.", source=f"{_DOCS}/nodeclasses/")
def karpenter_image(config: Config) -> Problems:
    """A pool under Karpenter has a pinned image, of the platform's family and the pool's `os`."""
    for at, pool in cloud_pools(config, "karpenter"):
        image, os = node_image(config, pool), pool.get("os")
        if host_cloud(config, pool) != "eks":
            continue
        if os and not os.startswith(IMAGE_OS[image]):
            yield Problem((*at, "os"), f"The nodes' image would be {image}.")
        ami, here = known(pool["cloud"]["karpenter"].get("ami")), (*at, "cloud", "karpenter", "ami")
        if ami is None or re.fullmatch(r"ami-[0-9a-z]+", ami):
            continue
        family, _, version = ami.partition("@")
        if image == "ubuntu":
            yield Problem(here, "Ubuntu has no alias.", "Give the image's id.")
        elif family != image or not version:
            yield Problem(here, f"This platform takes {image}@VERSION, or an image's id.")
        elif version == "latest":
            yield Problem(here, "With `latest`, each new image replaces every node, and no guard sees it.")


@rule("info", fix="Start Karpenter with the feature gate NodeOverlay.", source=f"{_DOCS}/nodeoverlays/")
def karpenter_overlay(config: Config) -> Problems:
    """Karpenter learns what shared GPUs advertise from a NodeOverlay, which it ignores by default."""
    for at, pool in cloud_pools(config, "karpenter"):
        if "sharing" in pool and "gpusPerNode" not in pool:
            message = "Karpenter must be told what a node advertises, which depends on the number of its GPUs."
            yield Problem((*at, "gpusPerNode"), message, "Set it.", "error")
        elif corrected_capacity(config, pool):
            yield Problem(at, "This pool scales by a NodeOverlay, which Karpenter ignores by default.")
