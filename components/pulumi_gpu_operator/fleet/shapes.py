"""The clouds' GPU machines. The list is open-ended: a pool with another shape states its GPU.

Sources: docs.oracle.com/iaas/Content/Compute/References/computeshapes.htm and github.com/oracle-quickstart/oci-hpc-oke;
modules/internal/gpu-definition in github.com/GoogleCloudPlatform/cluster-toolkit; pkg/sku in
github.com/kaito-project/kaito for EKS and AKS, with Amazon's table of accelerated instances and
github.com/Azure/AgentBaker for the AMD and GRID ones; the EC2 guide's efa-acc-inst-types for EFA.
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
    fabrics: tuple[str, ...] = ()
    """The values that a pool's `fabric.type` can have."""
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

_CARD_0 = [(0, 1)]
_EFA_LAYOUTS = {
    "g4dn.8xlarge g4dn.12xlarge g4dn.16xlarge g4dn.metal p3dn.24xlarge p5.4xlarge gr6.8xlarge": _CARD_0,
    "g5.8xlarge g5.12xlarge g5.16xlarge g5.24xlarge g5.48xlarge": _CARD_0,
    "g6.8xlarge g6.12xlarge g6.16xlarge g6.24xlarge g6.48xlarge": _CARD_0,
    "g6e.8xlarge g6e.12xlarge g6e.16xlarge g7e.8xlarge g7e.12xlarge": _CARD_0,
    "g6e.24xlarge g7e.24xlarge": [*_CARD_0, (1, 0)],
    "p4d.24xlarge p4de.24xlarge g6e.48xlarge g7e.48xlarge": _CARD_0 + [(card, 0) for card in range(1, 4)],
    "p5.48xlarge p5e.48xlarge": _CARD_0 + [(card, 0) for card in range(1, 32)],
    "p5en.48xlarge": _CARD_0 + [(card, 0) for card in range(1, 16)],
    "p6-b200.48xlarge": _CARD_0 + [(card, 0) for card in range(1, 8)],
    "p6-b300.48xlarge": [(card, 0) for card in range(1, 17)],
    "p6e-gb200.36xlarge": [(1, 0), (5, 0), (9, 0), (13, 0)],
}
EFA_DEVICES = {name: devices for names, devices in _EFA_LAYOUTS.items() for name in names.split()}
"""By instance type, the network card and the device index of each EFA."""

_AS_NAMED = {1: "1", 2: "2", 4: "4", 8: "8"}
_G5 = {1: "x 2x 4x 8x 16x", 4: "12x 24x", 8: "48x"}

# A name with a gap, the GPU, what fills the gap by number of GPUs, and traits.
_FAMILIES: dict[Cloud, list[tuple[str, str, dict[int, str], str]]] = {
    "oke": [
        ("{}", "P100", {1: "VM.GPU2.1", 2: "BM.GPU2.2"}, ""),
        ("{}", "V100", {1: "VM.GPU3.1", 2: "VM.GPU3.2", 4: "VM.GPU3.4", 8: "BM.GPU3.8"}, ""),
        ("{}", "A10", {1: "VM.GPU.A10.1", 2: "VM.GPU.A10.2", 4: "BM.GPU.A10.4"}, ""),
        ("BM.{}.8", "A100-40GB", {8: "GPU4 GPU.B4"}, "roce"),
        ("BM.GPU.{}.8", "A100-80GB", {8: "A100-v2"}, "roce"),
        ("BM.GPU.{}.4", "L40S", {4: "L40S"}, "roce"),
        ("BM.GPU.{}.4", "L40S", {4: "L40S-NC"}, ""),
        ("BM.GPU.{}.8", "RTX-PRO-6000", {8: "RTXPRO"}, "roce"),
        ("BM.GPU.{}.8", "H100-80GB", {8: "H100"}, "roce"),
        ("BM.GPU.{}.8", "H200", {8: "H200"}, "roce"),
        ("BM.GPU.{}.8", "B200", {8: "B200"}, "roce"),
        ("BM.GPU.{}.8", "B300", {8: "B300"}, "roce"),
        ("BM.GPU.{}.4", "GB200", {4: "GB200 GB200-v2 GB200-v3"}, "infiniband roce arm"),
        ("BM.GPU.{}.4", "GB300", {4: "GB300"}, "infiniband roce arm"),
        ("BM.GPU.{}.8", "MI300X", {8: "MI300X"}, "roce amd"),
        ("BM.GPU.{}.8", "MI355X", {8: "MI355X MI355X-v1"}, "roce amd"),
    ],
    "eks": [
        ("g4dn.{}", "T4", {1: "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 4: "12xlarge", 8: "metal"}, ""),
        ("g4ad.{}large", "V520", {1: "x 2x 4x", 2: "8x", 4: "16x"}, "amd"),
        ("g5.{}large", "A10G", _G5, ""),
        ("g5g.{}", "T4G", {1: "xlarge 2xlarge 4xlarge 8xlarge", 2: "16xlarge metal"}, "arm"),
        ("g6.{}large", "L4", _G5, ""),
        ("g6e.{}large", "L40S", _G5, ""),
        ("gr6.{}large", "L4", {1: "4x 8x"}, ""),
        ("{}large", "L4", {1: "g6f. g6f.x g6f.2x g6f.4x gr6f.4x"}, "vgpu"),
        ("g7e.{}large", "RTX-PRO-6000", {1: "2x 4x 8x", 2: "12x", 4: "24x", 8: "48x"}, ""),
        ("p3{}large", "V100", {1: ".2x", 4: ".8x", 8: ".16x dn.24x"}, ""),
        ("{}.24xlarge", "A100-40GB", {8: "p4d"}, ""),
        ("{}.24xlarge", "A100-80GB", {8: "p4de"}, ""),
        ("p5.{}large", "H100-80GB", {1: "4x", 8: "48x"}, ""),
        ("{}.48xlarge", "H200", {8: "p5e p5en"}, ""),
        ("{}.48xlarge", "B200", {8: "p6-b200"}, ""),
        ("{}.48xlarge", "B300", {8: "p6-b300"}, ""),
        ("{}.36xlarge", "GB200", {4: "p6e-gb200"}, "arm"),
        ("{}.36xlarge", "GB300", {4: "p6e-gb300"}, "arm"),
    ],
    "gke": [
        ("g2-standard-{}", "L4", {1: "4 8 12 16 32", 2: "24", 4: "48", 8: "96"}, ""),
        ("g4-standard-{}", "RTX-PRO-6000", {1: "48", 2: "96", 4: "192", 8: "384"}, ""),
        ("g4-standard-{}", "RTX-PRO-6000", {1: "6 12 24"}, "vgpu"),
        ("a2-highgpu-{}g", "A100-40GB", _AS_NAMED, ""),
        ("a2-megagpu-{}g", "A100-40GB", {16: "16"}, ""),
        ("a2-ultragpu-{}g", "A100-80GB", _AS_NAMED, ""),
        ("a3-highgpu-{}g", "H100-80GB", _AS_NAMED, ""),
        ("a3-megagpu-{}g", "H100-80GB", {8: "8"}, ""),
        ("a3-ultragpu-{}g", "H200", {8: "8"}, "roce"),
        ("a4-highgpu-{}g", "B200", {8: "8"}, "roce"),
        ("a4x-highgpu-{}g", "GB200", {4: "4"}, "roce arm"),
        ("a4x-maxgpu-{}g-metal", "GB300", {4: "4"}, "roce arm"),
    ],
    "aks": [
        ("Standard_NC{}as_T4_v3", "T4", {1: "4 8 16", 4: "64"}, ""),
        ("Standard_NV{}ads_A10_v5", "A10", {1: "6 12 18 36", 2: "72"}, "vgpu"),
        ("Standard_NV{}adms_A10_v5", "A10", {1: "36"}, "vgpu"),
        ("Standard_NC{}ads_A10_v4", "A10", {1: "8 16 32"}, "vgpu"),
        ("Standard_NC{}ds_xl_RTXPRO6000BSE_v6", "RTX-PRO-6000", {1: "36 72 144", 2: "288"}, "vgpu"),
        ("Standard_NC{}lds_xl_RTXPRO6000BSE_v6", "RTX-PRO-6000", {1: "24 36 72 144", 2: "288"}, "vgpu"),
        ("Standard_NC{}ads_A100_v4", "A100-80GB", {1: "24", 2: "48", 4: "96"}, ""),
        ("Standard_ND96{}_v4", "A100-40GB", {8: "asr"}, "infiniband"),
        ("Standard_ND96{}_v4", "A100-80GB", {8: "amsr_A100"}, "infiniband"),
        ("Standard_NC{}_H100_v5", "H100-NVL", {1: "40ads", 2: "80adis"}, ""),
        ("Standard_ND96isr_{}_v5", "H100-80GB", {8: "H100"}, "infiniband"),
        ("Standard_ND96isr_{}_v5", "H200", {8: "H200"}, "infiniband"),
        ("Standard_ND96isr_{}_v5", "MI300X", {8: "MI300X"}, "infiniband amd"),
        ("Standard_ND128isr_{}_v6", "GB200", {4: "NDR_GB200"}, "infiniband arm"),
        ("Standard_ND128isr_{}_v6", "GB300", {4: "GB300"}, "infiniband arm"),
    ],
}


def _shape(name: str, cloud: Cloud, gpu: str, count: int, traits: str) -> MachineShape:
    accelerator = _OTHER_ACCELERATORS.get(name, GKE_ACCELERATORS[gpu]) if cloud == "gke" else None
    fabrics = [fabric for fabric in ("infiniband", "roce") if fabric in traits]
    if name in EFA_DEVICES:
        fabrics.append("efa")
    return MachineShape(
        name,
        cloud,
        gpu,
        count,
        "arm64" if "arm" in traits else "amd64",
        tuple(fabrics),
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
