"""The images of every workload that we or the operator create."""

from collections.abc import Iterator, Sequence
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.tree import Path, scalars_in
from pulumi_gpu_operator.fleet.node_groups import Nodes

from .products import products_of
from .verify.images import verify_images

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")


def images(config: Config, nodes: Sequence[Nodes] | None = None) -> list[Image]:
    """In a stable order, and once for each setting that names an image: two settings may name the same one."""
    found: dict[tuple[Path, Any], Image] = {}
    ours = [image for product in products_of(config) for image in product.images(config)]
    operands = [image for product in products_of(config) for image in product.operand_images(config, nodes)]
    for image in (*ours, *operands, *verify_images(config), *_in_objects(config)):
        found.setdefault((image.path, image.variant), image)
    return list(found.values())


def _in_objects(config: Config) -> Iterator[Image]:
    for key in ("extraObjects", "overrides"):
        for path, value in scalars_in(config.values.get(key, []), (key,)):
            if value is not None and path[-1] == "image" and len(path) > 2 and path[-3] in _CONTAINER_LISTS:
                yield Image(value, path)
