"""The GPU node pools of OKE, EKS, GKE, AKS and Karpenter, as facts."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pulumi_gpu_operator.clouds.karpenter.facts import pool_of_node_pool
from pulumi_gpu_operator.core.comparison import is_unknown
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE
from pulumi_gpu_operator.fleet.clouds import GKE_ARM_TAINT, SPOT_TAINTS
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.rules.neighbours import inside

from .resource import OURS, Resource

ADDON = "oci:containerengine/addon:addon"

# How each cloud names shapes with NVIDIA GPUs, for those newer than the catalog.
_GPU_SHAPE = re.compile(
    r"(VM|BM)\.GPU(?!\.MI).*|(?!g4ad)[gp]r?\d[\w-]*\.\w+|[ag]\d+x?-.*|Standard_N([CD](?!.*MI3).*|V.*_(v3|A10_v5))"
)
# Node images on which the operator's driver can neither run nor step aside for the image's own.
_SYSTEMS = {"AL2023_.*STANDARD": "amzn2023", "BOTTLEROCKET_.*": "bottlerocket", "COS.*": "cos"}
_REGISTERED_TAINTS = re.compile(r"--register-with-taints[= ]['\"]?([\w./=:,-]+)")
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_OUR_NODE_POOL = f"{OURS}KarpenterNodePool"


class _PoolType(NamedTuple):
    """Where one type of resource keeps the facts of a pool."""

    cluster: str
    shape: str
    sizes: tuple[str, ...]
    """The first that is set counts."""
    taints: Callable[[Tree], list[str]]
    labels: Callable[[Tree], Tree]


def _read(tree: Tree, *paths: str) -> Any:
    """The first of those properties that is set, or None. Raises NotKnown where any part of it is not known."""
    for path in paths:
        steps = [int(step) if step.isdigit() else step for step in path.split(".")]
        value = inside(tree, *steps)
        if is_unknown(value):
            raise NotKnown
        if value is not None:
            return value
    return None


def _api_taints(taints: list[Tree] | None) -> list[str]:
    """Taints in the form of the EKS and GKE APIs, as kubectl writes them."""
    written = []
    for taint in taints or []:
        effect = _EFFECTS.get(taint.get("effect", ""), "NoSchedule")
        written.append(str(NodeTaint(taint.get("key", ""), taint.get("value") or "", effect)))
    return written


def _eks_taints(tree: Tree) -> list[str]:
    return _api_taints(_read(tree, "taints"))


def _gke_taints(tree: Tree) -> list[str]:
    taints = _api_taints(_read(tree, "nodeConfig.taints"))
    shape = find_shape(_read(tree, "nodeConfig.machineType") or "")
    if shape and shape.arch == "arm64":
        taints.append(GKE_ARM_TAINT)
    return taints


def _oke_taints(tree: Tree) -> list[str]:
    """OKE has no field for them: they are a flag of the kubelet, in the nodes' metadata or cloud-init."""
    text = _read(tree, "nodeMetadata.kubelet-extra-args") or ""
    with suppress(ValueError):
        text += " " + base64.b64decode(_read(tree, "nodeMetadata.user_data") or "").decode(errors="replace")
    taints = ",".join(_REGISTERED_TAINTS.findall(text)).split(",")
    if inside(tree, "nodeConfigDetails", "placementConfigs", 0, "preemptibleNodeConfig"):
        taints.append(SPOT_TAINTS["oke"])
    return [taint for taint in taints if NodeTaint.parse(taint).effect in _EFFECTS.values()]


def _aks_taints(tree: Tree) -> list[str]:
    taints = list(_read(tree, "nodeTaints") or [])
    if _read(tree, "scaleSetPriority", "priority") == "Spot":
        taints.append(SPOT_TAINTS["aks"])
    return taints


def _oke_labels(tree: Tree) -> Tree:
    return {label.get("key"): label.get("value", "") for label in _read(tree, "initialNodeLabels") or []}


def _labels_at(path: str) -> Callable[[Tree], Tree]:
    return lambda tree: _read(tree, path) or {}


_AKS = _PoolType("resourceName", "vmSize", ("maxCount", "count", "nodeCount"), _aks_taints, _labels_at("nodeLabels"))
_POOL_TYPES = {
    "oci:containerengine/nodepool:nodepool": _PoolType(
        "clusterId", "nodeShape", ("nodeConfigDetails.size",), _oke_taints, _oke_labels
    ),
    "aws:eks/nodegroup:nodegroup": _PoolType(
        "clusterName", "instanceTypes.0", ("scalingConfig.maxSize",), _eks_taints, _labels_at("labels")
    ),
    "gcp:container/nodepool:nodepool": _PoolType(
        "cluster",
        "nodeConfig.machineType",
        ("autoscaling.totalMaxNodeCount", "autoscaling.maxNodeCount", "nodeCount", "initialNodeCount"),
        _gke_taints,
        _labels_at("nodeConfig.labels"),
    ),
    "azure-native:containerservice:agentpool": _AKS,
    "azure:containerservice/kubernetesclusternodepool:kubernetesclusternodepool": _AKS._replace(
        cluster="kubernetesClusterId"
    ),
}


def cluster_property(token: str) -> str | None:
    """For a node pool or an add-on, the property that names its cluster."""
    if token.lower() == ADDON:
        return "clusterId"
    pool_type = _pool_type(token)
    return pool_type.cluster if pool_type else None


def _pool_type(token: str) -> _PoolType | None:
    # Azure's native provider also has a module for each version of its API.
    return _POOL_TYPES.get(re.sub(r"/v20\w+:", ":", token.lower()))


def pool_of(resource: Resource) -> Tree | None:
    """A node pool with NVIDIA GPUs as a Pool, in which a field may be UNKNOWN. None for any other resource."""
    if resource.kind == "NodePool":
        return _karpenter_pool(resource)
    pool_type = _pool_type(resource.type)
    if pool_type is None:
        return None
    tree = resource.properties
    shape = _or_unknown(lambda: _read(tree, pool_type.shape))
    labels = _or_unknown(lambda: pool_type.labels(tree))
    if not isinstance(shape, str | None) or not (labels is UNKNOWN or isinstance(labels, dict)):
        # It may have no GPU, so its taints and labels prove nothing.
        return {"name": resource.name, "taints": UNKNOWN, "labels": UNKNOWN, "gpusPerNode": UNKNOWN}
    gpus = _gpus(tree, shape or "")
    if gpus is None:
        return None
    if shape and labels is not UNKNOWN:
        labels = {INSTANCE_TYPE: shape, **labels}
    nodes = _or_unknown(lambda: _read(tree, *pool_type.sizes))
    taints = _or_unknown(lambda: list(dict.fromkeys(pool_type.taints(tree))))
    facts = without_empty({**gpus, "nodes": nodes, "os": _os(tree)})
    return {"name": resource.name, "labels": labels, "taints": taints, **facts}


def _karpenter_pool(resource: Resource) -> Tree | None:
    # One of ours is a pool of its component's description already.
    if not resource.type.startswith("kubernetes:karpenter.sh/") or resource.is_inside(_OUR_NODE_POOL):
        return None
    return pool_of_node_pool(resource.properties, resource.source.text("metadata.name") or resource.name)


def _os(tree: Tree) -> str | None:
    image = _or_unknown(lambda: _read(tree, "amiType", "nodeConfig.imageType"))
    if isinstance(image, str):
        for pattern, os in _SYSTEMS.items():
            if re.fullmatch(pattern, image, re.IGNORECASE):
                return os
    return None


def _gpus(tree: Tree, shape: str) -> Tree | None:
    """What is known of the nodes' NVIDIA GPUs. None where they have none."""
    if listed := find_shape(shape):
        return {"gpu": listed.gpu, "gpusPerNode": listed.count} if listed.vendor == "NVIDIA" else None
    attached = get(tree, ("nodeConfig", "guestAccelerators", 0))
    if isinstance(attached, dict):
        name = attached.get("type")
        gpu = find_gpu(name) if isinstance(name, str) else None
        return {"gpu": gpu.name if gpu else None, "gpusPerNode": attached.get("count")}
    image = tree.get("amiType")
    has_gpu_image = isinstance(image, str) and image.endswith(("_GPU", "_NVIDIA"))
    if _GPU_SHAPE.fullmatch(shape) or (has_gpu_image and not shape):
        return {}
    return None


def _or_unknown(read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (NotKnown, AttributeError, TypeError):
        # A property of the wrong type is for the cloud's provider to refuse.
        return UNKNOWN
