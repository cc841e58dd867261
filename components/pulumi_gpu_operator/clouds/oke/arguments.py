"""The arguments of an OKE node pool, as pulumi-oci takes them."""

from typing import Any

from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.clouds.resolve import oke_cluster_id
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size

from .cloud_init import cloud_init


def node_pool(chosen: CheckedPool, image_id: Any, version: Any) -> Tree:
    own = chosen.own
    flags = list(own.get("kubeletArgs", []))
    if chosen.taints:
        flags.insert(0, f"--register-with-taints={','.join(chosen.taints)}")
    kubelet_args = " ".join(flags)
    metadata = {
        "user_data": when_resolved(cloud_init, chosen.image, version, kubelet_args, own.get("startupScript", "")),
        # The autoscaler learns the taints of an empty pool from this key.
        "kubelet-extra-args": kubelet_args,
    }
    return {
        "name": chosen.pool["name"],
        "cluster_id": oke_cluster_id(chosen.config, chosen.pool),
        "compartment_id": own["compartmentId"],
        "kubernetes_version": version,
        "node_shape": chosen.shape,
        "node_source_details": {
            "source_type": "IMAGE",
            "image_id": image_id,
            "boot_volume_size_in_gbs": str(chosen.disk_size),
        },
        "node_config_details": _node_config(chosen),
        "initial_node_labels": [{"key": key, "value": value} for key, value in sorted(chosen.labels.items())],
        "node_metadata": without_empty(metadata),
        "ssh_public_key": own.get("sshPublicKey"),
        "freeform_tags": chosen.cloud.get("tags"),
    }


def asked_version(config: Config, own: Tree) -> Any:
    """The nodes' version of Kubernetes as the user wrote it, or an empty text."""
    return own.get("kubernetesVersion", config["cluster.kubernetesVersion"] or "")


def full_version(version: str) -> str | None:
    """With less than a whole version, OKE takes the control plane's."""
    parts = numbers(version)
    return "v" + ".".join(map(str, parts)) if len(parts) == 3 else None


def _node_config(chosen: CheckedPool) -> Tree:
    own, preemptible = chosen.own, {"preemption_action": {"type": "TERMINATE", "is_preserve_boot_volume": False}}
    placement = {
        "subnet_id": own["subnetId"],
        "capacity_reservation_id": chosen.cloud.get("reservation"),
        "preemptible_node_config": preemptible if chosen.cloud.get("spot") else None,
    }
    pods = {
        "cni_type": "OCI_VCN_IP_NATIVE",
        "pod_subnet_ids": own.get("podSubnetIds"),
        "pod_nsg_ids": own.get("podNsgIds"),
        "max_pods_per_node": own.get("maxPodsPerNode"),
    }
    details = {
        "size": starting_size(chosen.pool),
        "placement_configs": [
            {"availability_domain": ad, **without_empty(placement)} for ad in own["availabilityDomains"]
        ],
        "compute_cluster_id": own.get("computeClusterId"),
        "nsg_ids": own.get("nsgIds"),
        "node_pool_pod_network_option_details": without_empty(pods) if "podSubnetIds" in own else None,
        "freeform_tags": chosen.cloud.get("tags"),
    }
    return without_empty(details)
