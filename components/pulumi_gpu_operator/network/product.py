"""The Network Operator, as the generic code sees it."""

from pulumi_gpu_operator.core.product import Product

from .predict.images import controller_images, operand_images
from .render.crds import needed_crds
from .render.parts import network_parts

NETWORK_OPERATOR = Product(
    crds=needed_crds,
    parts=network_parts,
    images=controller_images,
    operand_images=operand_images,
    rules="pulumi_gpu_operator.network.rules",
)
