"""What each cloud does to a pool's existing nodes when one of its settings changes.

Sources: internal/service/eks/node_group.go in github.com/hashicorp/terraform-provider-aws, and EKS's manual on launch
templates; Oracle's ContEng/Tasks/contengscalingnodepools.htm. For GKE and AKS, all but the settings listed count as
a replacement, though Azure may refuse the change instead.
"""

IN_PLACE = {
    "eks": ("labels", "taints"),
    "gke": ("labels", "taints"),
    "aks": ("labels", "taints", "cloud.tags"),
    "oke": ("cloud.tags",),
}
"""These reach the running nodes. On EKS, GKE and AKS any other setting replaces them."""

OKE_REPLACES = tuple(
    f"cloud.oke.{key}" for key in ("clusterId", "compartmentId", "subnetId", "availabilityDomains", "computeClusterId")
)
"""On OKE only these do, and the rest reach only new nodes."""


NEVER_CLEARED = {
    "oke": (
        *("cloud.spot", "cloud.reservation", "cloud.tags", "cloud.oke.nsgIds", "cloud.oke.sshPublicKey"),
        *("cloud.oke.podSubnetIds", "cloud.oke.podNsgIds", "cloud.oke.maxPodsPerNode"),
    ),
    "gke": ("cloud.gke.serviceAccount",),
}
"""The provider computes these when they are absent, so removing one leaves its old value in the cloud."""
