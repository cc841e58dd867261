"""The image that a container runs on a node."""

import re
from typing import Any

from pulumi_gpu_operator.core.comparison import value_at, when_known
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.kubernetes.image import image_parts, join_image_parts
from pulumi_gpu_operator.core.pod_template import ImageUse
from pulumi_gpu_operator.core.tree import Path, is_empty
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.gpu import behaviours

NO_OS, NO_KERNEL = "<os>", "<kernel>"

# The operator's environment variable for a section that names no image, where it is not the section's name in capitals.
_VARIABLES = {
    "toolkit": "CONTAINER_TOOLKIT",
    "nodeStatusExporter": "VALIDATOR",
    "manager": "DRIVER_MANAGER",
    "initContainer": "CUDA_BASE",
}


def image_on(config: Config, use: ImageUse, group: Nodes, path: Path) -> Image:
    base = _from_environment(config, use.section) if is_empty(use.reference) else use.reference
    if not use.suffix or is_empty(base):
        return Image(base, path)
    os = group.os_tag(config.release)
    kernel = group.kernel if use.suffix == "kernel" else ""
    has_digest = any(isinstance(text, str) and "sha256:" in text for text in (base, *use.parts))
    lacking = []
    if os is None and not has_digest:
        lacking.append("--node-os")
    if kernel is None:
        lacking.append("--kernel")
    reference = when_known(_suffixed, base, os or NO_OS, NO_KERNEL if kernel is None else kernel)
    return Image(reference, path, " and ".join(lacking) or None, (os, kernel))


def _suffixed(base: str, os: str, kernel: str) -> str:
    # For a precompiled driver the operator writes even a digest as a tag, which no registry has.
    tagged = f"{base.replace('@sha256:', ':sha256:')}-{kernel}" if kernel else base
    return tagged if "sha256:" in tagged else f"{tagged}-{os}"


def _from_environment(config: Config, section: str) -> Any:
    """The image that the operator falls back on when a section names none."""
    key = section.rpartition(".")[2]
    name = _VARIABLES.get(key) or re.sub("([A-Z])", r"_\1", key).upper()
    env = value_at(config.values, "operator.env")
    if env is UNKNOWN:
        return UNKNOWN
    for variable in reversed(env or []):
        given = value_at(variable, "name")
        if isinstance(given, str) and given == f"{name}_IMAGE":
            return variable.get("value", UNKNOWN)
    # The two that the operator's Deployment sets.
    sources = {"DRIVER_MANAGER": "driver.manager"}
    if config.release.has(behaviours.VALIDATOR_IMAGE_VARIABLE):
        sources["VALIDATOR"] = "validator"
    source = sources.get(name)
    return join_image_parts(image_parts(config.values, source)) if source else ""
