"""The GPU node pools of OKE, EKS, GKE and AKS, as facts."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown, known
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.tree import Tree, get, scalars_in, without_empty
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.rules.neighbours import inside

from .resource import Resource

ADDON = "oci:containerengine/addon:addon"

# How each cloud names shapes with NVIDIA GPUs, for those newer than the catalog.
_GPU_SHAPE = re.compile(
    r"(VM|BM)\.GPU(?!\.MI).*|(?!g4ad)[gp]r?\d[\w-]*\.\w+|[ag]\d+x?-.*|Standard_N([CD](?!.*MI3).*|V.*_(v3|A10_v5))"
)
# Node images on which the operator's driver can neither run nor step aside for the image's own.
_SYSTEMS = {"AL2023_.*STANDARD": "amzn2023", "BOTTLEROCKET_.*": "bottlerocket", "COS.*": "cos"}
_REGISTERED_TAINTS = re.compile(r"--register-with-taints[= ]['\"]?([\w./=:,-]+)")
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_AKS_SPOT = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"


class _Cloud(NamedTuple):
    cluster: str
    """The property that names the cluster."""
    shape: Callable[[Tree], Any]
    nodes: Callable[[Tree], Any]
    taints: Callable[[Tree], list[str]]
    labels: Callable[[Tree], Tree]


def _at(*paths: str, default: Any = None) -> Callable[[Tree], Any]:
    """Reads the first of those properties that is set. Raises NotKnown where any of it is not known."""

    def read(tree: Any) -> Any:
        for path in paths:
            if (
                value := inside(tree, *(int(step) if step.isdigit() else step for step in path.split(".")))
            ) is not None:
                for _, leaf in scalars_in(value):
                    known(leaf)
                return value
        return default

    return read


def _api_taints(path: str) -> Callable[[Tree], list[str]]:
    return lambda tree: [
        str(NodeTaint(taint.get("key", ""), taint.get("value") or "", _EFFECTS.get(taint.get("effect"), "NoSchedule")))
        for taint in _at(path, default=[])(tree)
    ]


def _oke_taints(tree: Tree) -> list[str]:
    """OKE has no field for them: they are a flag of the kubelet, in the nodes' metadata or cloud-init."""
    text = _at("nodeMetadata.kubelet-extra-args", default="")(tree)
    with suppress(ValueError):
        text += " " + base64.b64decode(_at("nodeMetadata.user_data", default="")(tree)).decode(errors="replace")
    taints = (taint for flag in _REGISTERED_TAINTS.findall(text) for taint in flag.split(","))
    return [taint for taint in dict.fromkeys(taints) if NodeTaint.parse(taint).effect in _EFFECTS.values()]


def _oke_labels(tree: Tree) -> Tree:
    return {label.get("key"): label.get("value", "") for label in _at("initialNodeLabels", default=[])(tree)}


def _aks_taints(tree: Tree) -> list[str]:
    is_spot = _at("scaleSetPriority", "priority")(tree) == "Spot"
    return list(dict.fromkeys([*_at("nodeTaints", default=[])(tree), *[_AKS_SPOT] * is_spot]))


def _aks(cluster: str) -> _Cloud:
    nodes = _at("maxCount", "count", "nodeCount")
    return _Cloud(cluster, _at("vmSize"), nodes, _aks_taints, _at("nodeLabels", default={}))


_CLOUDS = {
    "oci:containerengine/nodepool:nodepool": _Cloud(
        "clusterId", _at("nodeShape"), _at("nodeConfigDetails.size"), _oke_taints, _oke_labels
    ),
    "aws:eks/nodegroup:nodegroup": _Cloud(
        "clusterName",
        _at("instanceTypes.0"),
        _at("scalingConfig.maxSize"),
        _api_taints("taints"),
        _at("labels", default={}),
    ),
    "gcp:container/nodepool:nodepool": _Cloud(
        "cluster",
        _at("nodeConfig.machineType"),
        _at("autoscaling.totalMaxNodeCount", "autoscaling.maxNodeCount", "nodeCount", "initialNodeCount"),
        _api_taints("nodeConfig.taints"),
        _at("nodeConfig.labels", default={}),
    ),
    "azure-native:containerservice:agentpool": _aks("resourceName"),
    "azure:containerservice/kubernetesclusternodepool:kubernetesclusternodepool": _aks("kubernetesClusterId"),
}


def cluster_property(token: str) -> str | None:
    """For a node pool or an add-on, the property that names its cluster."""
    return cloud.cluster if (cloud := _cloud_of(token)) else "clusterId" if token.lower() == ADDON else None


def _cloud_of(token: str) -> _Cloud | None:
    # Azure's native provider also has a module for each version of its API.
    return _CLOUDS.get(re.sub(r"/v20\w+:", ":", token.lower()))


def pool_of(resource: Resource) -> Tree | None:
    """A node pool with NVIDIA GPUs as a Pool, in which a field may be UNKNOWN. None for any other resource."""
    if (cloud := _cloud_of(resource.type)) is None:
        return None
    tree = resource.properties
    shape, labels = _or_unknown(cloud.shape, tree), _or_unknown(cloud.labels, tree)
    if not isinstance(shape, str | None) or not (labels is UNKNOWN or isinstance(labels, dict)):
        # It may have no GPU, so its taints and labels prove nothing.
        return {"name": resource.name, "taints": UNKNOWN, "labels": UNKNOWN, "gpusPerNode": UNKNOWN}
    if (gpus := _gpus(tree, shape or "")) is None:
        return None
    if shape and labels is not UNKNOWN:
        labels = {INSTANCE_TYPE: shape, **labels}
    nodes, taints = _or_unknown(cloud.nodes, tree), _or_unknown(cloud.taints, tree)
    return {
        "name": resource.name,
        "labels": labels,
        "taints": taints,
        **without_empty({**gpus, "nodes": nodes, "os": _os(tree)}),
    }


def _os(tree: Tree) -> str | None:
    image = _or_unknown(_at("amiType", "nodeConfig.imageType"), tree)
    return next(
        (os for name, os in _SYSTEMS.items() if isinstance(image, str) and re.fullmatch(name, image, re.I)), None
    )


def _gpus(tree: Tree, shape: str) -> Tree | None:
    if listed := find_shape(shape):
        return {"gpu": listed.gpu, "gpusPerNode": listed.count} if listed.vendor == "NVIDIA" else None
    if isinstance(attached := get(tree, ("nodeConfig", "guestAccelerators", 0)), dict):
        gpu = find_gpu(name) if isinstance(name := attached.get("type"), str) else None
        return {"gpu": gpu and gpu.name, "gpusPerNode": attached.get("count")}
    has_gpu_image = isinstance(image := tree.get("amiType"), str) and image.endswith(("_GPU", "_NVIDIA"))
    return {} if _GPU_SHAPE.fullmatch(shape) or (has_gpu_image and not shape) else None


def _or_unknown(read: Callable[[Tree], Any], tree: Tree) -> Any:
    try:
        return read(tree)
    except (NotKnown, AttributeError, TypeError):
        # A property of the wrong type is for the cloud's provider to refuse.
        return UNKNOWN
