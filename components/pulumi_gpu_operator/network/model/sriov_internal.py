"""The SR-IOV operator's resources that have no settings here. Only their CRDs are made from these."""

from typing import Annotated, Literal, TypeAlias

from annotated_types import Le
from pydantic import Field

from pulumi_gpu_operator.core.kubernetes.scheduling import NodeSelector
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ATOMIC_MAP, Since
from pulumi_gpu_operator.core.model.scalars import Count, Int64

from .sriov import (
    DevlinkParams,
    GroupingPolicy,
    OvsBridge,
    OvsConfig,
    OvsUplink,
    SriovDaemonSettings,
    SriovLabelSelector,
    VirtualFunctionNetwork,
)

Vlan: TypeAlias = Annotated[Count, Le(4095)]


class OperatorConfig(SriovDaemonSettings):
    """The SR-IOV operator's own settings."""

    config_daemon_node_selector: dict[str, str] | None = None
    enable_injector: bool | None = None
    enable_operator_webhook: bool | None = None
    enable_ovs_offload: bool | None = None
    use_cdi: Annotated[bool | None, Field(alias="useCDI")] = None


class OperatorStatus(Model):
    injector: str | None = None
    operator_webhook: str | None = None


class NoStatus(Model):
    """The operator reports nothing here."""


class Trunk(Model):
    id: Vlan | None = None
    min_id: Annotated[Vlan | None, Field(alias="minID")] = None
    max_id: Annotated[Vlan | None, Field(alias="maxID")] = None


class OvsNetwork(VirtualFunctionNetwork):
    """A network of virtual functions behind Open vSwitch."""

    bridge: str | None = None
    interface_type: str | None = None
    mtu: int | None = None
    vlan: Vlan | None = None
    trunk: list[Trunk] | None = None


class NodeUplink(OvsUplink):
    name: str | None = None
    pci_address: str


class NodeBridge(Model):
    name: str
    bridge: OvsBridge | None = None
    uplinks: list[NodeUplink] | None = None


class NodeBridges(Model):
    grouping_policy: GroupingPolicy = None
    ovs: list[NodeBridge] | None = None


class NodeSystem(Model):
    ovs_config: OvsConfig = None
    rdma_mode: Literal["shared", "exclusive"] | None = None


class PciFunction(Model):
    pci_address: str
    name: str | None = None
    mtu: int | None = None
    devlink_params: Annotated[DevlinkParams | None, Since("v26.1.0")] = None


class PhysicalFunction(PciFunction):
    num_vfs: int | None = None
    link_type: str | None = None
    e_switch_mode: str | None = None
    externally_managed: bool | None = None


class FunctionGroup(Model):
    policy_name: str | None = None
    resource_name: str | None = None
    vf_range: str | None = None
    device_type: str | None = None
    vdpa_type: str | None = None
    is_rdma: bool | None = None
    mtu: int | None = None


class WantedInterface(PhysicalFunction):
    vf_groups: list[FunctionGroup] | None = None


class FoundFunction(PciFunction):
    vendor: str | None = None
    device_id: Annotated[str | None, Field(alias="deviceID")] = None
    driver: str | None = None
    mac: str | None = None


class VirtualFunction(FoundFunction):
    vf_id: Annotated[int, Field(alias="vfID")]
    vlan: Annotated[int | None, Field(alias="Vlan")] = None
    assigned: str | None = None
    guid: str | None = None
    representor_name: str | None = None
    vdpa_type: str | None = None


class FoundInterface(FoundFunction, PhysicalFunction):
    vfs: Annotated[list[VirtualFunction] | None, Field(alias="Vfs")] = None
    totalvfs: int | None = None
    alt_names: Annotated[list[str] | None, Since("v26.4.0")] = None
    link_admin_state: str | None = None
    link_speed: str | None = None
    net_filter: str | None = None


class NodeState(Model):
    bridges: NodeBridges | None = None
    system: NodeSystem | None = None


class WantedNodeState(NodeState):
    """What the policies ask of one node."""

    interfaces: list[WantedInterface] | None = None


class FoundNodeState(NodeState):
    """What the node has."""

    interfaces: list[FoundInterface] | None = None
    sync_status: str | None = None
    last_sync_error: str | None = None


class AttributeValue(Model):
    boolean: Annotated[bool | None, Field(alias="bool")] = None
    number: Annotated[Int64 | None, Field(alias="int")] = None
    string: str | None = None
    version: str | None = None


class DeviceAttributes(Model):
    """Attributes that the DRA driver publishes for devices."""

    attributes: dict[str, AttributeValue] | None = None


class ResourceFilter(Model):
    vendors: list[str] | None = None
    devices: list[str] | None = None
    drivers: list[str] | None = None
    pci_addresses: list[str] | None = None
    pf_names: list[str] | None = None
    pf_pci_addresses: Annotated[list[str] | None, Field(alias="pfPciAddresses")] = None


class ResourceConfig(Model):
    device_attributes_selector: Annotated[SriovLabelSelector | None, ATOMIC_MAP] = None
    resource_filters: list[ResourceFilter] | None = None


class ResourcePolicy(Model):
    """Which devices the DRA driver publishes."""

    configs: list[ResourceConfig] | None = None
    node_selector: Annotated[NodeSelector | None, ATOMIC_MAP] = None
