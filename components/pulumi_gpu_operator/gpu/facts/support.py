"""What NVIDIA validates each series with. Outside these lists a setup is untested, which is not to say broken.

Source: platform-support.rst and life-cycle-policy.rst under gpu-operator/ in github.com/NVIDIA/cloud-native-docs,
as they stood for each series.
"""

from dataclasses import dataclass, replace

from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.release import Release, numbers

SUPPORTED_SINCE = "26.7"
DEPRECATED_SINCE = "26.3"

FIRST_KUBERNETES = "1.23"
"""An older API server refuses the CRDs. Source: github.com/NVIDIA/gpu-operator/issues/1009."""


@dataclass(frozen=True)
class Matrix:
    kubernetes: tuple[str, str]
    """The first and the last minor version."""
    containerd: tuple[str, str]
    branches: tuple[int, ...]
    systems: dict[str, tuple[str, ...]]
    """Versions, by the ID of os-release. Nothing is concluded of a system that is not here."""


_RHEL_8 = ("8.8", "8.10")
_RHEL_OF_26 = (*_RHEL_8, "9.2", "9.4", "9.6", "9.7", "9.8", "10.0", "10.1", "10.2")

_MATRICES = {
    "24.6": Matrix(("1.23", "1.30"), ("1.4", "1.7"), (535, 550, 560), {"ubuntu": ("20.04", "22.04"), "rhel": _RHEL_8}),
    "24.9": Matrix(
        ("1.24", "1.31"),
        ("1.4", "1.7"),
        (535, 550, 560, 565, 570, 575, 580),
        {"ubuntu": ("20.04", "22.04"), "rhel": _RHEL_8},
    ),
    "25.3": Matrix(
        ("1.29", "1.33"),
        ("1.6", "2.1"),
        (535, 550, 570, 575, 580, 590),
        {"ubuntu": ("20.04", "22.04", "24.04"), "rhel": (*_RHEL_8, "9.2", "9.4", "9.5", "9.6")},
    ),
    "25.10": Matrix(
        ("1.30", "1.35"),
        ("1.7", "2.2"),
        (535, 550, 570, 575, 580, 590, 595, 610),
        {"ubuntu": ("20.04", "22.04", "24.04"), "rhel": (*_RHEL_8, "9.2", "9.4", "9.6")},
    ),
    "26.3": Matrix(
        ("1.32", "1.36"),
        ("1.7", "2.3"),
        (535, 570, 580, 590, 595, 610),
        {"ubuntu": ("22.04", "24.04"), "rhel": _RHEL_OF_26},
    ),
    # NVIDIA's page starts at containerd 1.8, which was never released, so 1.7 is kept.
    "26.7": Matrix(
        ("1.33", "1.37"),
        ("1.7", "2.3"),
        (535, 580, 595, 610),
        {"ubuntu": ("22.04", "24.04", "26.04"), "rhel": _RHEL_OF_26},
    ),
}
# Source: that patch's release notes.
_MATRICES["26.7.1"] = replace(_MATRICES["26.7"], branches=(535, 580, 595, 610, 615))


def matrix_of(release: Release) -> Matrix:
    """Raises NotKnown for a series that is not listed."""
    for first, matrix in reversed(_MATRICES.items()):
        if numbers(first)[:2] == release.series and release.since(first):
            return matrix
    raise NotKnown(f"what NVIDIA validates {release.version} with")
