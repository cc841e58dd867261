"""Which nodes have an NVIDIA NIC, and which of them a policy reaches."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, OS_VERSION, Nodes
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.network.resolve.placement import may_select
from pulumi_gpu_operator.network.sections import Policy

ARCH = "kubernetes.io/arch"
_WITH_GRACE_CPU = ("GH200", "GB200", "GB300")


def nodes_of(config: Config, policy: Policy) -> list[Nodes]:
    """A group for each pool that the policy may reach, or with no pools one of which nothing is known."""
    if not config["pools"]:
        return [Nodes()]
    pools = nvidia_fabric_pools(config.values) or config["pools"]
    tolerations = [GPU_TOLERATION, *policy.spec.get("tolerations", [])]
    return [
        _pool_nodes(pool)
        for pool in pools
        if may_select(policy.spec.get("nodeSelector", {}), labels_of(pool))
        and not any(untolerated(pool.get("taints", []), tolerations))
    ]


def is_placed_on(policy: Policy, labels: Tree) -> bool:
    """Whether the policy's selector and affinity admit a node with exactly these labels."""
    if not policy.spec.get("nodeSelector", {}).items() <= labels.items():
        return False
    terms = get(policy.spec, "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
    if terms is None:
        return True
    return any(all(_is_met(each, labels) for each in term.get("matchExpressions", [])) for term in terms)


def _is_met(requirement: Tree, labels: Tree) -> bool:
    value, values = labels.get(requirement["key"]), requirement.get("values", [])
    match requirement["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "DoesNotExist":
            return value is None
        case "Exists":
            return value is not None
        case comparison:
            if not str(value).isdecimal() or not values or not str(values[0]).isdecimal():
                return False
            return int(str(value)) > int(values[0]) if comparison == "Gt" else int(str(value)) < int(values[0])


def _pool_nodes(pool: ResolvedPool) -> Nodes:
    system = pool.get("os", "")
    name = system.rstrip("0123456789.")
    facts = {OS_ID: name, OS_VERSION: system.removeprefix(name), KERNEL: pool.get("kernel"), ARCH: _architecture(pool)}
    return Nodes(pool["name"], without_empty(facts) | labels_of(pool), pool.get("nodes"))


def _architecture(pool: ResolvedPool) -> str:
    if shape := find_shape(pool.get("shape", "")):
        return shape.arch
    has_arm_kernel = any(mark in pool.get("kernel", "") for mark in ("aarch64", "arm64", "-64k", "+64k"))
    return "arm64" if has_arm_kernel or pool.get("gpu", "").startswith(_WITH_GRACE_CPU) else "amd64"
