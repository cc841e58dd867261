"""Node Feature Discovery, as the generic code sees it."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.product import Product
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.node_groups import Nodes

from .predict import nfd_images
from .render.objects import nfd_parts


def _crds(config: Config) -> list[Tree]:
    # Most commands need no CRD, and so none of the classes that only the CRDs have.
    from .render.crds import needed_crds

    return needed_crds(config)


NFD: Product[Nodes] = Product(
    crds=_crds,
    parts=nfd_parts,
    images=nfd_images,
    operand_images=lambda config, nodes: (),
    rules="pulumi_gpu_operator.nfd.rules",
)
