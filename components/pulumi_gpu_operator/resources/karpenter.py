"""Registers one pool's Karpenter objects behind a gate of their own, since deleting a NodePool deletes its nodes."""

from collections.abc import Sequence

import pulumi

from pulumi_gpu_operator.cluster.existing import OWNER, describe
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels

from .expectations import expect
from .gate import Gates, access_of, witness_of
from .objects import Adjustment, Draft, register
from .provider import ProviderCluster


class KarpenterNodePool(pulumi.ComponentResource):
    """A child of GpuOperator."""

    def __init__(
        self,
        parent: pulumi.Resource,
        config: Config,
        part: Part,
        cluster: ProviderCluster,
        after: list[pulumi.Resource],
        adjustments: Sequence[Adjustment],
    ) -> None:
        name = f"{parent.pulumi_resource_name}-karpenter-{part.name}"
        super().__init__("gpuop:index:KarpenterNodePool", name, {}, pulumi.ResourceOptions(parent=parent))
        is_guarded = config["guard.enabled"] is not False
        gates = Gates(self, access_of(cluster), [item["kind"] for item in part.objects.values()])
        self.made: dict[str, pulumi.Resource] = {}
        earlier = [*after, gates.anchor]
        for purpose, item in part.objects.items():
            draft = Draft(item, pulumi.ResourceOptions(parent=self, depends_on=earlier))
            if not config["takeOver"]:
                expect(draft, cluster, _made_by_others, required=is_guarded)
            self.made[purpose] = register(f"{name}-{purpose}", draft, adjustments)
            earlier = [self.made[purpose]]
        node_pool = self.made["node-pool"]
        self.gate = gates.close(
            [node_pool],
            [node_pool, self.made["class"]],
            protects_jobs=is_guarded,
            selectors=[{labels.POOL: part.name}],
            witness=witness_of(node_pool),
        )
        self.register_outputs({})


def _made_by_others(_: str, live: Tree | None) -> Finding | None:
    """Writing over it would replace its nodes. The server itself refuses one that another stack has marked."""
    if live is None or get(live, ("metadata", "annotations", OWNER)):
        return None
    message = f"The cluster already has {describe(live)}, which this stack did not make."
    return Finding("existing-install", "error", ("pools",), message, "Give the pool another name.")
