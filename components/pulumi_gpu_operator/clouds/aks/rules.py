"""What AKS asks of a node pool."""

from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import aks_name, fabric_of, host_cloud
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule, version_text
from pulumi_gpu_operator.fleet.clouds import uses_karpenter
from pulumi_gpu_operator.fleet.pools import largest_size

from .images import KUBERNETES_RANGES, PINNED_SKUS, default_ubuntu, image_family, os_sku

_MOST_NODES = 1000


@rule("error", fix="Set `cloud.aks.name`.", source="https://learn.microsoft.com/azure/aks/create-node-pools")
def aks_pool(config: Config) -> Problems:
    """An AKS pool has a short name of its own, at most 1,000 nodes, and with InfiniBand only one zone."""
    seen: set[str] = set()
    for at, pool in cloud_pools(config, "aks"):
        name = aks_name(pool)
        if len(name) > 12 or not name[0].isalpha():
            yield Problem((*at, "name"), "AKS takes at most 12 lower-case letters and digits, with a letter first.")
        elif name in seen:
            yield Problem((*at, "name"), f"Another pool is named {name} in Azure too.")
        seen.add(name)
        if (largest_size(pool) or 0) > _MOST_NODES:
            size = ("cloud", "autoscaling", "maxNodes") if "autoscaling" in pool["cloud"] else ("nodes",)
            yield Problem((*at, *size), f"An AKS pool has at most {_MOST_NODES} nodes.", "Split it into several pools.")
        if fabric_of(pool) and len(pool["cloud"]["aks"].get("zones", [])) > 1:
            yield Problem((*at, "cloud", "aks", "zones"), "InfiniBand does not cross zones.", "Name only one zone.")


@rule(
    "error",
    fix="Make the pool's `os` one that AKS has for the cluster's version.",
    source="https://learn.microsoft.com/azure/aks/upgrade-os-version",
)
def aks_pool_os(config: Config) -> Problems:
    """The nodes of an AKS pool run the pool's `os`, which AKS offers for the cluster's version of Kubernetes."""
    for at, pool in cloud_pools(config):
        if host_cloud(config, pool) != "aks":
            continue
        os = known(pool.get("os", ""))
        sku = image_family(pool) if uses_karpenter(pool) else os_sku(pool)
        kubernetes = numbers(config["cluster.kubernetesVersion"] or "")[:2]
        if os.startswith("ubuntu") and os not in PINNED_SKUS:
            yield Problem((*at, "os"), f"AKS has {' and '.join(PINNED_SKUS)}.")
        elif sku == "Ubuntu" and os in PINNED_SKUS:
            if os != default_ubuntu(numbers(config.fact("cluster.kubernetesVersion"))[:2]):
                yield Problem((*at, "os"), f"The SKU Ubuntu gives these nodes {default_ubuntu(kubernetes)}.")
        elif os and not os.startswith(sku.lower()) and PINNED_SKUS.get(os) != sku:
            yield Problem((*at, "os"), f"The nodes' image would be {sku}.")
        elif kubernetes and sku in KUBERNETES_RANGES:
            first, last = KUBERNETES_RANGES[sku]
            if not first <= kubernetes <= last:
                yield Problem((*at, "os"), f"{sku} is for Kubernetes {version_text(first)} to {version_text(last)}.")
