"""What AKS asks of a node pool."""

from pulumi_gpu_operator.clouds.pool import cloud_pools
from pulumi_gpu_operator.clouds.resolve import aks_name
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, rule


@rule("error", fix="Set `cloud.aks.name`.", source="https://learn.microsoft.com/azure/aks/create-node-pools")
def aks_pool(config: Config) -> Problems:
    """An AKS pool has a name of its own, of at most 12 letters and digits that start with a letter."""
    seen: set[str] = set()
    for at, pool in cloud_pools(config, "aks"):
        name = aks_name(pool)
        if len(name) > 12 or not name[0].isalpha():
            yield Problem((*at, "name"), "AKS takes at most 12 lower-case letters and digits, with a letter first.")
        elif name in seen:
            yield Problem((*at, "name"), f"Another pool is named {name} in Azure too.")
        seen.add(name)
