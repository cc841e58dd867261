"""What a cloud pool takes from the rest of the description, for the rules and the components alike."""

from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape

_DEFAULT_DISK_GB = 200
# What each cloud gives GPU nodes unless told otherwise.
_DEFAULT_IMAGES = {"oke": "ol", "eks": "al2023", "gke": "cos", "aks": "ubuntu"}
IMAGE_OS = {"al2023": "amzn", "bottlerocket": "bottlerocket", "ubuntu": "ubuntu", "cos": "cos"}
"""How the `os` of each family of images starts."""


def host_cloud(config: Config, pool: ResolvedPool) -> str:
    """The cloud that a pool with `cloud` runs in. Under Karpenter, the platform says which."""
    return cloud_of(pool) or ("aks" if config["platform"] == "aks" else "eks")


def fabric_of(pool: ResolvedPool) -> str | None:
    fabric: str | None = known(pool.get("fabric", {}).get("type"))
    return fabric


def node_image(config: Config, pool: ResolvedPool) -> str:
    """The family of the nodes' image: ol, al2023, bottlerocket, cos, azurelinux or ubuntu."""
    cloud, os = host_cloud(config, pool), pool.get("os", "")
    platform, _, named = (config["platform"] or "").partition("-")
    if named and platform == cloud:
        return str(named)
    if cloud == "oke" and (os.startswith("ubuntu") or (config["driver.enabled"] and not os)):
        return "ubuntu"
    return "azurelinux" if cloud == "aks" and os.startswith("azurelinux") else _DEFAULT_IMAGES[cloud]


def clouds_driver(config: Config, pool: ResolvedPool) -> str | None:
    """What GKE or AKS is told about installing its own driver. Elsewhere the image decides."""
    if cloud_of(pool) == "aks":
        return "None" if config["driver.enabled"] else "Install"
    if cloud_of(pool) != "gke":
        return None
    # GKE's own device plugin finishes its driver install, so nodes that opt out of it must not ask for one.
    not_googles = config["driver.enabled"] or config.deploys("devicePlugin") or config.deploys("draDriver")
    return "INSTALLATION_DISABLED" if not_googles else str(get(pool, "cloud.gke.driverVersion", "DEFAULT"))


def shape_name(pool: ResolvedPool) -> str:
    """As the cloud spells it."""
    name: str = known(pool.get("shape", ""))
    shape = find_shape(name)
    return shape.name if shape else name


def disk_size(pool: ResolvedPool) -> Any:
    return get(pool, "cloud.diskSize", _DEFAULT_DISK_GB)


def oke_cluster_id(config: Config, pool: ResolvedPool) -> Any:
    return get(pool, "cloud.oke.clusterId", get(config.values, "okeAddons.clusterId"))


def aks_name(pool: ResolvedPool) -> str:
    return str(get(pool, "cloud.aks.name") or pool["name"].replace("-", ""))
