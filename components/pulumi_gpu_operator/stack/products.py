"""The products that a description can install."""

from pulumi_gpu_operator.clouds.product import CLOUD_POOLS
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.product import Product
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.gpu.product import GPU_OPERATOR
from pulumi_gpu_operator.nfd.product import NFD

_NIC_POLICIES = ("NicClusterPolicy", "NicNodePolicy")


def has_network(config: Config) -> bool:
    """Whether it has the Network Operator, or one of its policies among `extraObjects`."""
    extras = config.values.get("extraObjects")
    kinds = [get(item, "kind") for item in extras] if isinstance(extras, list) else []
    return "networkOperator" in config.values or any(isinstance(kind, str) and kind in _NIC_POLICIES for kind in kinds)


def is_network_alone(config: Config) -> bool:
    """Whether it has the Network Operator and nothing of the GPU Operator, whose release then only serves NFD."""
    values = config.values
    kind = values.get("policyKind")
    is_off = all(get(values, (key, "enabled")) is False for key in ("operator", "driver"))
    return "networkOperator" in values and is_off and isinstance(kind, str) and kind == "none"


def products_of(config: Config) -> list[Product[Nodes]]:
    return [GPU_OPERATOR, NFD, *network_product(config), CLOUD_POOLS]


def in_install_order(config: Config) -> list[Product[Nodes]]:
    """Both operators find their devices by NFD's labels, and nvidia-peermem needs the NIC driver."""
    return [NFD, *network_product(config), GPU_OPERATOR, CLOUD_POOLS]


def nic_resources(*configs: Config) -> list[str]:
    """What the names of the Network Operator's resources start with. Empty where none of them has it."""
    if not any(map(has_network, configs)):
        return []
    return sorted({"rdma/", *(name for config in configs for name in advertised_nic_resources(config))})


def advertised_nic_resources(config: Config) -> set[str]:
    if not has_network(config):
        return set()
    from pulumi_gpu_operator.network.predict.risks import offered_resources

    return offered_resources(config)


def network_product(config: Config) -> list[Product[Nodes]]:
    if not has_network(config):
        return []
    # Imported here, so that a description without it does not pay for defining its classes.
    from pulumi_gpu_operator.network.product import NETWORK_OPERATOR

    return [NETWORK_OPERATOR]
