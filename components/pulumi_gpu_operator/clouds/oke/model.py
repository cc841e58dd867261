"""The settings of an OKE node pool."""

from typing import Annotated

from annotated_types import MinLen

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import SENSITIVE
from pulumi_gpu_operator.core.model.scalars import Count, Syntax, Text


class OkePool(Model):
    """A managed node pool of Oracle's Kubernetes Engine."""

    cluster_id: Text | None = None
    """The cluster's OCID. The default is `okeAddons.clusterId`."""
    compartment_id: Text
    """The OCID of the compartment for the nodes."""
    subnet_id: Text
    """The OCID of the nodes' subnet."""
    availability_domains: Annotated[list[Text], MinLen(1)]
    """Where the nodes go, such as Uocm:PHX-AD-1."""
    kubernetes_version: Text | None = None
    """The nodes' version, such as v1.34.1. The default is `cluster.kubernetesVersion`."""
    image_id: Text | None = None
    """The node image's OCID. The default is Oracle's newest GPU image for that version. Ubuntu needs your own."""
    compute_cluster_id: Text | None = None
    """The OCID of a compute cluster, which puts the nodes on one RDMA network. It cannot be changed later."""
    pod_subnet_ids: list[Text] | None = None
    """The subnets for pods, in a cluster with VCN-native pod networking."""
    pod_nsg_ids: list[Text] | None = None
    """Network security groups for those pods."""
    max_pods_per_node: Count | None = None
    """The most pods on a node, with VCN-native pod networking."""
    nsg_ids: list[Text] | None = None
    """Network security groups for the nodes."""
    ssh_public_key: Text | None = None
    """A key that may log in to the nodes."""
    kubelet_args: list[Annotated[str, Syntax(r"--[^\s'\"\\`$]+", "one flag such as --max-pods=60")]] | None = None
    """More flags for the kubelet."""
    startup_script: Annotated[Text | None, SENSITIVE] = None
    """Bash to run on each node before it joins the cluster."""
