"""What EKS asks of a node group, and EFA of any pool."""

import re

from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import fabric_of, host_cloud, node_image
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.clouds import cloud_of, is_arm, uses_karpenter

_GUIDE = "https://docs.aws.amazon.com/eks/latest/userguide"
_LONGEST_LABEL = 63
_MOST_TAINTS = 50


@rule(
    "error",
    fix="Use 1 to 63 characters.",
    source="https://docs.aws.amazon.com/eks/latest/APIReference/API_CreateNodegroup.html",
)
def eks_pool(config: Config) -> Problems:
    """An EKS node group has at most 50 taints, and the keys and values of its labels have 1 to 63 characters."""
    for at, pool in cloud_pools(config, "eks"):
        for key, value in pool["labels"].items():
            if len(key) > _LONGEST_LABEL or not value:
                message = f"EKS takes no empty value, and no key of more than {_LONGEST_LABEL} characters."
                yield Problem((*at, "labels", key), message)
        if len(pool["taints"]) > _MOST_TAINTS:
            yield Problem((*at, "taints"), f"EKS takes at most {_MOST_TAINTS} taints.", "Remove some.")


@rule(
    "error", fix="Write the user data in the form that the node image takes.", source=f"{_GUIDE}/launch-templates.html"
)
def eks_user_data(config: Config) -> Problems:
    """User data that EKS merges with its own is MIME multi-part on Amazon Linux, and TOML on Bottlerocket."""
    for at, pool in cloud_pools(config, "eks"):
        own, here = pool["cloud"]["eks"], (*at, "cloud", "eks", "userData")
        if "userData" not in own or "imageId" in own:
            continue
        text = known(own["userData"])
        if node_image(config, pool) == "bottlerocket":
            if not _is_toml(text):
                yield Problem(here, "Bottlerocket takes its settings as TOML, and this text is not TOML.")
        elif not re.search(r"^content-type:\s*multipart/", text, re.IGNORECASE | re.MULTILINE):
            yield Problem(
                here, "EKS adds its own part to the user data, which must therefore be a MIME multi-part archive."
            )


def _is_toml(text: str) -> bool:
    import tomllib

    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


@rule("error", fix="Use the platform eks-al2023.", source=f"{_GUIDE}/ml-eks-optimized-ami.html")
def bottlerocket_shape(config: Config) -> Problems:
    """An Arm pool on Amazon's Bottlerocket image is of the family g5g, the only one that the image supports."""
    for at, pool in cloud_pools(config):
        if host_cloud(config, pool) != "eks" or node_image(config, pool) != "bottlerocket":
            continue
        has_own_image = "imageId" in pool["cloud"].get("eks", {})
        if is_arm(pool) and not has_own_image and not pool.get("shape", "").lower().startswith("g5g."):
            yield Problem((*at, "shape"), "Bottlerocket's NVIDIA image for Arm supports only g5g machines.")


@rule("warning", fix="Keep the nodes together in one zone.", source=f"{_GUIDE}/node-efa.html")
def efa_pool(config: Config) -> Problems:
    """The nodes of an EFA pool are in one zone, near each other, and may send each other all traffic."""
    for at, pool in cloud_pools(config):
        if fabric_of(pool) != "efa" or host_cloud(config, pool) != "eks":
            continue
        if node_image(config, pool) == "ubuntu":
            message = "Canonical's image lacks what AWS's EFA installer adds."
            yield Problem(
                (*at, "fabric"), message, "Use an image on which the EFA installer has run, and waive this rule."
            )
        if cloud_of(pool) == "eks" and len(pool["cloud"]["eks"]["subnetIds"]) > 1:
            message = "EFA does not cross zones, and neither does a placement group."
            yield Problem((*at, "cloud", "eks", "subnetIds"), message, "Name one subnet.", "error")
        if uses_karpenter(pool):
            own, here = pool["cloud"]["karpenter"], (*at, "cloud", "karpenter")
            fix = "Take one from the component EfaNetwork, or name one of your own."
            if "placementGroup" not in own and "reservation" not in pool["cloud"]:
                message = "Without a placement group, Karpenter may put the nodes in zones that EFA does not connect."
                yield Problem((*here, "placementGroup"), message, fix)
            if "efaSecurityGroupId" not in own:
                message = "EFA needs a security group that allows all traffic from itself and to itself."
                yield Problem((*here, "efaSecurityGroupId"), message, fix)


@rule("warning", fix="Set a pool's `fabric`, or remove this.", source=f"{_GUIDE}/node-efa.html")
def efa_plugin_unused(config: Config) -> Problems:
    """The EFA device plugin is configured only where a pool has EFA."""
    if config.gave("efaDevicePlugin") and not any(fabric_of(pool) == "efa" for pool in config["pools"] or []):
        yield Problem("efaDevicePlugin", "No pool has the fabric efa, so this has no effect.")
