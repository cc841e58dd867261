"""What the four clouds' node pools share."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pulumi

from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.resources.configure import configure, enforce, tree_of
from pulumi_gpu_operator.resources.guard import PoolGuard
from pulumi_gpu_operator.resources.provider import ProviderCluster
from pulumi_gpu_operator.stack.model.node_pool import GpuNodePoolArgs
from pulumi_gpu_operator.stack.rules import check

from .access import PoolGate
from .sdk import sdk


class GpuNodePool(pulumi.ComponentResource):
    """Creates one pool's nodes."""

    type_token: ClassVar[str]
    cloud: ClassVar[str]

    node_pool: pulumi.CustomResource
    """The cloud's own resource."""
    node_pool_id: pulumi.Output[str]
    """The id of the cloud's own resource."""
    labels: pulumi.Output[dict[str, str]]
    """The labels that the nodes get."""
    taints: pulumi.Output[list[str]]
    """The taints that the nodes get."""

    def __init__(
        self,
        name: str,
        args: GpuNodePoolArgs | CheckedPool | Mapping[str, Any],
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        chosen = args if isinstance(args, CheckedPool) else _choose(self.cloud, tree_of(GpuNodePoolArgs, args))
        module = sdk(self.cloud)
        inputs: Tree = {}
        # `deploy` guards its pools together, so that the state holds the description once.
        if not isinstance(args, CheckedPool):
            guard = PoolGuard(name, chosen.config, chosen.pool["name"], cluster=ProviderCluster(self))
            inputs, opts = guard.inputs(), guard.options(opts)
        super().__init__(self.type_token, name, inputs, opts)
        # `deploy` gives its pools one gate too.
        gate = None if isinstance(args, CheckedPool) else PoolGate(self, chosen.config, [chosen.pool])
        self._after = [gate.anchor] if gate else []
        self.node_pool = self._create(name, module, chosen)
        if gate:
            gate.close([self.node_pool])
        self.node_pool_id = self.node_pool.id
        self.labels = pulumi.Output.from_input(chosen.labels)
        self.taints = pulumi.Output.from_input(chosen.pool["taints"])
        self.register_outputs({**self._outputs(), "labels": self.labels, "taints": self.taints})

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        raise NotImplementedError

    def _outputs(self) -> Tree:
        return {"nodePoolId": self.node_pool_id}

    def _options(self, chosen: CheckedPool, size: str, *ignored: str) -> pulumi.ResourceOptions:
        """`size` is the path of the node count, which belongs to the autoscaler once there is one."""
        ignore_changes = [size, *ignored] if chosen.bounds else list(ignored)
        return pulumi.ResourceOptions(parent=self, depends_on=self._after, ignore_changes=ignore_changes)


def refuse_errors(findings: list[Finding]) -> None:
    """Warnings are left to the operator's component, which would repeat them."""
    enforce("", (finding for finding in findings if finding.severity == "error"))


def _choose(cloud: str, args: Tree) -> CheckedPool:
    config = configure(args["gpuOperator"])
    findings = check(config)
    refuse_errors(findings)
    pools = {pool["name"]: pool for pool in get(config.values, "pools", []) if cloud_of(pool) == cloud}
    name = args.get("pool", next(iter(pools)) if len(pools) == 1 else None)
    if name not in pools:
        fix = f"Choose one of {', '.join(pools)}." if pools else f"Set `cloud.{cloud}` on a pool."
        raise refusal(Finding("unknown-pool", "error", ("pool",), f"This must name a pool with `cloud.{cloud}`.", fix))
    own = ("pools", [pool["name"] for pool in config.values["pools"]].index(name))
    enforce(str(name), (finding for finding in findings if finding.at[:2] == own))
    return CheckedPool(config, pools[name])
