"""The GPU Operator, as the generic code sees it."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.product import Product
from pulumi_gpu_operator.core.tree import Tree

from .predict.images import operand_images, operator_images
from .render.parts import gpu_parts


def _crds(config: Config) -> list[Tree]:
    # Most commands need no CRD, and so none of the classes that only the CRDs have.
    from .render.crds import needed_crds

    return needed_crds(config)


GPU_OPERATOR = Product(
    crds=_crds,
    parts=gpu_parts,
    images=operator_images,
    operand_images=operand_images,
    rules="pulumi_gpu_operator.gpu.rules",
)
