"""The two device plugins, which advertise NICs as resources that pods request."""

from typing import Annotated, Literal

from annotated_types import Ge, MinLen
from pydantic import Field, Tag

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Count, PlainText, Syntax
from pulumi_gpu_operator.fleet.model.nics import ResourcePrefix

from .containers import AS_TEXT, JsonText, NicComponent, text_or


class RdmaSelectors(Model):
    """Which NICs a shared resource stands for. A NIC must match every list that is set."""

    vendors: list[PlainText] | None = None
    """PCI vendor ids. NVIDIA's NICs have 15b3."""
    device_ids: Annotated[list[PlainText] | None, Field(alias="deviceIDs")] = None
    """PCI device ids, such as 1021 for ConnectX-7."""
    drivers: list[PlainText] | None = None
    """Kernel drivers, such as mlx5_core."""
    if_names: list[PlainText] | None = None
    """Interface names."""
    link_types: list[PlainText] | None = None
    """`infiniband` or `ether`."""


class RdmaResource(Model):
    """A resource that gives a pod all the matching NICs, which it shares with other pods."""

    resource_name: Annotated[str, Syntax(r"[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?", "letters, digits, -, _ and .")]
    """The name after the prefix."""
    resource_prefix: ResourcePrefix | None = None
    """What the name starts with. The default is rdma."""
    rdma_hca_max: Annotated[int, Ge(1)]
    """How many pods of a node can hold it at once."""
    selectors: RdmaSelectors | None = None
    devices: list[PlainText] | None = None
    """Interface names, in place of `selectors`."""


class RdmaSharedConfig(Model):
    """The configuration of the shared RDMA device plugin."""

    config_list: Annotated[list[RdmaResource], MinLen(1)]
    """The resources to advertise."""
    periodic_update_interval: Count | None = None
    """Seconds between searches for NICs. Zero searches once."""


class RdmaSharedDevicePlugin(NicComponent):
    """Lets the pods of a node share its RDMA devices."""

    config: Annotated[
        Annotated[JsonText | Annotated[RdmaSharedConfig, Tag("RdmaSharedConfig")], text_or(RdmaSharedConfig)] | None,
        AS_TEXT,
    ] = None
    """The resources. JSON text is passed on as it is."""
    use_cdi: bool | None = None
    """Hand devices to the runtime through the Container Device Interface."""


class SriovSelectors(Model):
    """Which devices a resource counts. A device must match all that is set."""

    vendors: list[PlainText] | None = None
    """PCI vendor ids. NVIDIA's NICs have 15b3."""
    devices: list[PlainText] | None = None
    """PCI device ids."""
    drivers: list[PlainText] | None = None
    """Kernel drivers."""
    pci_addresses: list[PlainText] | None = None
    """The devices' own PCI addresses."""
    root_devices: list[PlainText] | None = None
    """PCI addresses of their physical functions."""
    pf_names: list[PlainText] | None = None
    """Interface names of their physical functions."""
    link_types: list[PlainText] | None = None
    """`infiniband` or `ether`."""
    ddp_profiles: list[PlainText] | None = None
    """Dynamic Device Personalization profiles."""
    aux_types: list[PlainText] | None = None
    """Types of auxiliary device, such as sf."""
    is_rdma: bool | None = None
    """Count only RDMA devices, and mount them in the pod."""
    need_vhost_net: bool | None = None
    """Also mount /dev/vhost-net."""
    vdpa_type: PlainText | None = None
    """The vDPA driver, virtio or vhost."""


class SriovResource(Model):
    """A resource of which each unit is one device, for one pod alone."""

    resource_name: Annotated[str, Syntax(r"[A-Za-z0-9]([\w.]*[A-Za-z0-9])?", "letters, digits, _ and ., without -")]
    """The name after the prefix."""
    resource_prefix: ResourcePrefix | None = None
    """What the name starts with. Set nvidia.com for a HostDeviceNetwork."""
    device_type: Literal["netDevice", "auxNetDevice", "accelerator"] | None = None
    """The kind of device. The default is netDevice."""
    exclude_topology: bool | None = None
    """Do not tell the kubelet the devices' NUMA nodes."""
    selectors: SriovSelectors | None = None


class SriovPluginConfig(Model):
    """The configuration of the SR-IOV device plugin."""

    resource_list: Annotated[list[SriovResource], MinLen(1)]
    """The resources to advertise."""


class SriovDevicePlugin(NicComponent):
    """Advertises whole NICs, or virtual functions that already exist. `sriov` creates virtual functions."""

    config: Annotated[
        Annotated[JsonText | Annotated[SriovPluginConfig, Tag("SriovPluginConfig")], text_or(SriovPluginConfig)] | None,
        AS_TEXT,
    ] = None
    """The resources. JSON text is passed on as it is."""
    use_cdi: bool | None = None
    """Hand devices to the runtime through the Container Device Interface."""
