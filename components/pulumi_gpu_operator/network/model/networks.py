"""Secondary networks, and the pools of their addresses."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, Tag

from pulumi_gpu_operator.core.kubernetes.scheduling import NodeSelector
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL
from pulumi_gpu_operator.core.model.scalars import Count, Name, Namespace, PlainText, Text

from .containers import AS_TEXT, JsonText, text_or


class PoolIpam(Model):
    """Addresses from one of `ipPools` or `cidrPools`."""

    type: Literal["nv-ipam"] | None = None
    """The CNI program that gives them out. For any other, write the whole of `ipam` as JSON text."""
    pool_name: PlainText
    """The pool's name, or two names with a comma between them for IPv4 and IPv6."""
    pool_type: Literal["ippool", "cidrpool"] | None = None
    """The pool's kind. The default is ippool."""


Ipam: TypeAlias = Annotated[JsonText | Annotated[PoolIpam, Tag("PoolIpam")], text_or(PoolIpam)]


class Network(Model):
    """A network that pods join with the annotation k8s.v1.cni.cncf.io/networks."""

    name: Annotated[Name, LOCAL]
    """The name that pods give."""
    network_namespace: Namespace | None = None
    """The namespace of the pods that use it. The default is `default`."""
    ipam: Annotated[Ipam | None, AS_TEXT] = None
    """Where pods' addresses come from. JSON text is passed on as it is."""


class IpoibNetwork(Network):
    """IP over InfiniBand, on a NIC that pods share."""

    master: Text | None = None
    """The host's interface."""


class MacvlanNetwork(Network):
    """Ethernet on a NIC that pods share, as RoCE needs."""

    master: Text | None = None
    """The host's interface. The default is that of the default route."""
    mode: Literal["bridge", "private", "vepa", "passthru"] | None = None
    """How pods of one node reach each other."""
    mtu: Count | None = None
    """The largest packet. Zero takes the host interface's."""


class HostDeviceNetwork(Network):
    """Moves a whole NIC, or a virtual function, into the pod."""

    resource_name: PlainText | None = None
    """A resource of `sriovDevicePlugin`, whose prefix must be nvidia.com."""


class AddressRange(Model):
    """Addresses that no pod gets."""

    start_ip: Annotated[Text, Field(alias="startIP")]
    """The first."""
    end_ip: Annotated[Text, Field(alias="endIP")]
    """The last."""


class IndexRange(Model):
    """Places in each node's block that no pod gets."""

    start_index: Count
    """The first."""
    end_index: Count
    """The last."""


class Route(Model):
    """A route through the pool's gateway."""

    dst: Text
    """The destination, in CIDR notation."""


class AddressPool(Model):
    """Addresses of which each node gets a block."""

    name: Annotated[Name, LOCAL]
    """The name that a network's `ipam` gives."""
    node_selector: NodeSelector | None = None
    """The nodes that get a block. The default is all."""
    default_gateway: bool | None = None
    """Make the gateway the pods' default route."""
    routes: list[Route] | None = None
    """More routes for the pods."""
    exclusions: list[AddressRange] | None = None
    """Addresses to keep back."""
    per_node_exclusions: list[IndexRange] | None = None
    """Places to keep back in every block."""


class IpPool(AddressPool):
    """One subnet that all the nodes share."""

    subnet: Text
    """The subnet, in CIDR notation."""
    per_node_block_size: Count
    """How many addresses each node gets."""
    gateway: Text | None = None
    """The subnet's gateway."""


class StaticAllocation(Model):
    """A subnet that is set aside."""

    prefix: Text
    """The subnet, in CIDR notation."""
    node_name: Name | None = None
    """The node that gets it. With none, no node does."""
    gateway: Text | None = None
    """Its gateway."""


class CidrPool(AddressPool):
    """A range that is split into a subnet for each node."""

    cidr: Text
    """The range, in CIDR notation."""
    per_node_network_prefix: Count
    """The prefix length of each node's subnet."""
    gateway_index: Count | None = None
    """The place of the gateway in each subnet."""
    static_allocations: list[StaticAllocation] | None = None
    """Subnets for particular nodes."""
