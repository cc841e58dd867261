"""The arguments of an EKS node group and its launch template, as pulumi-aws takes them."""

import shlex
from typing import Any

from pulumi_gpu_operator.clouds.autoscaler import advertises_plain_gpus, corrected_capacity
from pulumi_gpu_operator.clouds.pool import CheckedPool, in_base64
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size

from .efa import efa_resources, interfaces

# The disk that holds container images. Bottlerocket keeps them apart from its root volume.
IMAGE_DISKS = {"al2023": "/dev/xvda", "bottlerocket": "/dev/xvdb", "ubuntu": "/dev/sda1"}
_RESOURCE_TAG = "k8s.io/cluster-autoscaler/node-template/resources/"


def node_group(chosen: CheckedPool) -> Tree:
    """All but `launch_template`."""
    own, size = chosen.own, starting_size(chosen.pool)
    fewest, most = chosen.bounds or (size, max(size, 1))
    arguments = {
        "cluster_name": own["clusterName"],
        "node_role_arn": own["nodeRoleArn"],
        "subnet_ids": own["subnetIds"],
        "scaling_config": {"desired_size": size, "min_size": fewest, "max_size": most},
        "labels": _autoscaler_labels(chosen) | chosen.labels,
        "taints": [without_empty(taint) for taint in chosen.api_taints],
        "tags": (_autoscaler_tags(chosen) | chosen.cloud.get("tags", {})) or None,
    }
    # With an image in the template, EKS refuses a type.
    if "imageId" not in own:
        architecture = "ARM_64" if chosen.is_arm else "x86_64"
        arguments["ami_type"] = f"{chosen.image.upper()}_{architecture}_NVIDIA"
    if own.get("capacityBlock"):
        arguments["capacity_type"] = "CAPACITY_BLOCK"
    else:
        arguments["capacity_type"] = "SPOT" if chosen.cloud.get("spot") else "ON_DEMAND"
        arguments["instance_types"] = [chosen.shape]
    return arguments


def _autoscaler_labels(chosen: CheckedPool) -> dict[str, str]:
    """With this label the autoscaler waits for a new node's nvidia.com/gpu, and for ever on one that has none."""
    if chosen.bounds and advertises_plain_gpus(chosen.config, chosen.pool):
        return {"k8s.amazonaws.com/accelerator": "nvidia"}
    return {}


def _autoscaler_tags(chosen: CheckedPool) -> dict[str, str]:
    """They go on the node group alone: a change to the launch template would replace the nodes."""
    if not chosen.bounds:
        return {}
    resources = corrected_capacity(chosen.config, chosen.pool) | efa_resources(chosen.pool)
    return {_RESOURCE_TAG + name: str(count) for name, count in resources.items()}


def efa_security_group(vpc_id: Any) -> Tree:
    """EFA's traffic is not IP, so only rules that name the group itself let it through, in both directions."""
    within_group = {"protocol": "-1", "from_port": 0, "to_port": 0, "self": True}
    return {
        "description": "EFA traffic among the nodes of one GPU pool",
        "vpc_id": vpc_id,
        "ingress": [within_group],
        "egress": [within_group],
    }


def efa_template(chosen: CheckedPool, security_groups: list[Any], placement_group: Any) -> Tree:
    """What EFA changes in the launch template. With interfaces, EC2 takes security groups only on each of them."""
    return {
        "vpc_security_group_ids": None,
        "network_interfaces": [
            {
                "network_card_index": interface.card,
                "device_index": interface.device,
                "interface_type": interface.type,
                "security_groups": security_groups,
                "delete_on_termination": "true",
            }
            for interface in interfaces(chosen.shape)
        ],
        "placement": None if placement_group is None else {"group_name": placement_group},
    }


def launch_template(chosen: CheckedPool) -> Tree:
    own, tags = chosen.own, chosen.cloud.get("tags")
    disk = {"volume_size": chosen.disk_size, "volume_type": "gp3", "encrypted": "true", "delete_on_termination": "true"}
    template = {
        "image_id": own.get("imageId"),
        "block_device_mappings": [{"device_name": IMAGE_DISKS[chosen.image], "ebs": disk}],
        "vpc_security_group_ids": own.get("securityGroupIds"),
        # A node group without a template of yours has two hops too, so that pods can find their region.
        "metadata_options": {"http_tokens": "required", "http_put_response_hop_limit": 2},
    }
    if tags:
        template["tags"] = tags
        template["tag_specifications"] = [{"resource_type": kind, "tags": tags} for kind in ("instance", "volume")]
    if "userData" in own:
        template["user_data"] = when_resolved(in_base64, own["userData"])
    elif chosen.image == "ubuntu":
        template["user_data"] = when_resolved(_ubuntu_user_data, own["clusterName"], chosen.taints)
    if "placementGroup" in own:
        template["placement"] = {"group_name": own["placementGroup"]}
    if "reservation" in chosen.cloud:
        target = {"capacity_reservation_id": chosen.cloud["reservation"]}
        template["capacity_reservation_specification"] = {"capacity_reservation_target": target}
    if own.get("capacityBlock"):
        template |= {"instance_type": chosen.shape, "instance_market_options": {"market_type": "capacity-block"}}
    return without_empty(template)


def _ubuntu_user_data(cluster: str, taints: list[str]) -> str:
    # On a custom image EKS adds the taints only after the node has joined, when pods may be there already.
    flags = ["--kubelet-extra-args", f"--register-with-taints={','.join(taints)}"] if taints else []
    return in_base64(f"#!/bin/bash\nset -euo pipefail\n{shlex.join(['/etc/eks/bootstrap.sh', cluster, *flags])}\n")
