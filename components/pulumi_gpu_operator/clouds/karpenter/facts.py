"""A NodePool that someone else wrote, as facts about nodes."""

import re
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.comparison import is_unknown, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.fleet.shapes import find_shape

NODE_POOL_LABEL = "karpenter.sh/nodepool"
AKS_SKU = "karpenter.azure.com/sku-name"

# The last part of a requirement's key, and the values that mean NVIDIA GPUs.
_GPU_VALUES = {
    "instance-type": r"(?!g4ad)[gp]r?\d.*|Standard_N[CD](?!.*MI3).*",
    "instance-family": r"(?!g4ad)[gp]r?\d.*",
    "instance-category": r"[gp]",
    "instance-gpu-manufacturer": r"nvidia",
    "instance-gpu-name": r"(?!radeon).*",
    "sku-name": r"Standard_N[CD](?!.*MI3).*|Standard_NV.*A10_v5",
    "sku-family": r"N",
    "sku-gpu-manufacturer": r"nvidia",
    "sku-gpu-name": r"(?!(?i:mi)).*",
}
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


def is_karpenters(item: Any) -> bool:
    """Whether it is an object of one of Karpenter's API groups, and its kind and name are known."""
    identity = [get(item, path) for path in ("apiVersion", "kind", "metadata.name")]
    return all(isinstance(part, str) for part in identity) and identity[0].startswith("karpenter.")


def is_node_pool(item: Any) -> bool:
    return is_karpenters(item) and item["kind"] == "NodePool"


def pool_of_node_pool(item: Tree, name: str) -> Tree | None:
    """As a Pool, in which a field may be UNKNOWN. None where nothing says that its nodes have NVIDIA GPUs."""
    node = value_at(item, "spec.template.spec")
    if is_unknown(value_at(node, "requirements")):
        return {"name": name, "taints": UNKNOWN, "labels": UNKNOWN, "gpusPerNode": UNKNOWN}
    allowed, taints = _allowed_values(node), _taints(node)
    has_gpu_taint = taints is not UNKNOWN and any(taint.startswith("nvidia.com/") for taint in taints)
    has_gpu_limit = get(item, ("spec", "limits", "nvidia.com/gpu")) is not None
    if not (has_gpu_taint or has_gpu_limit or _requires_gpus(allowed)):
        return None
    labels = value_at(item, "spec.template.metadata.labels")
    if labels is not UNKNOWN:
        # Karpenter labels a node with what its pool requires.
        required = {key: values[0] for key, values in allowed.items() if len(values) == 1}
        written = labels if isinstance(labels, dict) else {}
        labels = {NODE_POOL_LABEL: name, **required, **written}
    shapes = allowed.get(INSTANCE_TYPE) or allowed.get(AKS_SKU) or []
    return {"name": name, "labels": labels, "taints": taints, **_shared_gpu_facts(shapes)}


def with_extra_node_pools(config: Config) -> tuple[Config, dict[Path, Path]]:
    """Adds the NodePools in `extraObjects` to `pools`, for the rules. Also maps their new paths to their old."""
    extras, declared = config.values.get("extraObjects", []), config.values.get("pools", [])
    if extras is UNKNOWN or declared is UNKNOWN or not any(map(is_node_pool, extras)):
        return config, {}
    pools = copied(declared)
    origins: dict[Path, Path] = {}
    for index, item in enumerate(extras):
        found = pool_of_node_pool(item, item["metadata"]["name"]) if is_node_pool(item) else None
        if found is None:
            continue
        home = _declared_pool(config, pools[: len(declared)], found)
        if home is None:
            origins["pools", len(pools)] = ("extraObjects", index)
            pools.append(found)
        elif found["taints"] is not UNKNOWN and not is_unknown(home["taints"]):
            home["taints"] = list(dict.fromkeys([*home["taints"], *found["taints"]]))
    return replace(config, values={**config.values, "pools": pools}), origins


def _declared_pool(config: Config, pools: list[Any], found: Tree) -> Any:
    """The pool that already describes those nodes, if one does."""
    for pool in pools:
        if is_unknown(pool) or is_unknown(found["labels"]):
            continue
        is_named = found["name"] in (pool["name"], pool["labels"].get(NODE_POOL_LABEL))
        if is_named or covers_cluster(config) or selector_of(pool).items() <= found["labels"].items():
            return pool
    return None


def _maps(value: Any) -> list[Tree]:
    """What is malformed is for the API server to refuse."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _allowed_values(node: Any) -> dict[str, list[str]]:
    return {
        str(requirement.get("key")): [str(value) for value in requirement["values"]]
        for requirement in _maps(get(node, "requirements"))
        if requirement.get("operator") == "In" and isinstance(requirement.get("values"), list)
    }


def _requires_gpus(allowed: dict[str, list[str]]) -> bool:
    for key, values in allowed.items():
        pattern = _GPU_VALUES.get(key.rpartition("/")[2])
        if pattern and any(re.fullmatch(pattern, value) for value in values):
            return True
    return False


def _taints(node: Any) -> Any:
    """With the startup taints, which the operands have to tolerate too."""
    lists = [get(node, "taints"), get(node, "startupTaints")]
    if is_unknown(lists):
        return UNKNOWN
    return [
        str(NodeTaint(str(taint["key"]), str(taint.get("value") or ""), taint["effect"]))
        for taint in _maps(lists[0]) + _maps(lists[1])
        if "key" in taint and taint.get("effect") in _EFFECTS
    ]


def _shared_gpu_facts(names: list[str]) -> Tree:
    """What is true of all those shapes."""
    shapes = [shape for name in names if (shape := find_shape(name))]
    facts: Tree = {}
    if len(shapes) == len(names) and len({shape.gpu for shape in shapes}) == 1:
        facts["gpu"] = shapes[0].gpu
        if len({shape.count for shape in shapes}) == 1:
            facts["gpusPerNode"] = shapes[0].count
    return facts
