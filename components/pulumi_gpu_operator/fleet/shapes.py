"""The clouds' GPU machines. The list is open-ended: a pool with another shape states its GPU.

Sources: docs.oracle.com/iaas/Content/Compute/References/computeshapes.htm and github.com/oracle-quickstart/oci-hpc-oke;
modules/internal/gpu-definition in github.com/GoogleCloudPlatform/cluster-toolkit; pkg/sku in
github.com/kaito-project/kaito for EKS and AKS, with Amazon's table of accelerated instances and
github.com/Azure/AgentBaker for the AMD ones.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Cloud: TypeAlias = Literal["oke", "eks", "gke", "aks"]


@dataclass(frozen=True)
class MachineShape:
    name: str
    cloud: Cloud
    gpu: str
    count: int
    arch: Literal["amd64", "arm64"] = "amd64"
    rdma: bool = False
    """Whether it can join one of OCI's RDMA networks."""
    accelerator: str | None = None
    """GKE's name for the GPU."""
    vendor: Literal["NVIDIA", "AMD"] = "NVIDIA"
    vgpu: bool = False
    """Its GPUs are virtual, so that only a GRID driver loads (github.com/NVIDIA/gpu-operator/issues/691)."""


GKE_ACCELERATORS = {
    "P4": "nvidia-tesla-p4",
    "P100": "nvidia-tesla-p100",
    "V100": "nvidia-tesla-v100",
    "T4": "nvidia-tesla-t4",
    "L4": "nvidia-l4",
    "RTX-PRO-6000": "nvidia-rtx-pro-6000",
    "A100-40GB": "nvidia-tesla-a100",
    "A100-80GB": "nvidia-a100-80gb",
    "H100-80GB": "nvidia-h100-80gb",
    "H200": "nvidia-h200-141gb",
    "B200": "nvidia-b200",
    "GB200": "nvidia-gb200",
    "GB300": "nvidia-gb300",
}
_OTHER_ACCELERATORS = {"a3-megagpu-8g": "nvidia-h100-mega-80gb"}

_AS_NAMED = {1: "1", 2: "2", 4: "4", 8: "8"}
_G5 = {1: "x 2x 4x 8x 16x", 4: "12x 24x", 8: "48x"}

# A name with a gap, the GPU, what fills the gap by number of GPUs, and traits.
_FAMILIES: dict[Cloud, list[tuple[str, str, dict[int, str], str]]] = {
    "oke": [
        ("{}", "P100", {1: "VM.GPU2.1", 2: "BM.GPU2.2"}, ""),
        ("{}", "V100", {1: "VM.GPU3.1", 2: "VM.GPU3.2", 4: "VM.GPU3.4", 8: "BM.GPU3.8"}, ""),
        ("{}", "A10", {1: "VM.GPU.A10.1", 2: "VM.GPU.A10.2", 4: "BM.GPU.A10.4"}, ""),
        ("BM.{}.8", "A100-40GB", {8: "GPU4 GPU.B4"}, "rdma"),
        ("BM.GPU.{}.8", "A100-80GB", {8: "A100-v2"}, "rdma"),
        ("BM.GPU.{}.4", "L40S", {4: "L40S"}, "rdma"),
        ("BM.GPU.{}.8", "RTX-PRO-6000", {8: "RTXPRO"}, "rdma"),
        ("BM.GPU.{}.8", "H100-80GB", {8: "H100"}, "rdma"),
        ("BM.GPU.{}.8", "H200", {8: "H200"}, "rdma"),
        ("BM.GPU.{}.8", "B200", {8: "B200"}, "rdma"),
        ("BM.GPU.{}.8", "B300", {8: "B300"}, "rdma"),
        ("BM.GPU.{}.4", "GB200", {4: "GB200 GB200-v2 GB200-v3"}, "rdma arm"),
        ("BM.GPU.{}.4", "GB300", {4: "GB300"}, "rdma arm"),
        ("BM.GPU.{}.8", "MI300X", {8: "MI300X"}, "rdma amd"),
        ("BM.GPU.{}.8", "MI355X", {8: "MI355X MI355X-v1"}, "rdma amd"),
    ],
    "eks": [
        ("g4dn.{}", "T4", {1: "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 4: "12xlarge", 8: "metal"}, ""),
        ("g4ad.{}large", "V520", {1: "x 2x 4x", 2: "8x", 4: "16x"}, "amd"),
        ("g5.{}large", "A10G", _G5, ""),
        ("g5g.{}", "T4G", {1: "xlarge 2xlarge 4xlarge 8xlarge", 2: "16xlarge metal"}, "arm"),
        ("g6.{}large", "L4", _G5, ""),
        ("g6e.{}large", "L40S", _G5, ""),
        ("p3{}large", "V100", {1: ".2x", 4: ".8x", 8: ".16x dn.24x"}, ""),
        ("{}.24xlarge", "A100-40GB", {8: "p4d"}, ""),
        ("{}.24xlarge", "A100-80GB", {8: "p4de"}, ""),
        ("p5.{}large", "H100-80GB", {1: "4x", 8: "48x"}, ""),
        ("{}.48xlarge", "H200", {8: "p5e p5en"}, ""),
        ("{}.48xlarge", "B200", {8: "p6-b200"}, ""),
        ("{}.48xlarge", "B300", {8: "p6-b300"}, ""),
        ("{}.36xlarge", "GB200", {4: "p6e-gb200"}, "arm"),
    ],
    "gke": [
        ("g2-standard-{}", "L4", {1: "4 8 12 16 32", 2: "24", 4: "48", 8: "96"}, ""),
        ("g4-standard-{}", "RTX-PRO-6000", {1: "48", 2: "96", 4: "192", 8: "384"}, ""),
        ("a2-highgpu-{}g", "A100-40GB", _AS_NAMED, ""),
        ("a2-megagpu-{}g", "A100-40GB", {16: "16"}, ""),
        ("a2-ultragpu-{}g", "A100-80GB", _AS_NAMED, ""),
        ("a3-highgpu-{}g", "H100-80GB", _AS_NAMED, ""),
        ("a3-megagpu-{}g", "H100-80GB", {8: "8"}, ""),
        ("a3-ultragpu-{}g", "H200", {8: "8"}, ""),
        ("a4-highgpu-{}g", "B200", {8: "8"}, ""),
        ("a4x-highgpu-{}g", "GB200", {4: "4"}, "arm"),
        ("a4x-maxgpu-{}g-metal", "GB300", {4: "4"}, "arm"),
    ],
    "aks": [
        ("Standard_NC{}as_T4_v3", "T4", {1: "4 8 16", 4: "64"}, ""),
        ("Standard_NV{}ads_A10_v5", "A10", {1: "36", 2: "72"}, "vgpu"),
        ("Standard_NC{}ads_A100_v4", "A100-80GB", {1: "24", 2: "48", 4: "96"}, ""),
        ("Standard_ND96{}_v4", "A100-40GB", {8: "asr"}, ""),
        ("Standard_ND96{}_v4", "A100-80GB", {8: "amsr_A100"}, ""),
        ("Standard_NC{}_H100_v5", "H100-NVL", {1: "40ads", 2: "80adis"}, ""),
        ("Standard_ND96isr_{}_v5", "H100-80GB", {8: "H100"}, ""),
        ("Standard_ND96isr_{}_v5", "H200", {8: "H200"}, ""),
        ("Standard_ND96isr_{}_v5", "MI300X", {8: "MI300X"}, "amd"),
    ],
}


def _shape(name: str, cloud: Cloud, gpu: str, count: int, traits: str) -> MachineShape:
    accelerator = _OTHER_ACCELERATORS.get(name, GKE_ACCELERATORS[gpu]) if cloud == "gke" else None
    return MachineShape(
        name,
        cloud,
        gpu,
        count,
        "arm64" if "arm" in traits else "amd64",
        "rdma" in traits,
        accelerator,
        "AMD" if "amd" in traits else "NVIDIA",
        "vgpu" in traits,
    )


SHAPES = {
    pattern.format(size): _shape(pattern.format(size), cloud, gpu, count, traits)
    for cloud, families in _FAMILIES.items()
    for pattern, gpu, sizes, traits in families
    for count, names in sizes.items()
    for size in names.split()
}
_FOLDED = {name.lower(): shape for name, shape in SHAPES.items()}


def find_shape(name: str) -> MachineShape | None:
    return _FOLDED.get(name.lower())
