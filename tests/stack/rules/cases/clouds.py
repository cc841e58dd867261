IDS = {
    "oke": {
        "clusterId": "c",
        "compartmentId": "p",
        "subnetId": "s",
        "availabilityDomains": ["AD-1"],
        "kubernetesVersion": "v1.34.1",
    },
    "eks": {"clusterName": "c", "nodeRoleArn": "r", "subnetIds": ["s"]},
    "gke": {"cluster": "c", "zones": ["a", "b"]},
    "aks": {"resourceGroupName": "g", "clusterName": "c"},
}
SHAPES = {"oke": "VM.GPU.A10.1", "eks": "g6.xlarge", "gke": "g2-standard-4", "aks": "Standard_NC4as_T4_v3"}


def on(where, own=None, cloud=None, platform=None, **pool):
    cloud = {where: IDS[where] | (own or {}), **(cloud or {})}
    return {
        "platform": platform or where,
        "pools": [{"name": "gpu", "shape": SHAPES[where], "nodes": 2, "cloud": cloud, **pool}],
    }


RDMA = {"computeClusterId": "r"}
H100 = "BM.GPU.H100.8"
UBUNTU = on("gke", platform="gke-ubuntu")
EKS_UBUNTU = on("eks", {"imageId": "ami"}, platform="eks-ubuntu")
NO_DRIVER = {"driver": {"enabled": False}}
A10 = on("aks", shape="Standard_NV36ads_A10_v5")

CASES = [
    (
        "cloud-pool-taints",
        on("eks", taints=["a=b:NoSchedule", "a=c:NoSchedule"]),
        on("eks", taints=["a=b:NoSchedule", "a=c:NoExecute"]),
    ),
    ("cloud-pool-driver", UBUNTU | NO_DRIVER, UBUNTU),
    ("cloud-pool-driver", UBUNTU | {"devicePlugin": {"enabled": False}}, on("gke")),
    (
        "cloud-pool-driver",
        EKS_UBUNTU | NO_DRIVER,
        EKS_UBUNTU | NO_DRIVER | {"cluster": {"installed": {"driver": True}}},
    ),
    ("shape-needs-grid-driver", A10, A10 | NO_DRIVER),
    ("gke-pool", on("gke", name="8xh100"), on("gke", name="h100x8")),
    ("gke-pool", on("gke", {"accelerator": "nvidia-tesla-t4"}), on("gke", {"accelerator": "nvidia-l4"})),
    ("cloud-pool-complete", on("eks", platform="gke"), on("eks", platform="eks-bottlerocket")),
    ("cloud-pool-complete", on("eks", nodeSelector={"a": "b"}), on("eks", labels={"a": "b"})),
    ("cloud-pool-complete", on("eks", shape=H100), on("eks", shape="g9.xlarge", gpu="L4")),
    ("cloud-pool-complete", on("eks", cloud={"aks": IDS["aks"]}), on("aks")),
    (
        "cloud-pool-size",
        on("eks", cloud={"autoscaling": {"maxNodes": 1}}),
        on("eks", cloud={"autoscaling": {"maxNodes": 2}}),
    ),
    ("cloud-pool-capacity", on("gke", cloud={"spot": True, "reservation": "r"}), on("gke", cloud={"spot": True})),
    ("cloud-pool-capacity", on("oke", cloud={"spot": True}, shape=H100), on("oke", cloud={"spot": True})),
    (
        "cloud-pool-capacity",
        on("eks", {"capacityBlock": True}),
        on("eks", {"capacityBlock": True}, {"reservation": "r"}),
    ),
    (
        "cloud-pool-labels",
        on("eks", labels={"node-role.kubernetes.io/gpu": ""}),
        on("eks", labels={"node.kubernetes.io/role": "gpu"}),
    ),
    ("cloud-pool-image", on("eks", platform="eks-ubuntu"), on("eks", {"imageId": "ami"}, platform="eks-ubuntu")),
    ("cloud-pool-image", on("eks", {"imageId": "ami"}), on("eks", {"imageId": "ami", "userData": "join"})),
    ("cloud-pool-image", on("gke", os="ubuntu24.04"), on("gke", os="ubuntu24.04", platform="gke-ubuntu")),
    ("cloud-pool-image", on("oke", os="ubuntu24.04"), on("oke", os="ol8.10")),
    ("oke-pool", on("oke", RDMA), on("oke", RDMA, shape=H100)),
    ("oke-pool", on("oke", {**RDMA, "availabilityDomains": ["1", "2"]}, shape=H100), on("oke")),
    ("gke-pool", on("gke", nodes=3), on("gke", nodes=4)),
    ("gke-pool", on("gke", {"driverVersion": "LATEST"}, platform="gke-ubuntu"), on("gke", {"driverVersion": "LATEST"})),
    ("aks-pool", on("aks", name="inference-and-more"), on("aks", {"name": "infer"}, name="inference-and-more")),
]
