"""Oracle's managed add-ons. The GPU Operator's and NFD's own settings stay in their usual sections."""

from typing import Annotated, Literal, TypeAlias

from pulumi_gpu_operator.core.kubernetes.pods import Resources
from pulumi_gpu_operator.core.kubernetes.scheduling import Affinity, LabelSelector, Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import (
    LABEL_KEY,
    Count,
    CountOrPercent,
    FileName,
    HostPath,
    Labels,
    PlainText,
    Syntax,
    Text,
)
from pulumi_gpu_operator.fleet.model.nics import NicClusterPolicy, Sriov

AddonVersion: TypeAlias = Annotated[str, Syntax(r"auto|v?\d+\.\d+\.\d+(-\w+)?", "a version such as v25.10.1, or auto")]


class Addon(Model):
    """One of OKE's add-ons."""

    version: AddonVersion | None = None
    """A version to stay on, or `auto` to let Oracle update it. Operators default to the newest, others to `auto`."""
    arguments: dict[PlainText, Text] | None = None
    """Arguments that have no field here, by Oracle's key. They are sent as they are."""


class OperatorAddon(Addon):
    """An add-on that finds its nodes by NFD's labels."""

    skip_node_feature_discovery_dependency_check: bool | None = None
    """Install it without looking for NFD first. For a cluster whose NFD is not Oracle's."""


class GpuOperatorAddon(OperatorAddon):
    """Oracle's own settings of the NvidiaGpuOperator add-on."""

    enabled: bool | None = None
    """On unless this is false."""
    disable_nvidia_gpu_plugin: bool | None = None
    """Switch off OKE's standalone device plugin. On by default while the operator runs a plugin of its own."""


class NfdAddon(Addon):
    """Oracle's own settings of the NodeFeatureDiscovery add-on, which `nfd.enabled` switches."""

    master_custom_config_data: Text | None = None
    """The text of the ConfigMap node-feature-discovery-master-custom-conf."""
    worker_custom_config_data: Text | None = None
    """The text of the ConfigMap node-feature-discovery-worker-custom-conf."""


class NetworkOperatorAddon(OperatorAddon):
    """The NvidiaNetworkOperator add-on, for RDMA and SR-IOV. It is installed when this is set, even empty."""

    node_selectors: Labels | None = None
    """Labels of the nodes that the operator may run on. The default follows `infrastructure`."""
    tolerations: list[Toleration] | None = None
    """The taints that the operator tolerates. `infrastructure` adds its own."""
    affinity: Affinity | None = None
    resources: Resources | None = None
    cni_bin_directory: HostPath | None = None
    """Where the container runtime looks for CNI programs. The default is /opt/cni/bin."""
    cni_network_directory: HostPath | None = None
    """Where it looks for CNI configuration. The default is /etc/cni/net.d."""
    admission_controllers: bool | None = None
    """Refuse invalid networking resources with a webhook, which needs cert-manager."""
    nic_cluster_policy: NicClusterPolicy | None = None
    sriov: Sriov | None = None
    vf_creation_mode: Literal["custom", "sriovNetworkOperator"] | None = None
    """What creates virtual functions: Oracle's own logic (`custom`, the default) or the SR-IOV operator."""
    customize_vf_creation_config_map: bool | None = None
    """Keep the add-on from creating the ConfigMap vf-shape-config. `vfShapeConfig` implies it."""
    vf_shape_config: dict[FileName, Text] | None = None
    """The files of your own vf-shape-config, by name."""


class PluginRollingUpdate(Model):
    """The pace of the standalone plugin's update."""

    max_surge: CountOrPercent | None = None
    """How many nodes, or what share, may run the old and the new pod together."""
    max_unavailable: CountOrPercent | None = None
    """How many nodes, or what share, may be without the pod at once."""


class TopologySpreadConstraint(Model):
    """Spreads pods over zones or other groups of nodes."""

    max_skew: Count
    """The greatest difference in pods between two groups."""
    topology_key: Annotated[str, Syntax(LABEL_KEY, "a label key")]
    """The node label that defines the groups."""
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    """What happens to a pod that would exceed the skew."""
    label_selector: LabelSelector | None = None
    match_label_keys: list[PlainText] | None = None
    """Labels whose values the counted pods must share with this one."""
    min_domains: Count | None = None
    """The least number of groups."""
    node_affinity_policy: Literal["Honor", "Ignore"] | None = None
    """Whether only nodes that the pod selects count."""
    node_taints_policy: Literal["Honor", "Ignore"] | None = None
    """Whether only nodes whose taints the pod tolerates count."""


class PlacedAddon(Addon):
    """An add-on that takes the arguments common to most of them."""

    affinity: Affinity | None = None
    node_selectors: Labels | None = None
    """Labels of the nodes that it runs on."""
    tolerations: list[Toleration] | None = None
    """The taints that it tolerates."""
    rolling_update: PluginRollingUpdate | None = None
    topology_spread_constraints: list[TopologySpreadConstraint] | None = None
    """How its pods are spread."""


class GpuPluginAddon(PlacedAddon):
    """The NvidiaGpuPlugin add-on: the standalone device plugin that OKE installs by itself. Set this to manage it."""

    device_id_strategy: Literal["uuid", "index"] | None = None
    """How a GPU is named to the runtime. The default is uuid."""
    device_list_strategy: list[Literal["envvar", "volume-mounts", "cdi-annotations", "cdi-cri"]] | None = None
    """How the runtime learns a container's GPUs. The default is envvar."""
    driver_root: HostPath | None = None
    """The root of the driver's files on the node. The default is /."""
    fail_on_init_error: bool | None = None
    """Exit when the GPUs cannot be read, as it does by default, rather than wait."""
    mig_strategy: Literal["none", "single", "mixed"] | None = None
    """How MIG instances are advertised. The default is none."""
    pass_device_specs: bool | None = None
    """Give the kubelet the device nodes' paths, which the CPU manager's static policy needs."""
    use_config_file: bool | None = None
    """Read the ConfigMap nvidia-device-plugin-config in kube-system."""
    resources: Resources | None = None


class CertManagerAddon(PlacedAddon):
    """The CertManager add-on."""

    enabled: bool | None = None
    """By default it is installed when a webhook needs it, unless `cluster.installed.certManager` is true."""
    num_of_replicas: Count | None = None
    """How many pods each of its Deployments has."""


class OkeAddons(Model):
    """Delivers the stack as OKE's managed add-ons, in place of objects of our own. An empty one will do."""

    cluster_id: Text | None = None
    """The OCID of an enhanced cluster. Only deploying needs it."""
    gpu_operator: GpuOperatorAddon | None = None
    nfd: NfdAddon | None = None
    network_operator: NetworkOperatorAddon | None = None
    gpu_plugin: GpuPluginAddon | None = None
    cert_manager: CertManagerAddon | None = None
