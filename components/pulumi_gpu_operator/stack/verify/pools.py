"""What the tests need to know of a pool."""

from dataclasses import dataclass, field

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.targets import PoolTarget
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.capacity import Capacity, capacity
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE
from pulumi_gpu_operator.stack.targets import pool_targets

from .nodes import Candidate

_DRA = "its GPUs are offered through ResourceClaims, which the tests do not use"


@dataclass(frozen=True)
class PoolUnderTest:
    name: str
    selector: dict[str, str]
    tolerations: list[Tree]
    expected: Capacity
    gpu: str = ""
    is_shared: bool = False
    fabric: Tree = field(default_factory=dict)
    nics: dict[str, int] = field(default_factory=dict)
    """What a pod must request in order to use the fabric."""
    node_names: tuple[str, ...] = ()
    size: int | None = None
    obstacle: str = ""
    """Why none of its nodes can be tested."""
    tests_fabric: bool = True

    def resources_on(self, node: Candidate) -> dict[str, int]:
        """The GPU resources that the node should have. What the pool does not tell is taken from the node."""
        if not self.expected.resources:
            offered = {name: count for name, count in node.resources.items() if count and _is_gpu(name)}
            return offered or {GPU_RESOURCE: 1}
        if self.expected.per_gpu:
            return {name: max(least, node.resources.get(name, 0)) for name, least in self.expected.resources.items()}
        return self.expected.resources

    def has_whole_gpus(self, node: Candidate) -> bool:
        return not self.is_shared and not node.is_shared and list(self.resources_on(node)) == [GPU_RESOURCE]


def pools_under_test(config: Config) -> list[PoolUnderTest]:
    """With no pools, all GPU nodes make one."""
    obstacle = _DRA if config["policyKind"] == "GPUCluster" else ""
    if not config["pools"]:
        tolerations = [GPU_TOLERATION, *(config["daemonsets.tolerations"] or [])]
        selector = {labels.GPU_PRESENT: "true"}
        return [PoolUnderTest("gpu", selector, _distinct(tolerations), Capacity(), obstacle=obstacle)]
    targets, wanted = pool_targets(config), set(config["verify.pools"] or [])
    return [
        _describe(config, pool, targets[pool["name"]], obstacle)
        for pool in config["pools"]
        if not wanted or pool["name"] in wanted
    ]


def _describe(config: Config, pool: ResolvedPool, target: PoolTarget, obstacle: str) -> PoolUnderTest:
    if node_setup.workload(config, pool) != "container":
        obstacle = "its GPUs go to virtual machines, in which the tests do not run"
    return PoolUnderTest(
        pool["name"],
        target["nodeSelector"],
        tolerating([GPU_TOLERATION], pool["taints"]),
        capacity(config, pool),
        pool.get("gpu", ""),
        _is_shared(config, pool),
        pool.get("fabric", {}),
        target.get("fabricResources", {}),
        tuple(pool.get("nodeNames", [])),
        get(pool, "cloud.autoscaling.minNodes", pool.get("nodes")),
        obstacle,
    )


def _is_shared(config: Config, pool: ResolvedPool) -> bool:
    try:
        has_replicas = bool(node_setup.replicas(node_setup.plugin_file(config, pool)))
        return has_replicas or any(node_setup.mig_layout(config, pool))
    except NotKnown:
        # The node's own labels then decide.
        return "sharing" in pool


def _is_gpu(resource: str) -> bool:
    return resource.startswith((GPU_RESOURCE, "nvidia.com/mig-"))


def _distinct(tolerations: list[Tree]) -> list[Tree]:
    return [each for index, each in enumerate(tolerations) if each not in tolerations[:index]]
