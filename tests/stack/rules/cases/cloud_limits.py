from clouds.test_karpenter import EFA, MIG, NETWORK, on_aks, on_eks, pool
from clouds.test_pools import SCALED
from clouds.test_pools import described as on


def tagged(where, **tags):
    return on(where, cloud={"tags": tags})


def at_version(version):
    return {"cluster": {"kubernetesVersion": version}}


BOTTLEROCKET = {"platform": "eks-bottlerocket"}
P5 = {"shape": "p5.48xlarge", **EFA}
ROCE, INFINIBAND = {"fabric": {"type": "roce"}}, {"fabric": {"type": "infiniband"}}
A4, ND = {"shape": "a4-highgpu-8g", **ROCE}, {"shape": "Standard_ND96isr_H100_v5", **INFINIBAND}
ONE_ZONE = {"zones": ["a"]}
RENAMED = {"timeSlicing": {"replicas": 2, "renameByDefault": True}}
MIME = 'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="x"\n'
NOBLE = {"os": "ubuntu24.04"}
PODS = {"podSubnetIds": ["a"]}
KARPENTER = on_eks(pool())

CASES = [
    ("cloud-pool-limits", tagged("eks", **{"aws:x": "a"}), tagged("eks", Team="ML Ops")),
    ("cloud-pool-limits", tagged("gke", Team="ML Ops"), tagged("gke", team="ml-ops")),
    ("cloud-pool-limits", tagged("aks", **{"a/b": "c"}), tagged("aks", Team="ML Ops")),
    ("cloud-pool-limits", tagged("oke", **{"a.b": "c"}), tagged("oke", Team="ML Ops")),
    ("cloud-pool-limits", on("aks", cloud={"diskSize": 3000}), on("eks", cloud={"diskSize": 3000})),
    ("cloud-pool-labels", on("aks", labels={"kubernetes.azure.com/x": "a"}), on("aks", labels={"azure": "a"})),
    ("eks-pool", on("eks", labels={"a": ""}), on("gke", labels={"a": ""})),
    ("eks-pool", on("eks", labels={f"example.com/{'a' * 60}": "b"}), on("eks", labels={"example.com/a": "b"})),
    ("eks-user-data", on("eks", {"userData": "#!/bin/bash"}), on("eks", {"userData": MIME})),
    (
        "eks-user-data",
        on("eks", {"userData": MIME}, None, BOTTLEROCKET),
        on("eks", {"userData": "[settings]"}, None, BOTTLEROCKET),
    ),
    (
        "bottlerocket-shape",
        on("eks", settings=BOTTLEROCKET, shape="p6e-gb200.36xlarge"),
        on("eks", settings=BOTTLEROCKET, shape="g5g.xlarge"),
    ),
    (
        "gke-pool",
        on("gke", shape="n1-standard-8", gpu="H100-80GB", gpusPerNode=1),
        on("gke", shape="n1-standard-8", gpu="T4", gpusPerNode=1),
    ),
    ("aks-pool", on("aks", cloud={"autoscaling": {"maxNodes": 1001}}), on("aks", nodes=1000)),
    ("aks-pool", on("aks", {"zones": ["1", "2"]}, **ND), on("aks", {"zones": ["1"]}, **ND)),
    ("aks-pool-os", on("aks", settings=at_version("1.31"), **NOBLE), on("aks", settings=at_version("1.33"), **NOBLE)),
    (
        "aks-pool-os",
        on("aks", {"osSku": "Ubuntu"}, None, at_version("1.34"), **NOBLE),
        on("aks", {"osSku": "Ubuntu"}, None, at_version("1.35"), **NOBLE),
    ),
    ("aks-pool-os", on("aks", os="ubuntu20.04"), on("aks", os="azurelinux3.0")),
    ("oke-pool", on("oke", PODS | {"maxPodsPerNode": 500}), on("oke", PODS | {"maxPodsPerNode": 110})),
    (
        "oke-pool",
        on("oke", {"imageId": "a"}, **NOBLE),
        on("oke", {"imageId": "a", "kubernetesVersion": "v1.34.1"}, **NOBLE),
    ),
    (
        "oke-pool",
        on("oke", shape="BM.GPU.H100.8", **ROCE),
        on("oke", {"computeClusterId": "a"}, shape="BM.GPU.H100.8", **ROCE),
    ),
    ("shape-needs-grid-driver", on("aks", shape="Standard_NV6ads_A10_v5"), on("eks", shape="g6f.large")),
    (
        "pool-stays-empty",
        on("gke", cloud=SCALED, settings={"platform": "gke-ubuntu"}, sharing=RENAMED),
        on("eks", cloud=SCALED, sharing=RENAMED),
    ),
    ("pool-fabric", on("eks", **EFA), on("eks", **P5)),
    ("pool-fabric", on("aks", **ND | ROCE), on("aks", **ND)),
    ("pool-fabric", on("gke", shape="a3-highgpu-8g", **ROCE), on("gke", **A4)),
    ("gke-pool-fabric", on("gke", **A4), on("gke", ONE_ZONE, **A4)),
    ("efa-pool", on("eks", {"subnetIds": ["a", "b"]}, **P5), on("eks", **P5)),
    ("efa-pool", on_eks(pool(**EFA)), on_eks(pool(NETWORK, **EFA))),
    (
        "efa-plugin-unused",
        {"efaDevicePlugin": {"version": "v1"}},
        on("eks", settings={"efaDevicePlugin": {"version": "v1"}}, **P5),
    ),
    ("cloud-pool-complete", KARPENTER | {"platform": "gke"}, KARPENTER),
    ("karpenter-pool", on_eks(pool(cloud={"karpenter": {}})), on_aks()),
    ("karpenter-pool", on_eks(pool(cloud={"autoscaling": {"minNodes": 1, "maxNodes": 2}})), KARPENTER),
    ("karpenter-pool", on_eks(pool(labels={"karpenter.sh/a": "b"})), KARPENTER),
    ("karpenter-pool", on_aks({"role": "nodes"}), on_aks()),
    ("karpenter-image", on_eks(pool({"ami": "al2023@latest"})), KARPENTER),
    ("karpenter-image", KARPENTER | BOTTLEROCKET, on_eks(pool({"ami": "ami-1"})) | BOTTLEROCKET),
    ("karpenter-overlay", on_eks(pool(**MIG)), KARPENTER),
]
