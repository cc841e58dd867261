"""Which driver images exist, and which kernels they compile for.

What is said of NVIDIA's tags follows from the build lists of github.com/NVIDIA/gpu-driver-container, and no registry
was asked. So it supports a warning, and an error only where a report confirms it.
"""

from typing import NamedTuple

from pulumi_gpu_operator.core.release import numbers

from .drivers import older

_COMMIT = "https://github.com/NVIDIA/gpu-driver-container/commit"
_ISSUE = "https://github.com/NVIDIA/gpu-operator/issues"


class Builds(NamedTuple):
    """The drivers that NVIDIA built for one OS."""

    source: str
    firsts: tuple[str, ...] = ()
    """The first version in each of the earliest branches. Every branch after them has images too."""
    last_branch: int | None = None
    reported_missing: tuple[str, ...] = ()

    def has(self, version: tuple[int, ...]) -> bool:
        if self.last_branch:
            return version[0] <= self.last_branch
        firsts = {numbers(first)[0]: numbers(first) for first in self.firsts}
        if version[0] in firsts:
            return not older(version, firsts[version[0]])
        return bool(firsts) and version[0] > max(firsts)


_BY_MAJOR_VERSION = Builds(f"{_COMMIT}/e7f4652", ("535.288.01", "580.126.20", "595.58.03"))
BUILDS = {
    "ubuntu18.04": Builds(f"{_COMMIT}/adcc8eb", last_branch=535),
    "ubuntu20.04": Builds(f"{_COMMIT}/256274c", last_branch=575),
    "ubuntu24.04": Builds(f"{_ISSUE}/722", ("550.127.08",), reported_missing=("550.90.07",)),
    "ubuntu26.04": Builds("https://github.com/NVIDIA/gpu-driver-container/blob/main/.common-ci.yml", ("595",)),
    "rhel8.4": Builds(f"{_ISSUE}/595"),
    "rhel8.9": Builds(f"{_ISSUE}/635"),
    "rhel9.7": Builds(f"{_COMMIT}/ee34bef", ("535.274.02", "570.195.03", "580.105.08")),
    "rhel8": _BY_MAJOR_VERSION,
    "rhel9": _BY_MAJOR_VERSION,
}
"""By the end of the tag, where not every driver has an image."""

ENDED_BRANCHES = {
    470: ("July 2024", f"{_ISSUE}/927"),
    535: ("May 2026", f"{_COMMIT}/050f0e3"),
    550: ("July 2025", f"{_COMMIT}/e514f05"),
    570: ("February 2026", f"{_ISSUE}/2207"),
    575: ("July 2025", f"{_COMMIT}/e514f05"),
    590: ("February 2026", f"{_COMMIT}/8501aaf"),
}
"""When the images of a branch stopped, and the source. Only ends that have passed are listed."""


class KernelLimit(NamedTuple):
    """A driver that does not compile for a kernel series. The earlier drivers of its branch are taken to be alike."""

    driver: str
    kernel: str
    use_instead: str
    source: str
    is_confirmed: bool = False
    """By NVIDIA, and not by a user's report alone."""


KERNEL_LIMITS = (
    KernelLimit(
        "535.129.03",
        "6.8",
        "535.183",
        "https://github.com/NVIDIA/open-gpu-kernel-modules/issues/594",
        is_confirmed=True,
    ),
    KernelLimit("560.35.03", "6.12", "570", "https://github.com/damentz/liquorix-package/issues/185"),
    KernelLimit("590.48.01", "7.0", "595.91.07", "https://github.com/GoogleCloudPlatform/ops-agent/issues/2426"),
)
"""NVIDIA publishes no such table, so these are only the failures that were reported."""


class Publisher(NamedTuple):
    """Someone other than NVIDIA who publishes driver images, tagged by branch."""

    name: str
    source: str
    since: str | None = None
    """The first release that can use them."""
    only_precompiled: bool = False


PUBLISHERS = {
    "sles": Publisher("SUSE", "https://docs.rke2.io/add-ons/gpu_operators", since="26.3", only_precompiled=True),
    "gardenlinux": Publisher("Garden Linux", "https://github.com/gardenlinux/gardenlinux-nvidia-installer"),
}
"""By the ID of os-release."""
