"""What NVIDIA publishes and supports. Source: the platform support and life-cycle pages and release notes of v26.7."""

import re

DRIVER_SYSTEMS = {"ubuntu": "0", "rhel": "0", "rhcos": "0", "rocky": "26.3"}
"""The systems with a driver image on nvcr.io, each with the first release that asks for a tag that exists."""
UNLISTED_SYSTEMS = ("centos", "ol")
"""The operator knows these, but the support matrix leaves them out."""
SIDECAR_SYSTEMS = ("ubuntu", "rhcos")
"""The systems on which GDS and GDRCopy build. Their RHEL images are for OpenShift's Driver Toolkit only."""

# Source: RepoConfigPathMap and CertConfigPathMap in controllers/object_controls.go.
REPOSITORY_SYSTEMS = {
    **dict.fromkeys(("ubuntu", "centos", "rhel", "rhcos"), "0"),
    **dict.fromkeys(("debian", "rocky", "sles", "sl-micro"), "26.3"),
    "ol": "26.7",
}
"""The systems on which the operator knows where repositories and certificates go, each with the first such release."""

PRECOMPILED_KERNELS = {"ubuntu22.04": ((5, 15), (6, 8)), "ubuntu24.04": ((6, 8),), "ubuntu26.04": ((7, 0),)}
PRECOMPILED_FLAVOURS = ("generic", "nvidia", "aws", "azure", "azure-fde", "oracle")

FIRST_AUTO_MODULES = (570, 86, 15)
"""The first driver image that can choose its kernel modules."""
FIRST_OPEN_ONLY_GDS = (2, 17, 5)
FIRST_DRIVER = {
    "B200": "570.133.20",
    "RTX-PRO-6000": "575.57.08",
    "RTX-PRO-6000D": "575.57.08",
    "Blackwell": "570",
    "Hopper": "520",
    "Ada": "520",
}
"""The oldest driver for a GPU, by its name or else by its architecture.

Source of the architectures' first and last branches: the CUDA Toolkit, Driver, and Architecture Matrix in
docs.nvidia.com/datacenter/tesla/drivers.
"""
FIRST_LISTING_DRIVER = {
    "B300": "580.82.07",
    "GB300": "580.82.07",
    "GB200": "570.133.20",
    "RTX-PRO-4500-SERVER": "580.142",
}
"""The first driver seen to list a GPU. That the older ones fail is inferred.

Source: the table in the README of github.com/NVIDIA/open-gpu-kernel-modules, by tag.
"""
LAST_DRIVER = {"Kepler": "470.256.02", "Maxwell": "580.126.20", "Pascal": "580.126.20", "Volta": "580.126.20"}
"""For an architecture that later branches ignore, a driver of its last branch.

These also lack the GSP that the open modules need. Source: github.com/NVIDIA/open-gpu-kernel-modules/issues/19.
"""
MODULE_FILES = ("nvidia.conf", "nvidia-uvm.conf", "nvidia-modeset.conf", "nvidia-peermem.conf")
"""Source: `_get_module_params` in github.com/NVIDIA/gpu-driver-container."""
FIRST_DRIVER_MANAGER = (0, 6, 4)

STRAND_PODS_BESIDE_MIG = ("570.124.06", "570.133.20", "570.148.08", "570.158.01")
"""Source: the known issues of v25.3.2, and github.com/NVIDIA/gpu-operator/issues/1361."""
PLUGINS_THAT_INJECT_RDMA = ((0, 19, 0), (0, 19, 1), (0, 19, 2))
"""MOFED_ENABLED is on by default in these. Source: github.com/NVIDIA/k8s-device-plugin/issues/1692."""


def os_id(os: str) -> str:
    """The ID of os-release: `ubuntu` for `ubuntu24.04`, `talos` for `talosv1.11`."""
    return re.sub(r"v?\d.*", "", os)


def older(version: tuple[int, ...], than: tuple[int, ...]) -> bool:
    """Whether a version is certainly the older. A branch alone stands for its newest, and () for a digest."""
    return version < than[: len(version)]
