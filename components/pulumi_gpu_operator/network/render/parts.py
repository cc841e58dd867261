"""The Network Operator's objects, in the groups in which they are created."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.network.releases import network_release
from pulumi_gpu_operator.network.sections import NETWORK_LISTS

from .operator import nic_label_rule, operator_objects
from .policies import driver_files, listed_objects, policy_objects
from .sriov import sriov_objects, sriov_operator_config


def network_parts(config: Config) -> Iterator[Part]:
    """Each part needs those before it, and is removed before them."""
    if "networkOperator" not in config.values:
        return
    for name, objects in _groups(config):
        if objects:
            yield Part("network", name, objects)


def _groups(config: Config) -> Iterator[tuple[str, dict[str, Tree]]]:
    network, release = config.values["networkOperator"], network_release(config)
    if network.get("nodeFeatureRules"):
        yield "features", {"rule": nic_label_rule()}
    yield "files", driver_files(network)
    if network["operator"]["enabled"]:
        yield "operator", operator_objects(network, release)
    yield "policy", policy_objects(network)
    if "sriov" in network:
        if network["operator"]["enabled"]:
            yield "sriov-operator", sriov_objects(network, release)
            yield "sriov-config", {"config": sriov_operator_config(network)}
        yield "sriov-policy", listed_objects(network, ("sriov", "poolConfigs"), ("sriov", "nodePolicies"))
    # The controller adds these two kinds once it has deployed nvIpam.
    yield "addresses", listed_objects(network, ("ipPools",), ("cidrPools",))
    yield "networks", listed_objects(network, *NETWORK_LISTS)
