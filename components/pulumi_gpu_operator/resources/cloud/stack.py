"""Everything that one description asks for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pulumi

from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.resources.configure import configure, tree_of
from pulumi_gpu_operator.resources.declarations import outputs_of
from pulumi_gpu_operator.resources.guard import PoolGuard
from pulumi_gpu_operator.resources.oke_addons import OkeGpuAddons
from pulumi_gpu_operator.resources.operator import GpuOperator
from pulumi_gpu_operator.resources.provider import ProviderCluster
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.rules import check

from .access import PoolGate
from .aks import AksGpuNodePool
from .eks import EksGpuNodePool
from .gke import GkeGpuNodePool
from .oke import OkeGpuNodePool
from .pool import GpuNodePool, refuse_errors

_POOLS = {pool.cloud: pool for pool in (OkeGpuNodePool, EksGpuNodePool, GkeGpuNodePool, AksGpuNodePool)}


class Deployed(NamedTuple):
    operator: GpuOperator | OkeGpuAddons
    pools: dict[str, GpuNodePool]
    """The cloud pools, by name."""


class _NodePools(pulumi.ComponentResource):
    """Parents the cloud pools, and guards them as one."""

    def __init__(self, name: str, prefix: str, config: Config, opts: pulumi.ResourceOptions | None) -> None:
        refuse_errors(check(config))
        guard = PoolGuard(name, config, cluster=ProviderCluster(self))
        super().__init__("gpuop:index:NodePools", name, guard.inputs(), guard.options(opts))
        gate = PoolGate(self, config, [pool for pool in config.values["pools"] if cloud_of(pool)], with_operator=True)
        child = pulumi.ResourceOptions(parent=self, depends_on=[gate.anchor])
        self.pools: dict[str, GpuNodePool] = {
            pool["name"]: _POOLS[cloud](f"{prefix}-{pool['name']}", CheckedPool(config, pool), child)
            for pool in config.values["pools"]
            if (cloud := cloud_of(pool))
        }
        self.gate = gate.close([pool.node_pool for pool in self.pools.values()])
        self.register_outputs({})


def deploy(
    name: str,
    args: GpuOperatorArgs | Mapping[str, Any] | None = None,
    opts: pulumi.ResourceOptions | None = None,
) -> Deployed:
    """Creates the nodes of each pool that has `cloud`, and then the operator, or OKE's add-ons with `okeAddons`."""
    given = tree_of(GpuOperatorArgs, args)
    in_clouds = any(map(cloud_of, given.get("pools", [])))
    nodes = _NodePools(f"{name}-pools", name, configure(args), opts) if in_clouds else None
    pools = nodes.pools if nodes else {}
    # So that the operator's wait is for these GPUs, and its gate is the first to be asked.
    first = [*pools.values(), nodes.gate] if nodes else []
    after = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(depends_on=first))
    component = OkeGpuAddons if "okeAddons" in given else GpuOperator
    return Deployed(component(name, args, after), pools)


class GpuStack(pulumi.ComponentResource):
    """Creates the nodes of each pool that has `cloud`, and then the operator, or OKE's add-ons with `okeAddons`."""

    type_token = "gpuop:index:GpuStack"
    passes_on_outputs_of = (GpuOperator, OkeGpuAddons)

    node_pool_ids: pulumi.Output[dict[str, str]]
    """The id of each pool that was made in a cloud, by the pool's name."""

    def __init__(
        self,
        name: str,
        args: GpuOperatorArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(self.type_token, name, None, opts)
        # The children keep what `deploy`, or a GpuOperator of this name, has made in this component's place.
        without_this_parent = pulumi.Alias(parent=opts.parent if opts else None)
        deployed = deploy(name, args, pulumi.ResourceOptions(parent=self, aliases=[without_this_parent]))
        absent = pulumi.Output.from_input(None)
        for output in outputs_of(GpuStack):
            setattr(self, output, getattr(deployed.operator, output, absent))
        ids: dict[str, Any] = {key: pool.node_pool_id for key, pool in deployed.pools.items()}
        self.node_pool_ids = pulumi.Output.from_input(ids)
        self.register_outputs({})
