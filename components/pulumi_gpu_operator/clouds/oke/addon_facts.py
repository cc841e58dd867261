"""OKE's add-ons: their versions, and each argument with its place in the model. As Oracle listed them in 2026-09."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from pulumi_gpu_operator.core.tree import Path, Tree, split_path

DOCS = "https://docs.oracle.com/en-us/iaas/Content/ContEng/Tasks"
Encoding: TypeAlias = Literal["text", "switch", "count", "json", "yaml", "commas"]


class Argument(NamedTuple):
    at: Path
    encoding: Encoding
    appended: bool = False
    """Whether the add-on adds the list to its own, where others replace theirs."""


@dataclass(frozen=True)
class AddonFacts:
    name: str
    own: Path
    """Where the model keeps its version and Oracle's own switches."""
    source: str
    arguments: dict[str, Argument]
    plain_default: tuple[str, str]
    """One argument with Oracle's default, to send where there is no other: the provider ignores an empty list."""
    versions: tuple[str, ...] = ()
    """Oldest first. Empty where Oracle chooses unless told."""
    unused: tuple[str, ...] = ()
    """The common arguments that Oracle says it ignores."""
    instead: dict[str, str] = field(default_factory=dict)
    """What Oracle offers in place of a common argument."""


def _same(encoding: Encoding, keys: str, under: str = "") -> dict[str, Argument]:
    """Arguments that are spelt as the model's paths are."""
    return {key: Argument((*split_path(under), *split_path(key)), encoding) for key in keys.split()}


def _network(path: str, encoding: Encoding) -> Argument:
    return Argument(("okeAddons", "networkOperator", *split_path(path)), encoding)


_SKIP = "skipNodeFeatureDiscoveryDependencyCheck"
_COMMON = "affinity nodeSelectors tolerations rollingUpdate topologySpreadConstraints"
_SRIOV = "sriov-network-operator.operator"

CERT_MANAGER = AddonFacts(
    "CertManager",
    ("okeAddons", "certManager"),
    f"{DOCS}/contengconfiguringclusteraddons-configurationarguments.htm",
    _same("json", _COMMON, "okeAddons.certManager") | _same("count", "numOfReplicas", "okeAddons.certManager"),
    plain_default=("numOfReplicas", "1"),
)

NFD = AddonFacts(
    "NodeFeatureDiscovery",
    ("okeAddons", "nfd"),
    f"{DOCS}/configuration-arguments-node-feature-discovery-plugin.htm",
    {
        **_same("json", "master.tolerations master.affinity master.resources master.extraArgs", "nfd"),
        **_same("json", "master.annotations worker.resources worker.extraArgs worker.annotations", "nfd"),
        **_same("json", "worker.nodeSelector", "nfd"),
        **_same("yaml", "master.config worker.config", "nfd"),
        **_same("count", "master.replicaCount", "nfd"),
        **_same("text", "priorityClassName worker.priorityClassName", "nfd"),
        "worker.tolerations": Argument(("nfd", "worker", "tolerations"), "json", appended=True),
        "master.customConfigData": Argument(("okeAddons", "nfd", "masterCustomConfigData"), "text"),
        "worker.customConfigData": Argument(("okeAddons", "nfd", "workerCustomConfigData"), "text"),
    },
    plain_default=("master.replicaCount", "1"),
    unused=("rollingUpdate", "topologySpreadConstraints"),
    instead={
        "affinity": "master.affinity",
        "nodeSelectors": "worker.nodeSelector",
        "numOfReplicas": "master.replicaCount",
        "tolerations": "master.tolerations` or `worker.tolerations",
    },
)

GPU_OPERATOR = AddonFacts(
    "NvidiaGpuOperator",
    ("okeAddons", "gpuOperator"),
    f"{DOCS}/configuration-arguments-nvidia-gpu-operator.htm",
    {
        **_same("switch", f"{_SKIP} disableNvidiaGpuPlugin", "okeAddons.gpuOperator"),
        **_same("switch", "cdi.enabled cdi.default dcgm.enabled dcgmExporter.enabled migManager.enabled"),
        **_same("switch", "devicePlugin.enabled toolkit.enabled driver.rdma.enabled driver.rdma.useHostMofed"),
        **_same("switch", "dcgmExporter.serviceMonitor.enabled dcgmExporter.serviceMonitor.honorLabels"),
        **_same("json", "daemonsets.labels daemonsets.annotations daemonsets.tolerations operator.resources"),
        **_same("json", "dcgm.args dcgm.env dcgmExporter.env dcgmExporter.resources migManager.env"),
        **_same("json", "dcgmExporter.serviceMonitor.additionalLabels dcgmExporter.serviceMonitor.relabelings"),
        **_same("json", "migManager.resources devicePlugin.args devicePlugin.env devicePlugin.resources"),
        **_same("json", "toolkit.env toolkit.resources"),
        **_same("text", "daemonsets.rollingUpdate.maxUnavailable dcgmExporter.service.internalTrafficPolicy"),
        **_same("text", "dcgmExporter.serviceMonitor.interval dcgmExporter.config.name migManager.config.name"),
        **_same("text", "migManager.gpuClientsConfig.name devicePlugin.config.name devicePlugin.mps.root"),
        **_same("text", "toolkit.installDir mig.strategy operator.logging.level"),
        **_same("text", "hostPaths.rootFS hostPaths.driverInstallDir"),
        "dcgm.containerResources": Argument(("dcgm", "resources"), "json"),
    },
    plain_default=("operator.logging.level", "info"),
    versions=("v25.3.3", "v25.3.4", "v25.10.0", "v25.10.1"),
    unused=("affinity", "nodeSelectors", "numOfReplicas", "topologySpreadConstraints"),
    instead={"rollingUpdate": "daemonsets.rollingUpdate.maxUnavailable", "tolerations": "daemonsets.tolerations"},
)

GPU_PLUGIN = AddonFacts(
    "NvidiaGpuPlugin",
    ("okeAddons", "gpuPlugin"),
    f"{DOCS}/configuration-arguments-nvidia-gpu-plugin.htm",
    {
        **_same("text", "deviceIdStrategy driverRoot migStrategy", "okeAddons.gpuPlugin"),
        **_same("switch", "failOnInitError passDeviceSpecs useConfigFile", "okeAddons.gpuPlugin"),
        **_same("commas", "deviceListStrategy", "okeAddons.gpuPlugin"),
        **_same("json", _COMMON, "okeAddons.gpuPlugin"),
        "nvidia-gpu-device-plugin.ContainerResources": Argument(("okeAddons", "gpuPlugin", "resources"), "json"),
    },
    plain_default=("migStrategy", "none"),
    unused=("numOfReplicas",),
)

NETWORK_OPERATOR = AddonFacts(
    "NvidiaNetworkOperator",
    ("okeAddons", "networkOperator"),
    f"{DOCS}/configuration-arguments-nvidia-network-operator.htm",
    {
        "operator.nodeSelectors": _network("nodeSelectors", "json"),
        "operator.tolerations": _network("tolerations", "json"),
        "operator.affinity": _network("affinity", "json"),
        "operator.resources": _network("resources", "json"),
        "operator.cniBinDirectory": _network("cniBinDirectory", "text"),
        "operator.cniNetworkDirectory": _network("cniNetworkDirectory", "text"),
        "operator.admissionControllers.enabled": _network("admissionControllers", "switch"),
        "nicClusterPolicy.tolerations": _network("nicClusterPolicy.tolerations", "json"),
        "nicClusterPolicy.deploymentTolerations": _network("nicClusterPolicy.deploymentTolerations", "json"),
        "sriovNetworkOperator.enabled": _network("sriov.enabled", "switch"),
        f"{_SRIOV}.resourcePrefix": _network("sriov.resourcePrefix", "text"),
        f"{_SRIOV}.admissionControllers.enabled": _network("sriov.admissionControllers", "switch"),
        f"{_SRIOV}.sriovOperatorConfig.configDaemonNodeSelectors": _network("sriov.configDaemonNodeSelectors", "json"),
        "vfCreationMode": _network("vfCreationMode", "text"),
        "customizeVfCreationConfigMap": _network("customizeVfCreationConfigMap", "switch"),
        _SKIP: _network(_SKIP, "switch"),
    },
    plain_default=("operator.cniBinDirectory", "/opt/cni/bin"),
    versions=("v25.4.0", "v25.7.0", "v25.10.0"),
    unused=("numOfReplicas", "rollingUpdate", "topologySpreadConstraints"),
    instead={
        "affinity": "operator.affinity",
        "nodeSelectors": "operator.nodeSelectors",
        "tolerations": "operator.tolerations",
    },
)

# In the order of installation, as in terraform/oke-addons.tf of github.com/oracle-quickstart/oci-hpc-oke.
ADDONS = {addon.name: addon for addon in (CERT_MANAGER, NFD, GPU_PLUGIN, GPU_OPERATOR, NETWORK_OPERATOR)}

# Where the GPU Operator's add-on departs from the chart of the same version.
GPU_OPERATOR_DEFAULTS: Tree = {"platform": "oke", "driver": {"enabled": False}, "migManager": {"enabled": False}}

NETWORK_NAMESPACE = "nvidia-network-operator"
VF_SHAPES = "vf-shape-config"
MOFED_READY = {"network.nvidia.com/operator.mofed.wait": "false"}
SRIOV_SELECTOR = {"beta.kubernetes.io/os": "linux", **MOFED_READY}
NETWORK_OPERATOR_DEFAULTS: Tree = {
    "resources": {"limits": {"cpu": "500m", "memory": "128Mi"}, "requests": {"cpu": "5m", "memory": "64Mi"}},
    "cniBinDirectory": "/opt/cni/bin",
    "cniNetworkDirectory": "/etc/cni/net.d",
    "admissionControllers": False,
    "sriov": {"enabled": False, "resourcePrefix": "nvidia.com", "admissionControllers": False},
    "vfCreationMode": "custom",
    "customizeVfCreationConfigMap": False,
}
