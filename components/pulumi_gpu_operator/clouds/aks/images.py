"""AKS's node images. Source: articles/aks/upgrade-os-version.md in github.com/MicrosoftDocs/azure-aks-docs."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

PINNED_SKUS = {"ubuntu22.04": "Ubuntu2204", "ubuntu24.04": "Ubuntu2404"}
KUBERNETES_RANGES = {"Ubuntu2204": ((1, 25), (1, 36)), "Ubuntu2404": ((1, 32), (1, 38))}


def default_ubuntu(kubernetes: tuple[int, ...]) -> str:
    """The `os` that the SKU `Ubuntu` stands for."""
    return "ubuntu24.04" if kubernetes >= (1, 35) else "ubuntu22.04"


def apply_os_skus(config: Config) -> None:
    """The SKU is kept among the settings, so that the guard sees any change of it."""
    for pool in config.values.get("pools", []):
        if cloud_of(pool) == "aks" and pool.get("os") in PINNED_SKUS:
            pool["cloud"]["aks"].setdefault("osSku", PINNED_SKUS[pool["os"]])


def os_sku(pool: ResolvedPool) -> str:
    """Of a pool that AKS itself manages."""
    unpinned = "AzureLinux" if pool.get("os", "").startswith("azurelinux") else "Ubuntu"
    return str(get(pool, "cloud.aks.osSku", unpinned))


def image_family(pool: ResolvedPool) -> str:
    """Of a pool under Karpenter, which names images as AKS does."""
    return PINNED_SKUS.get(pool.get("os", ""), os_sku(pool))
