"""NicClusterPolicy and NicNodePolicy, and their smaller sections."""

from typing import Annotated, Literal

from pydantic import Field

from pulumi_gpu_operator.core.kubernetes.scheduling import NodeAffinity, Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, Crd, Since, cel
from pulumi_gpu_operator.core.model.scalars import Annotations, Count, Labels, Name, PlainText, Reference, Text
from pulumi_gpu_operator.fleet.model.nics import NicClusterPolicy

from .containers import NicComponent, NicContainer, NicEnvVar
from .device_plugins import RdmaSharedDevicePlugin, SriovDevicePlugin
from .driver import OfedDriver

_SHORT_NAME = Crd(minLength=1, maxLength=63, pattern="^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
_FIXED = cel("self == oldSelf", "cannot change: remove nicFirmwareStorage, then add it again")


class Multus(NicComponent):
    """Attaches pods to more networks than the cluster's own."""

    config: Text | None = None
    """Multus's CNI configuration as JSON. By default it is made from the cluster's first network."""


class SecondaryNetwork(Model):
    """The CNI programs that secondary networks need."""

    multus: Multus | None = None
    cni_plugins: NicComponent | None = None
    """The standard plugins, among them macvlan and host-device."""
    ipoib: NicComponent | None = None
    """The plugin for IP over InfiniBand."""


class NvIpam(NicComponent):
    """Gives pods addresses from `ipPools` and `cidrPools`. Removing it deletes every pool."""

    enable_webhook: bool | None = None
    """Refuse invalid pools with a webhook, which needs cert-manager."""


class TelemetryConfig(Model):
    """Your own configuration of the telemetry service."""

    from_config_map: Reference | None = None
    """The ConfigMap that holds it."""


class DocaTelemetryService(NicComponent):
    """Exports the NICs' counters to Prometheus."""

    config: TelemetryConfig | None = None


class IbKubernetes(NicComponent):
    """Puts pods in InfiniBand partitions through the Unified Fabric Manager."""

    ufm_secret: Reference
    """The Secret with the fabric manager's address and login."""
    p_key_guid_pool_range_start: Annotated[PlainText, Field(alias="pKeyGUIDPoolRangeStart")]
    """The first GUID to give out."""
    p_key_guid_pool_range_end: Annotated[PlainText, Field(alias="pKeyGUIDPoolRangeEnd")]
    """The last GUID to give out."""
    periodic_update_seconds: Annotated[Count | None, Crd(default=5)] = None
    """Seconds between updates of the partitions."""


class NicFirmwareStorage(Model):
    """The volume that holds firmware files."""

    create: Annotated[bool | None, Crd(default=True)] = None
    """Create the claim, and do not use one that exists."""
    pvc_name: Annotated[Name | None, _SHORT_NAME, Crd(default="nic-fw-storage-pvc")] = None
    """The claim's name."""
    storage_class_name: Annotated[Name | None, _SHORT_NAME, _FIXED] = None
    """Its storage class. Immutable."""
    available_storage_size: Annotated[
        PlainText | None, Crd(default="1Gi", pattern=r"^(\d+)(Ei|Pi|Ti|Gi|Mi|Ki)$"), _FIXED
    ] = None
    """Its size. Immutable."""


class NicConfigurationOperator(Model):
    """Configures the NICs' firmware. It needs NVIDIA's Maintenance Operator, which you install yourself."""

    operator: Annotated[NicContainer | None, Crd(required=True)] = None
    """Its controller."""
    configuration_daemon: Annotated[NicContainer | None, Crd(required=True)] = None
    """Its pod on each node."""
    env: list[NicEnvVar] | None = None
    """Environment variables of both."""
    log_level: Annotated[Literal["info", "debug"] | None, Crd(default="info")] = None
    """How much both log."""
    nic_firmware_storage: NicFirmwareStorage | None = None


class SpectrumXOperator(NicComponent):
    """Programs the flows of a Spectrum-X fabric."""

    x_plane: Annotated[NicContainer | None, Since("v26.4.0")] = None
    """The service for multi-plane fabrics. The release has no public image for it."""


class GlobalImageSettings(Model):
    """What the NicClusterPolicy's sections take where they set nothing themselves."""

    repository: Text | None = None
    """The registry and path of every image. `mirror` also covers the operator and the driver's init container."""
    version: Text | None = None
    """The tag of every image but those of the driver and the telemetry service, which are numbered apart."""
    image_pull_secrets: list[Reference] | None = None
    """Names of Secrets that give access to the registry."""


class NicClusterPolicySpec(NicClusterPolicy):
    """What the Network Operator runs across the cluster."""

    ofed_driver: OfedDriver | None = None
    rdma_shared_device_plugin: RdmaSharedDevicePlugin | None = None
    sriov_device_plugin: SriovDevicePlugin | None = None
    secondary_network: SecondaryNetwork | None = None
    nv_ipam: NvIpam | None = None
    nic_feature_discovery: NicComponent | None = None
    """Labels nodes with the version of their NIC driver."""
    doca_telemetry_service: DocaTelemetryService | None = None
    ib_kubernetes: IbKubernetes | None = None
    nic_configuration_operator: NicConfigurationOperator | None = None
    spectrum_x_operator: SpectrumXOperator | None = None
    node_affinity: NodeAffinity | None = None
    """The nodes of its DaemonSets. With a NIC driver, the default is the pools that have a fabric."""
    deployment_node_affinity: NodeAffinity | None = None
    """The nodes of its Deployments. The default follows `infrastructure`."""
    global_: Annotated[GlobalImageSettings | None, Field(alias="global"), Since("v26.4.0")] = None


class NicNodePolicy(Model):
    """A NIC driver and device plugins for some nodes, in place of those for the whole cluster."""

    name: Annotated[Name, LOCAL]
    """Its name, which joins the names of its DaemonSets."""
    node_selector: Labels | None = None
    """Labels of its nodes."""
    tolerations: list[Toleration] | None = None
    """The taints that its DaemonSets tolerate. The pools that it may select add theirs."""
    ofed_driver: OfedDriver | None = None
    rdma_shared_device_plugin: RdmaSharedDevicePlugin | None = None
    sriov_device_plugin: SriovDevicePlugin | None = None
    labels: Labels | None = None
    """Accepted by the operator, which puts them on nothing."""
    annotations: Annotations | None = None
    """Accepted by the operator, which puts them on nothing."""
