"""What NVIDIA publishes and supports. Source: the platform support and life-cycle pages and release notes of v26.7."""

import re

SUPPORTED_SINCE = "26.7"
DEPRECATED_SINCE = "26.3"

BRANCHES: dict[tuple[int, ...], tuple[int, ...]] = {(26, 7): (535, 580, 595, 610)}
"""The driver branches that a series is validated with."""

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
    "Blackwell": "570",
    "Hopper": "520",
    "Ada": "520",
}
"""The oldest driver for a GPU, by the start of its name or else by its architecture.

Source of the architectures' first and last branches: the CUDA Toolkit, Driver, and Architecture Matrix in
docs.nvidia.com/datacenter/tesla/drivers.
"""
LEGACY_ARCHITECTURES = ("Pascal", "Volta")
"""They lack the GSP that the open modules need. Source: github.com/NVIDIA/open-gpu-kernel-modules/issues/19."""
LAST_LEGACY_BRANCH = 580
MODULE_FILES = ("nvidia.conf", "nvidia-uvm.conf", "nvidia-modeset.conf", "nvidia-peermem.conf")
"""Source: `_get_module_params` in github.com/NVIDIA/gpu-driver-container."""
FIRST_DRIVER_MANAGER = (0, 6, 4)

TOOLKIT_FIXES = {"CVE-2024-0132": (1, 16, 2), "CVE-2025-23359": (1, 17, 4), "CVE-2025-23266": (1, 17, 8)}
"""Ways out of a container, each with the toolkit that closes it."""


def os_id(os: str) -> str:
    """The ID of os-release: `ubuntu` for `ubuntu24.04`, `talos` for `talosv1.11`."""
    return re.sub(r"v?\d.*", "", os)


def older(version: tuple[int, ...], than: tuple[int, ...]) -> bool:
    """Whether a version is certainly the older. A branch alone stands for its newest, and () for a digest."""
    return version < than[: len(version)]
