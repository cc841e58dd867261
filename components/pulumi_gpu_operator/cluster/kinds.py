"""The kinds of object that an install turns on."""

from pulumi_gpu_operator.core.tree import Tree

POLICY_KINDS = {"ClusterPolicy": "nvidia.com/v1", "GPUCluster": "nvidia.com/v1alpha1"}
DRIVER_KIND = ("nvidia.com/v1alpha1", "NVIDIADriver")
SPEC_KINDS = (*POLICY_KINDS, "NVIDIADriver")
"""Those whose spec the operator acts on."""
NIC_API = "mellanox.com/v1alpha1"
NIC_POLICY_KINDS = ("NicClusterPolicy", "NicNodePolicy")
CRD_KIND = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
WORKLOAD_KINDS = ("Deployment", "DaemonSet")


def is_custom(manifest: Tree) -> bool:
    """Whether one of the CRDs of NVIDIA or of NFD defines its kind."""
    groups = ("nvidia.com", "nfd.k8s-sigs.io", "mellanox.com", "sriovnetwork.openshift.io", "k8s.cni.cncf.io")
    return str(manifest["apiVersion"]).partition("/")[0].endswith(groups)
