"""The SR-IOV Network Operator, which splits NICs into virtual functions, and its resources."""

from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Le
from pydantic import BeforeValidator, Field

from pulumi_gpu_operator.core.kubernetes.scheduling import LabelSelector, Requirement
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ATOMIC_LIST, ATOMIC_MAP, LOCAL, Crd, Since
from pulumi_gpu_operator.core.model.scalars import Count, CountOrPercent, Labels, Name, PlainText, Text
from pulumi_gpu_operator.fleet.model.nics import Sriov

from .containers import NetworkImage
from .networks import Network
from .operator import PlacedController


def _switch_as_text(value: object) -> object:
    # YAML reads a bare `on` or `off` as true or false.
    if isinstance(value, bool):
        return "on" if value else "off"
    return value


Switch: TypeAlias = Annotated[Literal["on", "off"], BeforeValidator(_switch_as_text)]
GroupingPolicy: TypeAlias = Annotated[Literal["perPF", "perNIC", "all"] | None, Since("v26.1.0")]
OvsConfig: TypeAlias = Annotated[dict[str, Text] | None, Crd(default={"hw-offload": "true"})]


class OvsOptions(Model):
    """What a bridge and an interface of Open vSwitch both have."""

    external_ids: Annotated[dict[str, Text] | None, Field(alias="externalIDs")] = None
    """Its external_ids column."""
    other_config: dict[str, Text] | None = None
    """Its other_config column."""


class OvsBridge(OvsOptions):
    """An Open vSwitch bridge."""

    datapath_type: PlainText | None = None
    """Its datapath, such as netdev."""
    fail_mode: Literal["secure", "standalone"] | None = None
    """What it does without a controller."""


class OvsInterface(OvsOptions):
    """A NIC's interface on the bridge."""

    type: PlainText | None = None
    """Its type, such as dpdk."""
    options: dict[str, Text] | None = None
    """Its options column."""
    mtu_request: int | None = None
    """The largest packet."""


class OvsUplink(Model):
    """How the NIC joins the bridge."""

    interface: OvsInterface | None = None


class Ovs(Model):
    """Open vSwitch in front of the virtual functions."""

    bridge: OvsBridge | None = None
    uplink: OvsUplink | None = None


class SriovBridge(Model):
    """Software bridges for NICs in switchdev mode."""

    ovs: Ovs | None = None
    grouping_policy: GroupingPolicy = None
    """Which NICs share a bridge."""


class DevlinkParam(Model):
    """A parameter of the NIC's driver."""

    name: PlainText | None = None
    """The parameter."""
    value: Text | None = None
    """Its value."""
    cmode: Literal["runtime", "driverinit", "permanent"] | None = None
    """When it takes effect."""
    apply_on: Literal["PF", "pf", "VF", "vf", "SF", "sf"] | None = None
    """The kind of function that gets it."""


class DevlinkParams(Model):
    """Parameters that are set through devlink."""

    params: list[DevlinkParam] | None = None
    """The parameters."""


class NicSelector(Model):
    """Which NICs to split. A NIC must match all that is set."""

    vendor: PlainText | None = None
    """The PCI vendor id. NVIDIA's NICs have 15b3."""
    device_id: Annotated[PlainText | None, Field(alias="deviceID")] = None
    """The PCI device id."""
    pf_names: list[PlainText] | None = None
    """Interface names."""
    root_devices: list[PlainText] | None = None
    """PCI addresses."""
    net_filter: PlainText | None = None
    """A network of the virtual platform."""


class SriovNodePolicy(Model):
    """Virtual functions on some nodes. Adding, changing or removing one can drain and reboot those nodes."""

    name: Annotated[Name, LOCAL]
    """The SriovNetworkNodePolicy's name."""
    resource_name: PlainText
    """The resource that pods request, after `resourcePrefix`."""
    node_selector: Labels
    """Labels of its nodes."""
    nic_selector: NicSelector
    num_vfs: Count
    """How many virtual functions each NIC gets."""
    is_rdma: bool | None = None
    """Give pods the functions' RDMA devices."""
    link_type: Literal["eth", "ETH", "ib", "IB"] | None = None
    """Ethernet or InfiniBand."""
    device_type: Annotated[Literal["netdevice", "vfio-pci"] | None, Crd(default="netdevice")] = None
    """The functions' driver."""
    mtu: Annotated[int, Ge(1)] | None = None
    """The largest packet."""
    priority: Annotated[Count, Le(99)] | None = None
    """Of two policies for one NIC, the lower number wins."""
    e_switch_mode: Literal["legacy", "switchdev"] | None = None
    """The mode of the NIC's embedded switch."""
    externally_managed: bool | None = None
    """Something else creates the functions."""
    exclude_topology: bool | None = None
    """Do not tell the kubelet the functions' NUMA nodes."""
    need_vhost_net: bool | None = None
    """Also mount /dev/vhost-net."""
    vdpa_type: Literal["virtio", "vhost"] | None = None
    """The vDPA driver."""
    bridge: SriovBridge | None = None
    devlink_params: Annotated[DevlinkParams | None, Since("v26.1.0")] = None


class VirtualFunctionNetwork(Network):
    """A network on which each pod has a virtual function."""

    resource_name: PlainText
    """The `resourceName` of a node policy."""
    capabilities: Text | None = None
    """The CNI capabilities that pods may use, as JSON."""
    meta_plugins: Text | None = None
    """CNI plugins to run afterwards, as JSON objects with commas between them."""


class SriovIbNetwork(VirtualFunctionNetwork):
    """An InfiniBand network of virtual functions."""

    link_state: Literal["auto", "enable", "disable"] | None = None
    """Whether a function's link follows the NIC's."""


class SriovNetwork(SriovIbNetwork):
    """An Ethernet network of virtual functions."""

    vlan: Annotated[Annotated[Count, Le(4094)] | None, Crd(until="25.10", maximum=4096)] = None
    """The VLAN."""
    vlan_proto: Literal["802.1q", "802.1Q", "802.1ad", "802.1AD"] | None = None
    """The VLAN's protocol."""
    vlan_qos: Annotated[Annotated[Count, Le(7)] | None, Field(alias="vlanQoS")] = None
    """The VLAN's priority."""
    min_tx_rate: Count | None = None
    """The least rate of sending, in Mbps."""
    max_tx_rate: Count | None = None
    """The greatest rate of sending, in Mbps."""
    spoof_chk: Switch | None = None
    """Drop packets with another's address."""
    trust: Switch | None = None
    """Let the pod reconfigure its function."""
    log_level: Annotated[Literal["panic", "error", "warning", "info", "debug", ""] | None, Crd(default="info")] = None
    """How much the CNI program logs."""
    log_file: PlainText | None = None
    """Where it logs."""


class OvsOffload(Model):
    """Offloading Open vSwitch to the NIC."""

    name: PlainText | None = None
    """On OpenShift, the MachineConfigPool."""
    other_config: OvsConfig = None
    """Open vSwitch's other_config column."""


class SriovLabelSelector(LabelSelector):
    """Picks objects by their labels."""

    match_expressions: Annotated[list[Requirement] | None, ATOMIC_LIST] = None


class SriovPoolConfig(Model):
    """The pace at which a group of nodes is configured, and its RDMA mode."""

    name: Annotated[Name, LOCAL]
    """The SriovNetworkPoolConfig's name."""
    node_selector: Annotated[SriovLabelSelector | None, ATOMIC_MAP] = None
    max_unavailable: CountOrPercent | None = None
    """How many of the nodes, or what share, are drained at once."""
    rdma_mode: Literal["shared", "exclusive"] | None = None
    """Whether a pod sees only its own RDMA devices. A change reboots the nodes."""
    ovs_hardware_offload_config: OvsOffload | None = None


class SriovDaemonSettings(Model):
    """The settings of the pod that configures each node."""

    log_level: Annotated[Count, Le(2)] | None = None
    """How much it logs."""
    disable_drain: bool | None = None
    """Reconfigure NICs under running pods."""
    configuration_mode: Literal["daemon", "systemd"] | None = None
    """Whether the pod configures the NICs, or a service at boot."""
    disable_plugins: list[Literal["mellanox"]] | None = None
    """Vendors whose firmware it leaves alone."""
    feature_gates: dict[str, bool] | None = None
    """The operator's optional features."""
    config_daemon_env_vars: Annotated[dict[str, Text] | None, Since("v26.1.0")] = None
    """Its environment variables."""


class SriovImages(Model):
    """The images of the SR-IOV operator and of all that it can run."""

    operator: NetworkImage | None = None
    sriov_config_daemon: NetworkImage | None = None
    sriov_cni: NetworkImage | None = None
    ib_sriov_cni: NetworkImage | None = None
    ovs_cni: NetworkImage | None = None
    rdma_cni: NetworkImage | None = None
    sriov_device_plugin: NetworkImage | None = None
    sriov_dra_driver: Annotated[NetworkImage | None, Since("v26.4.0")] = None
    resources_injector: NetworkImage | None = None
    webhook: NetworkImage | None = None
    metrics_exporter: NetworkImage | None = None
    metrics_exporter_kube_rbac_proxy: NetworkImage | None = None


class SriovOperator(SriovDaemonSettings, PlacedController, Sriov):
    """The SR-IOV Network Operator, which gives pods virtual functions. It is deployed when this is set, even empty."""

    pools: list[Name] | None = None
    """The pools to configure, by name. The default is every node with an NVIDIA NIC."""
    images: SriovImages | None = None
    supported_nics: dict[str, PlainText] | None = None
    """By a name, each NIC's vendor, device and virtual function ids: `15b3 1021 101e`. Yours join the release's."""
    node_policies: list[SriovNodePolicy] | None = None
    """Which NICs are split, and how."""
    pool_configs: list[SriovPoolConfig] | None = None
    """Groups of nodes with a pace or an RDMA mode of their own."""
    networks: list[SriovNetwork] | None = None
    """Ethernet networks."""
    ib_networks: list[SriovIbNetwork] | None = None
    """InfiniBand networks."""
