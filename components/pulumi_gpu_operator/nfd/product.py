"""Node Feature Discovery, as the generic code sees it."""

from pulumi_gpu_operator.core.product import Product
from pulumi_gpu_operator.fleet.node_groups import Nodes

from .predict import nfd_images
from .render.crds import needed_crds
from .render.objects import nfd_parts

NFD: Product[Nodes] = Product(
    crds=needed_crds,
    parts=nfd_parts,
    images=nfd_images,
    operand_images=lambda config, nodes: (),
    rules="pulumi_gpu_operator.nfd.rules",
)
