"""Where the keys of NVIDIA's network-operator chart are not the model's fields.

Source: values.yaml and templates/ under deployment/network-operator in github.com/Mellanox/network-operator.
"""

from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.tree import Tree

NFD, SRIOV = "node-feature-discovery", "sriov-network-operator"
SRIOV_SWITCH, MAINTENANCE_SWITCH = "sriovNetworkOperator.enabled", "maintenanceOperator.enabled"
SRIOV_CNI_DIRECTORY, EXTRA_NICS = f"{SRIOV}.operator.cniBinPath", f"{SRIOV}.supportedExtraNICs"

_OPERATOR = (
    *("repository", "image", "imagePullSecrets", "nameOverride", "fullnameOverride", "resources", "tolerations"),
    *("nodeSelector", "affinity", "cniBinDirectory", "cniNetworkDirectory", "useDTK", "admissionController"),
    *("ofedDriver", "maintenanceOperator"),
)
_SRIOV_OPERATOR = ("tolerations", "nodeSelector", "affinity", "resourcePrefix")
_SRIOV_DAEMON = (
    "logLevel",
    "disableDrain",
    "configurationMode",
    "disablePlugins",
    "featureGates",
    "configDaemonEnvVars",
)

FIELDS = {
    "nfd.deployNodeFeatureRules": "nodeFeatureRules",
    **{f"operator.{key}": f"operator.{key}" for key in _OPERATOR},
    "operator.tag": "operator.version",
    SRIOV_SWITCH: "sriov.enabled",
    **{f"{SRIOV}.{key}": f"sriov.{key}" for key in ("nameOverride", "fullnameOverride", "imagePullSecrets", "images")},
    **{f"{SRIOV}.operator.{key}": f"sriov.{key}" for key in _SRIOV_OPERATOR},
    f"{SRIOV}.operator.admissionControllers.enabled": "sriov.admissionControllers",
    **{f"{SRIOV}.sriovOperatorConfig.{key}": f"sriov.{key}" for key in _SRIOV_DAEMON},
    f"{SRIOV}.sriovOperatorConfig.configDaemonNodeSelector": "sriov.configDaemonNodeSelectors",
    EXTRA_NICS: "sriov.supportedNics",
}
"""The chart's key, and the model's field below `networkOperator`."""

OWN_KEYS = (
    *("nfd.enabled", NFD, MAINTENANCE_SWITCH, "maintenance-operator-chart"),
    *("imagePullSecrets", "upgradeCRDs", "global", SRIOV_CNI_DIRECTORY),
)
"""Keys that the chart acts on, and that no one field stands for."""

_CERTIFICATES = "operator.admissionControllers.certificates"
_EXPORTER = "operator.metricsExporter"
_FIXED_FOR_SRIOV: Tree = {
    "operator.extraEnv": {},
    "operator.clusterType": "kubernetes",
    "operator.staleNodeStateCleanupDelayMinutes": "30",
    "operator.externalDrainer.enabled": False,
    f"{_EXPORTER}.port": "9110",
    f"{_EXPORTER}.certificates.secretName": "metrics-exporter-cert",
    f"{_EXPORTER}.prometheusOperator.enabled": False,
    f"{_EXPORTER}.prometheusOperator.serviceAccount": "prometheus-k8s",
    f"{_EXPORTER}.prometheusOperator.namespace": "monitoring",
    f"{_EXPORTER}.prometheusOperator.deployRules": False,
    "operator.admissionControllers.networkPolicy.operator.port": "6443",
    "operator.admissionControllers.networkPolicy.injector.port": "6443",
    f"{_CERTIFICATES}.secretNames.operator": "operator-webhook-cert",
    f"{_CERTIFICATES}.secretNames.injector": "network-resources-injector-cert",
    f"{_CERTIFICATES}.certManager.enabled": True,
    f"{_CERTIFICATES}.certManager.generateSelfSigned": True,
    f"{_CERTIFICATES}.custom": {"enabled": False},
    "sriovOperatorConfig.deploy": True,
    "draDriver.cdiRoot": "/var/run/cdi",
    "draDriver.defaultInterfacePrefix": "net",
    "serviceAccount": {},
    "extraDeploy": [],
}
FIXED = {f"{SRIOV}.{key}": value for key, value in _FIXED_FOR_SRIOV.items()}
"""Keys that the chart acts on and the model lacks, each with the one value that this library renders."""

NEEDED = r"operator\.(admissionController|maintenanceOperator|ofedDriver(\.\w+)?)|.*\.(repository|image|images(\.\w+)?)"
"""The keys whose null stops the templates, or leaves an image without a name."""

HARMLESS: dict[str, Severity] = {
    **dict.fromkeys(("test", f"{SRIOV}.operator.nameOverride", f"{SRIOV}.operator.fullnameOverride"), "info"),
    f"{SRIOV}.crds": "warning",
}
"""Keys that nothing reads, and that ask for nothing which the chart does not do anyway."""
RETIRED = {
    "deployCR": "The chart has made no NicClusterPolicy since v24.10. Apply one beside it.",
    "nicClusterPolicy": "The chart makes no NicClusterPolicy. Apply one beside it.",
    "nvPeerDriver": "Set the GPU Operator's `driver.rdma.enabled`, or use DMA-BUF.",
    "psp": "Kubernetes has no pod security policies any more. Delete it.",
}
"""Keys that earlier charts had, or that people expect, with what to do instead. So were a policy's sections."""

OPERAND_IMAGES = {
    "Mofed": "ofedDriver",
    "RdmaSharedDevicePlugin": "rdmaSharedDevicePlugin",
    "SriovDevicePlugin": "sriovDevicePlugin",
    "Multus": "secondaryNetwork.multus",
    "CniPlugins": "secondaryNetwork.cniPlugins",
    "Ipoib": "secondaryNetwork.ipoib",
    "nvIpam": "nvIpam",
    "nicFeatureDiscovery": "nicFeatureDiscovery",
    "docaTelemetryService": "docaTelemetryService",
    "IbKubernetes": "ibKubernetes",
    "nicConfigurationOperator": "nicConfigurationOperator.operator",
    "nicConfigurationConfigDaemon": "nicConfigurationOperator.configurationDaemon",
    "spectrumXOperator": "spectrumXOperator",
}
"""The chart names no operand's image. These are their keys in hack/release.yaml of NVIDIA's repository."""


def nfd_values(version: str) -> Tree:
    """The values with which the GPU Operator's chart would install the NFD that this chart brings."""
    taints = ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane", "nvidia.com/gpu")
    return {
        "image": {"repository": "nvcr.io/nvidia/mellanox/node-feature-discovery", "tag": f"network-operator-{version}"},
        "featureGates": {"NodeFeatureAPI": True},
        "priorityClassName": None,
        "worker": {
            "tolerations": [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in taints],
            "config": {"sources": {"pci": {"deviceClassWhitelist": ["0300", "0302"]}}},
            "updateStrategy": None,
        },
    }
