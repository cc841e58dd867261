"""Up to 16 p5 nodes with EFA, which the cluster's Karpenter starts when a training job waits for them.

Needs the extra `aws`, but only for the security group and the placement group.
"""

import pulumi
import pulumi_kubernetes as k8s

import pulumi_gpu_operator as gpu

config = pulumi.Config()
cluster_name = config.require("clusterName")
cluster = k8s.Provider("eks", kubeconfig=config.require_secret("kubeconfig"))
network = gpu.EfaNetwork("train", gpu.EfaNetworkArgs(cluster_name=cluster_name))

train = gpu.Pool(
    name="train",
    shape="p5.48xlarge",
    taints=["nvidia.com/gpu:NoSchedule"],
    fabric=gpu.Fabric(type="efa"),
    cloud=gpu.CloudPool(
        autoscaling=gpu.Autoscaling(max_nodes=16),
        disk_size=500,
        karpenter=gpu.KarpenterPool(
            cluster_name=cluster_name,
            role=config.require("nodeRole"),
            # Such as al2023@v20260810. A new one replaces every node, so the guard stops it until you allow it.
            ami=config.require("ami"),
            placement_group=network.placement_group,
            efa_security_group_id=network.security_group_id,
        ),
    ),
)
operator = gpu.GpuOperator(
    "gpu",
    gpu.GpuOperatorArgs(version="v26.7.0", platform="eks-al2023", pools=[train]),
    pulumi.ResourceOptions(providers=[cluster]),
)

# The selector, the tolerations and the resources for a job's pods, with 32 of vpc.amazonaws.com/efa.
pulumi.export("train", operator.pools["train"])
