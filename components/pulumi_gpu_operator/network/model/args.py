"""All the settings of the Network Operator."""

from typing import Annotated

from pulumi_gpu_operator.core.model.field_metadata import Since
from pulumi_gpu_operator.core.model.scalars import Name, Namespace, Syntax

from .networks import CidrPool, HostDeviceNetwork, IpoibNetwork, IpPool, MacvlanNetwork
from .operator import NetworkController
from .policy import NicClusterPolicySpec, NicNodePolicy
from .sriov import SriovOperator


class NetworkOperatorArgs(NicClusterPolicySpec):
    """NVIDIA's Network Operator. It is installed when this is set, even empty, or when a pool's `fabric` needs it."""

    enabled: bool | None = None
    """False installs none of it, for a cluster whose fabric something else serves."""
    version: Annotated[str, Syntax(r"v?\d+\.\d+\.\d+\S*", "a release such as v26.4.1")] | None = None
    """Its release, shipped or added. The default is the newest that this library ships, so pin it."""
    namespace: Namespace | None = None
    """Where it and its operands run. Every ServiceAccount there gets the operator's permissions."""
    release_name: Name | None = None
    """What Helm would call the release. It is in names and selectors."""
    operator: NetworkController | None = None
    node_feature_rules: bool | None = None
    """Create the NodeFeatureRule that labels nodes with an NVIDIA NIC."""
    nic_node_policies: Annotated[list[NicNodePolicy] | None, Since("v26.4.0")] = None
    """Drivers and device plugins for groups of nodes."""
    macvlan_networks: list[MacvlanNetwork] | None = None
    """Ethernet networks on shared NICs."""
    ipoib_networks: list[IpoibNetwork] | None = None
    """InfiniBand networks on shared NICs."""
    host_device_networks: list[HostDeviceNetwork] | None = None
    """Networks on which each pod has a NIC of its own."""
    ip_pools: list[IpPool] | None = None
    """Subnets for the networks' addresses."""
    cidr_pools: list[CidrPool] | None = None
    """Ranges for the networks' addresses, with a subnet for each node."""
    sriov: SriovOperator | None = None
