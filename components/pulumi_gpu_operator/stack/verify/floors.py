"""Published floors for the bus bandwidth of an NCCL all-reduce, in GB/s. They catch a broken link, not a slow one."""

import re

from pulumi_gpu_operator.fleet.gpus import find_gpu

# Source: the preflight checks of github.com/NVIDIA/NVSentinel.
_OVER_NVLINK = 150
_OVER_RDMA = 100
# Source: the EKS recipes of github.com/NVIDIA/aicr, which ask for 300 less a tenth.
_OVER_EFA = 270

_ALWAYS_ON_NVLINK = ("H200", "B200", "B300", "GB200", "GB300")
_ALSO_ON_PCIE = ("A100", "A100-40GB", "A100-80GB", "H100-80GB")
_EFA_MACHINES = ("H100-80GB", "H200")


def floor_within_node(product: str, gpus: int) -> int | None:
    """PCIe cards get none, since their speed depends on the machine."""
    return _OVER_NVLINK if gpus >= 4 and _is_on_nvlink(product) else None


def floor_across_nodes(product: str, gpus: int, fabric: str) -> int | None:
    """The figures are for the usual training node, which has eight GPUs and a NIC for each."""
    gpu = find_gpu(product)
    if not gpu or gpus != 8 or not _is_on_nvlink(product):
        return None
    if fabric == "efa":
        return _OVER_EFA if gpu.name in _EFA_MACHINES else None
    return _OVER_RDMA


def _is_on_nvlink(product: str) -> bool:
    name = gpu.name if (gpu := find_gpu(product)) else ""
    is_module = bool(re.search("SXM|HBM3", product.upper()))
    return name in _ALWAYS_ON_NVLINK or (name in _ALSO_ON_PCIE and is_module)
