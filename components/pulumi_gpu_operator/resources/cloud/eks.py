"""A managed node group of EKS."""

import shlex
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.resolve import node_image
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size

from .pool import CheckedPool, GpuNodePool, in_base64

# The disk that holds container images. Bottlerocket keeps them apart from its root volume.
_DEVICES = {"al2023": "/dev/xvda", "bottlerocket": "/dev/xvdb", "ubuntu": "/dev/sda1"}


class EksGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Amazon's Elastic Kubernetes Service."""

    type_token = "gpuop:index:EksGpuNodePool"
    cloud = "eks"

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        own, size, image = chosen.own, starting_size(chosen.pool), node_image(chosen.config, chosen.pool)
        template = module.ec2.LaunchTemplate(name, **_template(chosen, image), opts=pulumi.ResourceOptions(parent=self))
        fewest, most = chosen.bounds or (size, max(size, 1))
        capacity = "CAPACITY_BLOCK" if own.get("capacityBlock") else "SPOT" if chosen.cloud.get("spot") else "ON_DEMAND"
        return module.eks.NodeGroup(
            name,
            cluster_name=own["clusterName"],
            node_role_arn=own["nodeRoleArn"],
            subnet_ids=own["subnetIds"],
            # With an image in the template, EKS refuses a type.
            ami_type=None if "imageId" in own else f"{image.upper()}_{'ARM_64' if chosen.is_arm else 'x86_64'}_NVIDIA",
            instance_types=None if own.get("capacityBlock") else [chosen.shape],
            capacity_type=capacity,
            launch_template={"id": template.id, "version": template.latest_version.apply(str)},
            scaling_config={"desired_size": size, "min_size": fewest, "max_size": most},
            labels=chosen.labels,
            taints=[without_empty(taint) for taint in chosen.api_taints],
            tags=chosen.cloud.get("tags"),
            opts=self._options(chosen, "scalingConfig.desiredSize"),
        )


def _template(chosen: CheckedPool, image: str) -> Tree:
    own, tags = chosen.own, chosen.cloud.get("tags")
    disk = {"volume_size": chosen.disk_size, "volume_type": "gp3", "encrypted": "true", "delete_on_termination": "true"}
    template = {
        "image_id": own.get("imageId"),
        "block_device_mappings": [{"device_name": _DEVICES[image], "ebs": disk}],
        "vpc_security_group_ids": own.get("securityGroupIds"),
        # A node group without a template of yours has two hops too, so that pods can find their region.
        "metadata_options": {"http_tokens": "required", "http_put_response_hop_limit": 2},
        "tag_specifications": [{"resource_type": kind, "tags": tags} for kind in ("instance", "volume") if tags],
        "tags": tags,
    }
    if "userData" in own:
        template["user_data"] = when_resolved(in_base64, own["userData"])
    elif image == "ubuntu":
        template["user_data"] = when_resolved(_ubuntu_user_data, own["clusterName"], chosen.taints)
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
