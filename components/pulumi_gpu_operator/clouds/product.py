"""What cloud pools need inside the cluster, as the generic code sees it."""

from pulumi_gpu_operator.core.product import Product
from pulumi_gpu_operator.fleet.node_groups import Nodes

from .eks.efa import plugin_images, plugin_parts
from .karpenter.render import karpenter_parts

CLOUD_POOLS: Product[Nodes] = Product(
    crds=lambda config: (),
    parts=lambda config: (*plugin_parts(config), *karpenter_parts(config)),
    images=plugin_images,
    operand_images=lambda config, nodes: (),
    rules="pulumi_gpu_operator.clouds.rules",
)
