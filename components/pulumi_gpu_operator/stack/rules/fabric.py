"""Whether anything advertises the resource by which a pod gets a pool's fabric."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.stack.products import advertised_nic_resources

_SOURCE = "https://github.com/Mellanox/k8s-rdma-shared-dev-plugin"
_WITH_ADDON = (
    "Enable the add-on's `sriov`, add a SriovNetworkNodePolicy for the shape's NICs to `extraObjects`,"
    " and name its resource in `fabric.resource`."
    " For a shared resource, which the add-on has no setting for, drop `okeAddons` and install with `GpuOperator`."
)


@rule(
    "warning",
    fix="Configure a device plugin for these NICs, and name its resource in `fabric.resource`.",
    source=_SOURCE,
)
def fabric_not_advertised(config: Config) -> Problems:
    """A device plugin advertises the resource that pods request in order to use a pool's fabric."""
    has_addon = config["okeAddons.networkOperator"] is not None
    if not config.derived or not (has_addon or config["networkOperator.operator.enabled"]):
        # The device plugins are configured elsewhere.
        return
    fix = _WITH_ADDON if has_addon else ""
    served = {pool["name"] for pool in nvidia_fabric_pools(config.values)}
    for index, pool in enumerate(config["pools"] or []):
        if pool["name"] not in served:
            continue
        at, resource = ("pools", index, "fabric"), known(pool["fabric"].get("resource"))
        if resource is None:
            message = f"No RDMA resource is known for the pool `{pool['name']}`, so a pod cannot request its NICs."
            yield Problem(at, message, fix)
        elif resource not in advertised_nic_resources(config) | _virtual_functions_of_extras(config):
            message = f"Nothing here advertises {resource}, so a pod that requests it stays Pending."
            yield Problem((*at, "resource"), message, fix, "error")


def _virtual_functions_of_extras(config: Config) -> set[str]:
    """The resources of the SR-IOV node policies among `extraObjects`, where an SR-IOV operator runs."""
    if config["okeAddons.networkOperator.sriov.enabled"]:
        prefix = config["okeAddons.networkOperator.sriov.resourcePrefix"]
    else:
        prefix = config["networkOperator.sriov.resourcePrefix"]
    extras: list[Tree] = config["extraObjects"] or []
    specs = [known(item.get("spec", {})) for item in extras if item["kind"] == "SriovNetworkNodePolicy"]
    return {f"{prefix}/{known(spec.get('resourceName'))}" for spec in specs if prefix}
