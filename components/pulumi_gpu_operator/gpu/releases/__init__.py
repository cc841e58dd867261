"""The operator's releases. Each is a file in this folder, which tools/releases.py writes from NVIDIA's chart."""

from pathlib import Path

from pulumi_gpu_operator.core.catalog import Catalog
from pulumi_gpu_operator.core.release import Release, last_patches, numbers

DEFAULT_RELEASE = "v26.7.0"
RELEASES = Catalog("gpu-operator", Path(__file__).parent)


def shipped_versions() -> tuple[str, ...]:
    """Oldest first."""
    return RELEASES.shipped_versions()


def shipped_release(version: str = DEFAULT_RELEASE) -> Release:
    """Exactly that release, which may also be one that the project has added."""
    return RELEASES.release(version)


def stops_between(old: str, new: str) -> list[str]:
    """The shortest supported way up. NVIDIA supports a step within a series or to the next, from any patch."""
    stops = last_patches(RELEASES.versions())
    return [version for series, version in stops.items() if numbers(old)[:2] < series < numbers(new)[:2]]
