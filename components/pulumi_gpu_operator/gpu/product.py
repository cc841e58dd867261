"""The GPU Operator, as the generic code sees it."""

from pulumi_gpu_operator.core.product import Product

from .predict.images import operand_images, operator_images
from .render.crds import needed_crds
from .render.parts import gpu_parts

GPU_OPERATOR = Product(
    crds=needed_crds,
    parts=gpu_parts,
    images=operator_images,
    operand_images=operand_images,
    rules="pulumi_gpu_operator.gpu.rules",
)
