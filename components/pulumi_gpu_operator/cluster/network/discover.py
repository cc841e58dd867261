"""The fabrics that a live Network Operator gives the pools."""

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.node_groups import NFD
from pulumi_gpu_operator.network.predict.nodes import is_placed_on
from pulumi_gpu_operator.network.resources_offered import PLUGIN_LISTS, plugin_resources
from pulumi_gpu_operator.network.sections import Policy, policies

from .installed import find_network_operator
from .snapshot import NicNode, read_nodes

_FABRICS = {"infiniband": "infiniband", "ether": "roce"}


def add_fabrics(connection: Connection, settings: Tree) -> None:
    """Adds, in place, the operator's release and each fabric that an advertised resource's link type shows."""
    installed = find_network_operator(connection)
    if not installed.operator:
        return
    network = installed.settings({})
    settings["networkOperator"] = pick(network, ("version", "namespace", "releaseName"))
    nodes, pools = read_nodes(connection), settings.get("pools", [])
    for pool in pools:
        members = [node for node in nodes if _is_in(pool, node, is_only_pool=len(pools) == 1)]
        if fabric := _fabric(policies(network), members):
            pool["fabric"] = fabric


def _is_in(pool: Tree, node: NicNode, is_only_pool: bool) -> bool:
    if "nodeNames" in pool:
        return node.name in pool["nodeNames"]
    usual = {f"{NFD}pci-10de.present": "true"} if is_only_pool else {labels.POOL: pool["name"]}
    return bool(pool.get("nodeSelector", usual).items() <= node.labels.items())


def _fabric(running: list[Policy], nodes: list[NicNode]) -> Tree | None:
    if not nodes:
        return None
    placed = [policy for policy in running if all(is_placed_on(policy, node.labels) for node in nodes)]
    driver = "operator" if any("ofedDriver" in policy.spec for policy in placed) else "host"
    for policy in placed:
        for plugin in PLUGIN_LISTS:
            for name, entry in plugin_resources(policy, plugin).items():
                link_types = get(entry, "selectors.linkTypes", [])
                if len(link_types) == 1 and link_types[0] in _FABRICS and all(name in node.offered for node in nodes):
                    return {"type": _FABRICS[link_types[0]], "nicDriver": driver, "resource": name}
    return None
