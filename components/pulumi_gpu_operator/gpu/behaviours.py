"""What the GPU Operator and its chart do in some releases only. Ask with `release.has(behaviours.NAME)`."""

from pulumi_gpu_operator.core.release import Behaviour

# The custom resources.
GPU_CLUSTER = Behaviour(since="26.7")
"""There is a GPUCluster, with the DRA driver and the ComputeDomain kinds."""
DEFAULT_RUNTIME_REQUIRED = Behaviour(until="25.10")
"""The CRD requires `operator.defaultRuntime`, so the API server writes it into every ClusterPolicy."""
SUPPORTS_NETWORK_OPERATOR = Behaviour(since="25.3")
"""NVIDIA supports it beside the Network Operator releases that this library ships."""

# The operator's own objects.
CLUSTER_ROLE_LENT_TO_NFD = Behaviour(until="24.9")
"""The operator's ClusterRole is bound to NFD's service account too."""
OPERATOR_READS_OWN_OS = Behaviour(until="25.10")
"""The operator chooses package paths by the OS of its own node, whose /etc/os-release it mounts."""
VALIDATOR_IMAGE_VARIABLE = Behaviour(since="26.7")
"""The operator's Deployment names the validator's image in VALIDATOR_IMAGE."""
CONFIDENTIAL_FEATURE_RULES = Behaviour(until="25.10")
"""The NodeFeatureRule detects confidential computing. Later it labels loaded kernel modules."""

# Drivers.
KERNEL_MODULE_TYPE = Behaviour(since="25.3")
"""`kernelModuleType` picks the kernel modules, in the place of `useOpenKernelModules`."""
DRIVER_MANAGER_CHECKS_VARIABLES = Behaviour(since="25.10")
"""The driver manager exits on a variable that it cannot parse. Before, it is a script that takes any text."""
LICENCE_IN_SECRET = Behaviour(since="25.10")
"""The vGPU licence belongs in a Secret, and a ConfigMap is deprecated."""
DRIVER_CONFIG_DIGEST = Behaviour(since="26.3")
"""An NVIDIADriver's pod carries a digest of its settings, taken as they are written."""
SUSE_PRECOMPILED_MOUNTS_MODULES = Behaviour(since="26.3.1")
"""On SUSE, a precompiled driver's pod mounts the node's /lib/modules."""
NVIDIA_DRIVERS_NEED_SWITCH = Behaviour(since="26.3")
"""NVIDIADrivers are served only with `driver.useNvidiaDriverCRD`."""
NVIDIA_DRIVERS_NEED_POLICY = Behaviour(until="26.3")
"""No NVIDIADriver is served without a ClusterPolicy."""
FALLBACK_DRIVER = Behaviour(since="26.7")
"""An NVIDIADriver marked `default` serves the nodes that no other selects."""
DRIVER_OWNER_LABEL = Behaviour(since="26.7")
"""The operator assigns each node to an NVIDIADriver with a label of its own."""
DRIVER_SELECTS_MAJOR_OS = Behaviour(since="26.7")
"""Where a driver's tag has only the major version of the OS, its pods select nodes by that."""
PARTIAL_IMAGE_REFUSED = Behaviour(since="26.7")
"""An image with only some of repository, name and version is an error."""

# Driver upgrades.
UPGRADE_POLICY_PER_DRIVER = Behaviour(since="26.7")
"""Each NVIDIADriver has its own upgrade policy. Before, the ClusterPolicy's holds for all."""
DRIVER_RESTARTS_IN_PLACE = Behaviour(since="26.7")
"""A driver pod whose installed driver stays the same is restarted without evicting GPU pods."""
GRADUAL_MOVE_TO_NVIDIA_DRIVERS = Behaviour(since="26.7")
"""NVIDIADrivers take over from the ClusterPolicy's driver under the upgrade policy, and not all at once."""
UPGRADES_PANIC_WITHOUT_DRAIN = Behaviour(until="26.3")
"""The upgrade controller panics on an automatic policy with no `drain` section."""

# The toolkit and the runtime.
RUNTIME_SOCKET_OVERWRITTEN = Behaviour(since="24.9")
"""The operator sets the toolkit's RUNTIME_SOCKET itself."""
NATIVE_CDI = Behaviour(since="25.10")
"""With CDI on, the container runtime injects the devices itself, and `cdi.default` is not read."""
NRI_PLUGIN = Behaviour(since="26.3")
"""The toolkit can run as an NRI plugin, and the operator then deletes its runtime classes."""
NRI_LEAVES_RUNTIME_ALONE = Behaviour(since="26.7")
"""With the NRI plugin, the toolkit is given neither the runtime's configuration nor its socket."""
NRI_NEEDS_TOOLKIT = Behaviour(since="26.7")
"""The controller stops if the NRI plugin is on and the toolkit is off."""

# The device plugin, GFD and MIG.
GFD_IMEX_INIT = Behaviour(since="24.9", until="24.9")
"""GFD's pod has an init container that copies the IMEX configuration."""
PLUGIN_VARIABLES_WIN = Behaviour(since="25.3.3")
"""The user's variables for the device plugin win over those that the operator sets for CDI."""
PLUGIN_READS_GDRCOPY = Behaviour(since="25.10")
"""The device plugin is told whether GDRCopy is on."""
MIG_LAYOUTS_GENERATED = Behaviour(since="26.3")
"""With no file named, the MIG manager generates its layouts, which is not the same as naming the built-in file."""

# The validator.
VALIDATES_GDS = Behaviour(until="25.10")
"""The validator has a step for GDS."""
VALIDATES_GDRCOPY = Behaviour(since="25.10", until="25.10")
"""The validator has a step for GDRCopy."""
LEFTOVER_VALIDATOR_SECRETS = Behaviour(until="25.10")
"""Two pods with no validation step still get the validator's pull secrets."""
VALIDATION_STEPS_HAVE_RESOURCES = Behaviour(since="26.7")
"""The validation containers in other pods take `validator.resources`."""

# Monitoring.
EXPORTER_INIT_ON_OPENSHIFT = Behaviour(until="25.10")
"""On OpenShift the exporter's pod has an init container of `operator.initContainer`."""
EXPORTER_VARIABLES_ONLY_ON_OPENSHIFT = Behaviour(since="25.3.3", until="25.3")
"""The operator drops `dcgmExporter.env` on any other platform."""
MISSING_MONITOR_CRD_BLOCKS = Behaviour(until="26.3")
"""A ServiceMonitor that is asked for without its CRD keeps the policy from becoming ready."""
OPERATOR_MONITOR_ALWAYS_CREATED = Behaviour(since="26.7")
"""The operator creates its own ServiceMonitor even when that is switched off."""
EXPORTER_HAS_PROBES = Behaviour(since="26.7")
"""The exporter's pod is probed on port 9400."""
EXPORTER_SERVES_RESERVED_MEMORY = Behaviour(since="25.3.3")
"""The exporter's default metrics include DCGM_FI_DEV_FB_RESERVED."""
EXPORTER_NVLINK_TRAFFIC_IS_GAUGE = Behaviour(since="26.7")
"""The exporter's default list has DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL as a gauge, and not as a counter."""
OPERATOR_MONITOR_TAKES_LABELS = Behaviour(since="26.7")
"""The operator's own ServiceMonitor can be given labels."""

# Virtual machines and Kata.
VGPU_DEVICE_MANAGER_SEES_DRIVER = Behaviour(since="25.10")
"""The vGPU device manager mounts the driver's folder."""
VGPU_TOOLKIT_HAS_RESOURCES = Behaviour(since="25.10")
"""On OpenShift the vGPU manager's Driver Toolkit container takes `driver.resources`."""
VGPU_DEVICE_MANAGER_PLACED = Behaviour(since="26.7")
"""The vGPU device manager takes the tolerations and priority class in `daemonsets`."""
CC_MANAGER_NEEDS_CAPABLE_LABEL = Behaviour(until="25.10")
"""The CC manager runs only on nodes labelled nvidia.com/cc.capable."""
SANDBOX_MODES = Behaviour(since="26.3")
"""`sandboxWorkloads.mode` chooses between KubeVirt and Kata."""
VFIO_MANAGER_IN_DRIVER_MANAGER = Behaviour(since="26.3")
"""The VFIO manager runs vfio-manage, from the driver manager's image."""
KATA_MANAGER = Behaviour(until="26.3")
"""The operator deploys the Kata manager."""
KATA_MANAGER_DEPRECATED = Behaviour(since="26.3", until="26.3")
"""The Kata manager is still deployed, for the last time."""

POD_EDITS_IN_PATCHES = {
    "node-status-exporter": (Behaviour(since="24.6.1"),),
    "driver": (Behaviour(since="25.3.3"), Behaviour(since="25.10.1")),
    "operator-validator": (Behaviour(since="25.3.3"),),
    "vfio-manager": (Behaviour(since="25.3.3"),),
    "vgpu-manager": (Behaviour(since="25.3.3"),),
    "dcgm-exporter": (Behaviour(since="26.3.2"),),
}
"""By an operand's deploy label, the patches that edit its pod whatever the settings. Source: assets/ at each tag."""

# Faults of single patches.
OS_VERSION_MUST_BE_A_NUMBER = Behaviour(since="26.3.0", until="26.3.0")
"""The controller stops at a GPU node whose OS version does not start with a digit."""
TOOLKIT_MOUNTS_IGNORE_VARIABLES = Behaviour(since="25.3.3", until="25.3.3")
"""The toolkit's mounts are made before its variables are read."""
DRIVER_SPEC_SHARED_BY_POOLS = Behaviour(until="25.10.0")
"""An NVIDIADriver's DaemonSets are rendered from one shared spec, and can get each other's images."""

# The chart's templates.
CHART_UPGRADES_CRDS = Behaviour(since="24.9")
"""`operator.upgradeCRD` is on by default."""
CHART_CLEANS_ONLY_POLICY_CRD = Behaviour(until="24.9")
"""The cleanup hook deletes only the ClusterPolicy's CRD."""
CHART_UPGRADE_HOOK_RUNS_ANYWHERE = Behaviour(until="26.3")
"""The Job that upgrades the CRDs does not take `operator.nodeSelector`."""
CHART_OMITS_IDLE_GDS = Behaviour(until="25.3")
"""The `gds` section is left out while GDS is off."""
CHART_NULLS_EMPTY_MIG_DEFAULT = Behaviour(until="25.3")
"""An empty `migManager.config.default` is rendered as null."""
CHART_IGNORES_DRIVER_SWITCH = Behaviour(until="25.10.0")
"""The default NVIDIADriver is rendered even with `driver.enabled` off."""
CHART_UNQUOTES_DRIVER_VERSION = Behaviour(until="26.3")
"""The version in the default NVIDIADriver is rendered without quotes."""
CHART_DRIVER_FAULTS_TOLERATED = Behaviour(until="25.10")
"""Exported values use the chart's default NVIDIADriver even where the chart renders it with a fault."""
CHART_STRIPS_POLICY_DRIVER = Behaviour(since="26.7")
"""With NVIDIADrivers, the ClusterPolicy keeps only a few of the driver's settings."""
CHART_REFUSES_EMPTY_PLUGIN_CONFIG = Behaviour(since="26.7")
"""`devicePlugin.config.create` with no data stops Helm."""
