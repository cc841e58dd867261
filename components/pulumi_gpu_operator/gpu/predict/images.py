"""The images of the operator and its operands."""

from collections.abc import Iterator, Sequence

from pulumi_gpu_operator.core.comparison import value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image, section_image
from pulumi_gpu_operator.core.overrides import patches_for
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.node_groups import Nodes

from .operands import workloads


def operator_images(config: Config) -> Iterator[Image]:
    if config["operator.enabled"] and not _is_operator_patched(config):
        yield section_image(config, "operator")


def operand_images(config: Config, nodes: Sequence[Nodes] | None) -> Iterator[Image]:
    for workload in workloads(config, nodes):
        yield from (*workload.images.values(), *workload.alternatives)
        if workload.operand == "kataManager":
            # The manager fetches these itself, as OCI artifacts.
            classes = ("kataManager", "config", "runtimeClasses")
            for index in range(len(config[classes] or [])):
                path = (*classes, index, "artifacts", "url")
                yield Image(value_at(config.values, path), path)


def _is_operator_patched(config: Config) -> bool:
    patches = patches_for(config.values, "Deployment", "gpu-operator")
    containers = (item for patch in patches for item in get(patch, "spec.template.spec.containers", []))
    return any(get(item, "name") == "gpu-operator" and "image" in item for item in containers)
