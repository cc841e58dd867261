"""The settings classes that the package exports."""

from pulumi_gpu_operator.clouds.aks.model import AksPool
from pulumi_gpu_operator.clouds.eks.model import EfaDevicePlugin, EfaNetworkArgs, EksPool
from pulumi_gpu_operator.clouds.gke.model import GkePool
from pulumi_gpu_operator.clouds.karpenter.model import KarpenterPool
from pulumi_gpu_operator.clouds.model import Autoscaling, CloudPool
from pulumi_gpu_operator.clouds.oke.addon_model import (
    CertManagerAddon,
    GpuOperatorAddon,
    GpuPluginAddon,
    NetworkOperatorAddon,
    NfdAddon,
    OkeAddons,
    PluginRollingUpdate,
    TopologySpreadConstraint,
)
from pulumi_gpu_operator.clouds.oke.model import OkePool
from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.kubernetes.monitoring import Relabeling, ServiceMonitor
from pulumi_gpu_operator.core.kubernetes.pods import (
    EnvVar,
    OperatorEnvVar,
    PodSecurityContext,
    Probe,
    Resources,
    SecurityProfile,
    SeLinuxOptions,
    Sysctl,
    WindowsOptions,
)
from pulumi_gpu_operator.core.kubernetes.scheduling import (
    Affinity,
    LabelSelector,
    NodeAffinity,
    NodePreference,
    NodeSelector,
    NodeSelectorTerm,
    PodAffinity,
    PodAffinityTerm,
    PodPreference,
    Requirement,
    Toleration,
)
from pulumi_gpu_operator.fleet.model.cluster_facts import ClusterFacts, Installed
from pulumi_gpu_operator.fleet.model.fabric import Fabric
from pulumi_gpu_operator.fleet.model.mirror import Mirror, Proxy, RegistryLogin
from pulumi_gpu_operator.fleet.model.nics import NicClusterPolicy, Sriov
from pulumi_gpu_operator.fleet.model.pools import Infrastructure
from pulumi_gpu_operator.fleet.model.sharing import Mig, MigDevices, Mps, Sharing, TimeSlicing
from pulumi_gpu_operator.fleet.model.thresholds import Thresholds
from pulumi_gpu_operator.gpu.model.alerts import Alerts
from pulumi_gpu_operator.gpu.model.cc_manager import CcManager
from pulumi_gpu_operator.gpu.model.dcgm import Dcgm
from pulumi_gpu_operator.gpu.model.dcgm_exporter import DcgmExporter, ExporterService, HpcJobMapping
from pulumi_gpu_operator.gpu.model.device_plugin import DevicePlugin, DevicePluginConfig, MpsDaemon
from pulumi_gpu_operator.gpu.model.dra_driver import (
    ComputeDomains,
    DraContainer,
    DraDriver,
    DraGpus,
    Healthcheck,
    KubeletPlugin,
)
from pulumi_gpu_operator.gpu.model.driver import (
    Driver,
    DriverManager,
    LicensingConfig,
    Rdma,
    RepoConfig,
    VirtualTopology,
)
from pulumi_gpu_operator.gpu.model.gds import Gdrcopy, Gds
from pulumi_gpu_operator.gpu.model.gfd import Gfd
from pulumi_gpu_operator.gpu.model.kata_manager import KataArtifacts, KataConfig, KataManager, KataRuntimeClass
from pulumi_gpu_operator.gpu.model.metrics import Metric
from pulumi_gpu_operator.gpu.model.mig_manager import MigManager, MigManagerConfig
from pulumi_gpu_operator.gpu.model.node_status_exporter import NodeStatusExporter
from pulumi_gpu_operator.gpu.model.nvidia_driver import (
    NvidiaDriverArgs,
    NvidiaDriverLicensing,
    NvidiaDriverUpgradePolicy,
)
from pulumi_gpu_operator.gpu.model.operand import ConfigFiles, ParsedFiles
from pulumi_gpu_operator.gpu.model.operator import Logging, Operator, OperatorMetrics
from pulumi_gpu_operator.gpu.model.pool_driver import PoolDriver
from pulumi_gpu_operator.gpu.model.rollout import Rollout
from pulumi_gpu_operator.gpu.model.sandbox_device_plugin import KataSandboxDevicePlugin, SandboxDevicePlugin
from pulumi_gpu_operator.gpu.model.shared import (
    Cdi,
    Daemonsets,
    HostPaths,
    MigSettings,
    Psa,
    Psp,
    RollingUpdate,
    SandboxWorkloads,
)
from pulumi_gpu_operator.gpu.model.status import ClusterPolicyStatus, Condition, GpuClusterStatus, NvidiaDriverStatus
from pulumi_gpu_operator.gpu.model.toolkit import Toolkit
from pulumi_gpu_operator.gpu.model.upgrades import Drain, PodDeletion, UpgradePolicy, WaitForCompletion
from pulumi_gpu_operator.gpu.model.validator import Validation, Validator
from pulumi_gpu_operator.gpu.model.vfio_manager import VfioManager
from pulumi_gpu_operator.gpu.model.vgpu_device_manager import VgpuDeviceManager, VgpuDevicesConfig
from pulumi_gpu_operator.gpu.model.vgpu_manager import VgpuManager
from pulumi_gpu_operator.nfd.model.args import NfdPrometheus, NodeFeatureDiscoveryArgs
from pulumi_gpu_operator.nfd.model.daemons import (
    Capabilities,
    ContainerSecurityContext,
    NfdDisruptionBudget,
    NfdGc,
    NfdMaster,
    NfdRbac,
    NfdRollingUpdate,
    NfdServiceAccount,
    NfdTopologyUpdater,
    NfdUpdateStrategy,
    NfdWorker,
)

from .args import GpuOperatorArgs
from .checks import Checks, Waiver
from .lifecycle import Guard, Manage, OnDestroy, Wait
from .merging import merge
from .node_pool import GpuNodePoolArgs
from .pool import Pool
from .standalone import StandaloneDriverArgs, StandaloneNfdArgs
from .verify import BandwidthFloors, DcgmTest, NcclTest, Verify

__all__ = [
    "Affinity",
    "AksPool",
    "Alerts",
    "Autoscaling",
    "BandwidthFloors",
    "Capabilities",
    "CcManager",
    "Cdi",
    "CertManagerAddon",
    "Checks",
    "CloudPool",
    "ClusterFacts",
    "ClusterPolicyStatus",
    "ComputeDomains",
    "Condition",
    "ConfigError",
    "ConfigFiles",
    "ContainerSecurityContext",
    "Daemonsets",
    "Dcgm",
    "DcgmExporter",
    "DcgmTest",
    "DevicePlugin",
    "DevicePluginConfig",
    "DraContainer",
    "DraDriver",
    "DraGpus",
    "Drain",
    "Driver",
    "DriverManager",
    "EfaDevicePlugin",
    "EfaNetworkArgs",
    "EksPool",
    "EnvVar",
    "ExporterService",
    "Fabric",
    "Finding",
    "Gdrcopy",
    "Gds",
    "Gfd",
    "GkePool",
    "GpuClusterStatus",
    "GpuNodePoolArgs",
    "GpuOperatorAddon",
    "GpuOperatorArgs",
    "GpuPluginAddon",
    "Guard",
    "Healthcheck",
    "HostPaths",
    "HpcJobMapping",
    "Image",
    "Infrastructure",
    "Installed",
    "KarpenterPool",
    "KataArtifacts",
    "KataConfig",
    "KataManager",
    "KataRuntimeClass",
    "KataSandboxDevicePlugin",
    "KubeletPlugin",
    "LabelSelector",
    "LicensingConfig",
    "Logging",
    "Manage",
    "Metric",
    "Mig",
    "MigDevices",
    "MigManager",
    "MigManagerConfig",
    "MigSettings",
    "Mirror",
    "Mps",
    "MpsDaemon",
    "NcclTest",
    "NetworkOperatorAddon",
    "NfdAddon",
    "NfdDisruptionBudget",
    "NfdGc",
    "NfdMaster",
    "NfdPrometheus",
    "NfdRbac",
    "NfdRollingUpdate",
    "NfdServiceAccount",
    "NfdTopologyUpdater",
    "NfdUpdateStrategy",
    "NfdWorker",
    "NicClusterPolicy",
    "NodeAffinity",
    "NodeFeatureDiscoveryArgs",
    "NodePreference",
    "NodeSelector",
    "NodeSelectorTerm",
    "NodeStatusExporter",
    "NvidiaDriverArgs",
    "NvidiaDriverLicensing",
    "NvidiaDriverStatus",
    "NvidiaDriverUpgradePolicy",
    "OkeAddons",
    "OkePool",
    "OnDestroy",
    "Operator",
    "OperatorEnvVar",
    "OperatorMetrics",
    "ParsedFiles",
    "PluginRollingUpdate",
    "PodAffinity",
    "PodAffinityTerm",
    "PodDeletion",
    "PodPreference",
    "PodSecurityContext",
    "Pool",
    "PoolDriver",
    "Probe",
    "Proxy",
    "Psa",
    "Psp",
    "Rdma",
    "RegistryLogin",
    "Relabeling",
    "RepoConfig",
    "Requirement",
    "Resources",
    "RollingUpdate",
    "Rollout",
    "SandboxDevicePlugin",
    "SandboxWorkloads",
    "SeLinuxOptions",
    "SecurityProfile",
    "ServiceMonitor",
    "Sharing",
    "Sriov",
    "StandaloneDriverArgs",
    "StandaloneNfdArgs",
    "Sysctl",
    "Thresholds",
    "TimeSlicing",
    "Toleration",
    "Toolkit",
    "TopologySpreadConstraint",
    "UpgradePolicy",
    "Validation",
    "Validator",
    "Verify",
    "VfioManager",
    "VgpuDeviceManager",
    "VgpuDevicesConfig",
    "VgpuManager",
    "VirtualTopology",
    "Wait",
    "WaitForCompletion",
    "Waiver",
    "WindowsOptions",
    "merge",
]
