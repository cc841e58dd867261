"""The arguments of the Network Operator where it is used without a GpuOperator."""

from typing import Any

from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.model.scalars import PlainText
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick
from pulumi_gpu_operator.fleet.model.cluster_facts import ClusterFacts
from pulumi_gpu_operator.fleet.model.mirror import Mirror, Proxy
from pulumi_gpu_operator.fleet.model.pools import BasePool, Infrastructure
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.sections import DEFAULT_NAMESPACE, DEFAULT_RELEASE_NAME
from pulumi_gpu_operator.nfd.model.args import NodeFeatureDiscoveryArgs

from .args import ExtraObject, Platform
from .checks import Checks
from .lifecycle import Guard, Manage, Wait


class StandaloneNetworkOperatorArgs(NetworkOperatorArgs):
    """NVIDIA's Network Operator, and the cluster that it goes in."""

    nfd: NodeFeatureDiscoveryArgs | None = None
    """Node Feature Discovery, which is installed too. Set `enabled` false where the cluster has one."""
    platform: Platform | None = None
    """The Kubernetes distribution."""
    pools: list[BasePool] | None = None
    """The nodes. Tolerations and image tags follow from them, and from a `fabric` the driver and the resource."""
    infrastructure: Infrastructure | None = None
    mirror: Mirror | None = None
    proxy: Proxy | None = None
    cluster: ClusterFacts | None = None
    checks: Checks | None = None
    manage: Manage | None = None
    take_over: bool | None = None
    """Adopt the objects of an install that Helm or kubectl made, in place."""
    guard: Guard | None = None
    wait: Wait | None = None
    overrides: dict[str, dict[str, Any]] | None = None
    """For what the model lacks: a patch merged into each object that its key names, as `Kind` or `Kind/name`."""
    unset: list[PlainText] | None = None
    """Paths whose default is removed, as null does in Helm: `operator.resources.limits.cpu`."""
    extra_objects: list[ExtraObject] | None = None
    """More Kubernetes objects to create, as they are."""


def as_whole(tree: Tree) -> Tree:
    """Those settings as a GpuOperator's, with nothing of the GPU Operator in them."""
    own = pick(tree, fields(NetworkOperatorArgs))
    is_installed = get(own, "operator.enabled") is not False
    managed = "create" if is_installed else "skip"
    alone = {
        "namespace": own.get("namespace", DEFAULT_NAMESPACE),
        "releaseName": own.get("releaseName", DEFAULT_RELEASE_NAME),
        "policyKind": "none",
        "operator": {"enabled": False},
        "driver": {"enabled": False},
        "nfd": {"enabled": is_installed},
        "manage": {"namespace": managed, "crds": managed},
    }
    around = {key: value for key, value in tree.items() if key not in own}
    if "unset" in around:
        around["unset"] = [_path_in_whole(path) for path in around["unset"]]
    # A null among the overrides removes a key from an object, and `merge` would drop it.
    return merge(alone, around, {"networkOperator": own}) | pick(around, ("overrides", "extraObjects"))


def _path_in_whole(path: str) -> str:
    return f"networkOperator.{path}" if path.partition(".")[0] in fields(NetworkOperatorArgs) else path
