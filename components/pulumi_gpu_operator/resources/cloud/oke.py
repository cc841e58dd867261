"""A managed node pool of OKE."""

from functools import partial
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.oke import arguments
from pulumi_gpu_operator.clouds.oke.images import newest_image
from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.clouds.resolve import oke_cluster_id
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree

from .pool import GpuNodePool


class OkeGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Oracle's Kubernetes Engine."""

    type_token = "gpuop:index:OkeGpuNodePool"
    cloud = "oke"

    autoscaler_nodes: pulumi.Output[str | None]
    """Where the pool autoscales, its entry for the `nodes` argument of OKE's ClusterAutoscaler add-on."""

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        image_id, version = self._image(module, chosen)
        options = self._options(chosen, "nodeConfigDetails.size")
        pool = module.containerengine.NodePool(name, **arguments.node_pool(chosen, image_id, version), opts=options)
        self.autoscaler_nodes = pool.id.apply(lambda ocid: chosen.bounds and "{}:{}:{}".format(*chosen.bounds, ocid))
        return pool

    def _outputs(self) -> Tree:
        return {**super()._outputs(), "autoscalerNodes": self.autoscaler_nodes}

    def _image(self, module: Any, chosen: CheckedPool) -> tuple[Any, Any]:
        """The image's OCID, and the nodes' version of Kubernetes."""
        version = arguments.asked_version(chosen.config, chosen.own)
        if "imageId" in chosen.own:
            return chosen.own["imageId"], when_resolved(arguments.full_version, version)
        options = module.containerengine.get_node_pool_option_output(
            node_pool_option_id=oke_cluster_id(chosen.config, chosen.pool),
            compartment_id=chosen.own["compartmentId"],
            opts=pulumi.InvokeOptions(parent=self),
        )
        names_by_id = options.apply(lambda listed: {each.image_id: each.source_name for each in listed.sources})
        found = when_resolved(partial(newest_image, chosen), names_by_id, version)
        return found[0], found[1]
