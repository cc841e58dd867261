"""What distributions, clouds and autoscalers put on their nodes.

Sources: kubernetes.io/docs/reference/labels-annotations-taints, and each vendor's list of node labels.
"""

INSTANCE_TYPE = "node.kubernetes.io/instance-type"

POOL_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "karpenter.sh/nodepool",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
)
"""Each names the group that a node was made in."""

PLATFORM_LABELS = {
    "microk8s.io/cluster": "microk8s",
    "node.openshift.io/os_id": "openshift",
    "kubernetes.azure.com/agentpool": "aks",
    "oci.oraclecloud.com/fault-domain": "oke",
}

PLATFORM_SIGNS = (
    ("+k3s", "", "k3s"),
    ("+rke2", "", "rke2"),
    ("+k0s", "", "k0s"),
    ("", "Talos", "talos"),
    ("-eks-", "Bottlerocket", "eks-bottlerocket"),
    ("-eks-", "Amazon Linux", "eks-al2023"),
    ("-gke.", "Container-Optimized", "gke-cos"),
    ("-gke.", "Ubuntu", "gke-ubuntu"),
    ("-eks-", "Ubuntu", "eks-ubuntu"),
)
"""Text in the version of Kubernetes, text in the node's OS image, and the platform that they mean together."""

KEPT_LABELS = (*POOL_LABELS, *PLATFORM_LABELS)

PASSING_TAINTS = {
    "node.kubernetes.io/unschedulable": False,
    "node.kubernetes.io/disk-pressure": False,
    "node.kubernetes.io/memory-pressure": False,
    "node.kubernetes.io/pid-pressure": False,
    "DeletionCandidateOfClusterAutoscaler": False,
    "node.kubernetes.io/not-ready": True,
    "node.kubernetes.io/unreachable": True,
    "node.kubernetes.io/network-unavailable": True,
    "node.kubernetes.io/out-of-service": True,
    "node.cloudprovider.kubernetes.io/uninitialized": True,
    "node.cloudprovider.kubernetes.io/shutdown": True,
    "node.cilium.io/agent-not-ready": True,
    "ToBeDeletedByClusterAutoscaler": True,
    "karpenter.sh/disrupted": True,
    "karpenter.sh/unregistered": True,
}
"""Taints that come and go by themselves, each with whether the node is out of service meanwhile."""
