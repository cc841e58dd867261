"""The container toolkit against the runtimes, and its advisories.

Source, unless another is given: container-toolkit/release-notes.md in github.com/NVIDIA/cloud-native-docs.
"""

ADVISORIES = {
    "CVE-2024-0132": (1, 16, 2),
    "CVE-2025-23359": (1, 17, 4),
    "CVE-2025-23266": (1, 17, 8),
    # Source: 2026/5850/5850.md in github.com/NVIDIA/product-security.
    "CVE-2026-24260": (1, 19, 1),
}
"""Faults that let a container reach its host, each with the toolkit that mends it."""

FIRST_FOR_CONTAINERD_2 = (1, 17, 4)
"""The first that reads version 3 of containerd's configuration."""

FIRST_CONTAINERD_WITH_CDI = (1, 7)
"""Source: github.com/canonical/k8s-snap/issues/2388."""
FIRST_WITH_CDI_0_7 = (1, 19, 1)
RUNTIMES_WITH_CDI_0_7 = {"containerd": (1, 7, 16), "cri-o": (1, 30)}

FIRST_WITH_DROP_IN = (1, 18)
FIRST_CONTAINERD_WITH_VERSION_4 = (2, 3)
"""The drop-in takes version 4 from its dumped configuration. Source: github.com/NVIDIA/aicr/issues/1688."""
FIRST_WITH_WHOLE_DROP_IN = (1, 20, 0)
"""Before, the drop-in may lack `runtime_type`. Source: github.com/NVIDIA/nvidia-container-toolkit/issues/1956."""

NEEDS_CONTAINERD_ON_PATH = (1, 17, 0)
"""It does not start without the command. Source: github.com/NVIDIA/gpu-operator/issues/1109."""
OVERWRITES_IMPORTS = (1, 18, 0)
"""Source: the known issues of the operator's v25.10.0."""

DEFAULT_PATHS = {
    "CONTAINERD_CONFIG": "/etc/containerd/config.toml",
    "CONTAINERD_SOCKET": "/run/containerd/containerd.sock",
    "DOCKER_CONFIG": "/etc/docker/daemon.json",
    "DOCKER_SOCKET": "/var/run/docker.sock",
    "CRIO_CONFIG": "/etc/crio/crio.conf.d/99-nvidia.conf",
}
"""What the operator mounts without these variables. Source: its controllers/object_controls.go at v25.3.3."""
