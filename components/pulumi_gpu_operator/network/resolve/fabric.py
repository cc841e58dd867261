"""What a pool's fabric asks of the Network Operator: a NIC driver where the host has none, and an RDMA resource."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, copied, get, merge, pick
from pulumi_gpu_operator.fleet.fabric import FABRIC_LABEL, NIC_DRIVER_LABEL, nvidia_fabric_pools
from pulumi_gpu_operator.fleet.pools import covers_cluster, labels_of
from pulumi_gpu_operator.fleet.proxy import add_env
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.network import behaviours
from pulumi_gpu_operator.network.releases import network_release
from pulumi_gpu_operator.network.resources_offered import (
    plugin_resources,
    policy_resources,
    virtual_function_resources,
)
from pulumi_gpu_operator.network.sections import ROOT, has_pinned_image, policies

from .placement import affinity_for, label_alike, may_select

_DRIVER_POLICY = "fabric"
_RESOURCES = {"infiniband": "rdma/ib", "roce": "rdma/roce"}
_LINK_TYPES = {"infiniband": "infiniband", "roce": "ether"}
_PODS_PER_NODE = 63
# Without force and deleteEmptyDir, a training pod's shared memory fails the drain and leaves the node cordoned.
_UPGRADES: Tree = {
    "maxParallelUpgrades": 1,
    "drain": {"enable": True, "force": True, "deleteEmptyDir": True, "timeoutSeconds": 300},
}


def apply_fabric(config: Config) -> None:
    pools = nvidia_fabric_pools(config.values)
    if not pools:
        return
    for pool in pools:
        if not pool.get("nodeSelector") and not covers_cluster(config):
            pool["labels"].update(FABRIC_LABEL)
    _add_driver(config, pools)
    _add_resources(config.values["networkOperator"], pools)


def _add_driver(config: Config, pools: list[ResolvedPool]) -> None:
    network = config.values["networkOperator"]
    needy = [pool for pool in pools if pool["fabric"]["nicDriver"] == "operator"]
    if not needy or any("ofedDriver" in policy for policy in network.get("nicNodePolicies", [])):
        return
    driver = merge({"upgradePolicy": copied(_UPGRADES)}, network.pop("ofedDriver", {}))
    # An image that is not pinned can change with no update, and an automatic upgrade would then drain every node.
    driver["upgradePolicy"].setdefault("autoUpgrade", has_pinned_image(driver))
    # The driver's pod exits on a host that has loaded rpcrdma or nvme_rdma.
    add_env(driver, {"UNLOAD_STORAGE_MODULES": "true"})
    if len(needy) == len(pools):
        network["ofedDriver"] = driver
        if not covers_cluster(config):
            # Other nodes may have an NVIDIA NIC as their only one, and a reload would cut them off.
            by_name = sorted(pools, key=lambda pool: pool["name"])
            selectors = [pool["nodeSelector"] for pool in by_name if pool.get("nodeSelector")]
            config.derive("networkOperator.nodeAffinity", affinity_for([FABRIC_LABEL, *selectors]))
    elif network_release(config).has(behaviours.NODE_POLICIES):
        # One policy for all of them, since two with drivers take a ServiceAccount from each other for ever.
        network.setdefault("nicNodePolicies", []).append(_driver_policy(network, driver, needy))
    else:
        message = "Some pools have the NIC driver on the host and some do not, which takes a NicNodePolicy."
        raise refusal(Finding("invalid-value", "error", (*ROOT, "version"), message, "Use v26.4.1 or later."))


def _driver_policy(network: Tree, driver: Tree, pools: list[ResolvedPool]) -> Tree:
    """A NicNodePolicy inherits nothing, so it repeats what the NicClusterPolicy would have given the driver."""
    shared = pick(network.get("global", {}), ("repository", "imagePullSecrets"))
    return {
        "name": _DRIVER_POLICY,
        "nodeSelector": label_alike(pools, NIC_DRIVER_LABEL),
        "ofedDriver": copied(shared) | driver,
        **copied(pick(network, ["tolerations"])),
    }


def _add_resources(network: Tree, pools: list[ResolvedPool]) -> None:
    if _chooses_own_resources(network):
        for pool in pools:
            if offered := _offered_on(network, pool):
                pool["fabric"].setdefault("resource", offered[0])
        return
    types: dict[str, str] = {}
    for pool in pools:
        fabric = pool["fabric"]
        name = fabric.setdefault("resource", _RESOURCES[fabric["type"]])
        if types.setdefault(name, fabric["type"]) != fabric["type"]:
            message = f"Both InfiniBand and RoCE pools name the resource {name}, which can stand for only one of them."
            raise refusal(
                Finding("invalid-value", "error", ("pools",), message, "Give each its own `fabric.resource`.")
            )
    # Sorted, so that reordering the pools restarts nothing.
    entries = [_shared_resource(name, _LINK_TYPES[types[name]]) for name in sorted(types)]
    network.setdefault("rdmaSharedDevicePlugin", {})["config"] = {"configList": entries}


def _chooses_own_resources(network: Tree) -> bool:
    plugin = network.get("rdmaSharedDevicePlugin")
    if plugin is not None:
        return "config" in plugin or plugin.get("enabled") is False
    has_resources = any(policy_resources(policy) for policy in policies(network))
    return has_resources or bool(virtual_function_resources(network))


def _shared_resource(name: str, link_type: str) -> Tree:
    prefix, _, short = name.partition("/")
    entry = {
        "resourceName": short,
        "rdmaHcaMax": _PODS_PER_NODE,
        "selectors": {"vendors": ["15b3"], "linkTypes": [link_type]},
    }
    # The webhook refuses a prefix without a dot, even the default one.
    return entry if prefix == "rdma" else {**entry, "resourcePrefix": prefix}


def _offered_on(network: Tree, pool: ResolvedPool) -> list[str]:
    """The user's own resources that fit the pool."""
    labels, link_type = labels_of(pool), _LINK_TYPES[pool["fabric"]["type"]]
    names = []
    for policy in policies(network):
        if not may_select(policy.spec.get("nodeSelector", {}), labels):
            continue
        for plugin in ("rdmaSharedDevicePlugin", "sriovDevicePlugin"):
            if get(policy.spec, (plugin, "enabled")) is False:
                continue
            for name, entry in plugin_resources(policy, plugin).items():
                if link_type in (get(entry, "selectors.linkTypes") or [link_type]):
                    names.append(name)
    functions = virtual_function_resources(network).items()
    return names + [name for name, policy in functions if may_select(policy["nodeSelector"], labels)]
