"""Chooses among the node images that Oracle lists."""

import re

from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.release import numbers

# Such as Oracle-Linux-8.10-Gen2-GPU-2025.08.31-0-OKE-1.34.1-1191.
_GPU_IMAGE = re.compile(
    r"Oracle-Linux-(?P<os>[\d.]+)-.*GPU.*-(?P<date>\d{4}[\d.]+)-\d+-OKE-(?P<kubernetes>[\d.]+)(-(?P<build>\d+))?"
)


def newest_image(chosen: CheckedPool, names_by_id: dict[str, str], version: str) -> tuple[str, str]:
    """The OCID of the newest GPU image for the pool, and that image's version of Kubernetes."""
    os = chosen.pool.get("os", "").removeprefix("ol")
    candidates = []
    for image_id, name in names_by_id.items():
        match = _GPU_IMAGE.fullmatch(name)
        if not match or ("aarch64" in name) != chosen.is_arm:
            continue
        if numbers(version) and _starts_with(match["kubernetes"], version) and _starts_with(match["os"], os):
            newness = [numbers(match[part] or "") for part in ("kubernetes", "os", "date", "build")]
            candidates.append((newness, image_id, match["kubernetes"]))
    if not candidates:
        message = (
            f"Oracle lists no GPU image for the pool `{chosen.pool['name']}` with its Kubernetes version and `os`."
        )
        fix = "Set `cloud.oke.imageId`, or see `oci ce node-pool-options get --node-pool-option-id all`."
        raise refusal(Finding("no-node-image", "error", ("pools",), message, fix))
    _, image_id, kubernetes = max(candidates)
    return image_id, f"v{kubernetes}"


def _starts_with(version: str, start: str) -> bool:
    return numbers(version)[: len(numbers(start))] == numbers(start)
