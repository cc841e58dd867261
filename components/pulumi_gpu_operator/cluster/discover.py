"""A live cluster's GPU nodes as pools, and its facts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE, PLATFORM_LABELS, PLATFORM_SIGNS, POOL_LABELS
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.model.sharing import MOST_GPUS
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, OS_VERSION
from pulumi_gpu_operator.fleet.shapes import find_shape

from .connection import Connection
from .existing import release_of
from .kinds import NIC_API
from .nodes import GPU_COUNT, GPU_PRODUCT, NodeGroup, group_nodes, names_of
from .snapshot import is_nfd, is_operator

_TELLING = (INSTANCE_TYPE, GPU_PRODUCT, GPU_COUNT, OS_ID, OS_VERSION)
_SHARING = {"time-slicing": "timeSlicing", "mps": "mps"}


def discover(connection: Connection) -> tuple[Tree, list[Finding]]:
    """A GpuOperatorArgs tree, and what could not be told."""
    groups = group_nodes(connection.list("v1", "Node"))
    deployments = [item for item in connection.list("apps/v1", "Deployment") if is_operator(item) or is_nfd(item)]
    homes = {item["metadata"]["namespace"] for item in deployments if is_operator(item)}
    installed = {
        "nfd": any(is_nfd(item) and item["metadata"]["namespace"] not in homes for item in deployments),
        "prometheusOperator": connection.serves("monitoring.coreos.com/v1", "ServiceMonitor"),
        "certManager": connection.serves("cert-manager.io/v1", "Certificate"),
    }
    settings, gaps = describe(groups, connection.version(), installed)
    # Without it, the other commands would assume the newest release.
    running = release_of(next(filter(is_operator, deployments), None))
    if connection.serves(NIC_API, "NicClusterPolicy"):
        from .network.discover import add_fabrics

        add_fabrics(connection, settings)
    return {**without_empty({"version": running}), **settings}, gaps


def describe(groups: list[NodeGroup], version: str, installed: Tree) -> tuple[Tree, list[Finding]]:
    with_gpus = [group for group in groups if group.seems_to_have_gpu]
    typical = with_gpus or groups
    runtime = _agreed(typical, lambda group: group.info.container_runtime) or _agreed(
        typical, lambda group: (group.info.container_runtime or "").partition(":")[0]
    )
    facts = {
        "kubernetesVersion": re.split(r"[-+]", version.removeprefix("v"))[0],
        "containerRuntime": runtime if re.match(r"(containerd|cri-o|docker)\b", runtime or "") else None,
        "installed": installed,
    }
    pools = _pools(with_gpus)
    tree = {
        "platform": _agreed(typical, lambda group: _platform(group, version)),
        "pools": pools,
        "nfd": {"enabled": False} if installed.get("nfd") else None,
        "cluster": without_empty(facts),
    }
    return without_empty(tree), list(_gaps(groups, pools))


def _platform(group: NodeGroup, version: str) -> str | None:
    versions, image = f"{version} {group.info.kubelet_version}", group.info.os_image or ""
    by_label = (platform for key, platform in PLATFORM_LABELS.items() if key in group.labels)
    by_sign = (platform for mark, system, platform in PLATFORM_SIGNS if mark in versions and system in image)
    return next(iter([*by_label, *by_sign]), None)


def _pools(groups: list[NodeGroup]) -> list[Tree]:
    # One key for all, since only then can no node match two selectors.
    named_by = next((key for key in (labels.POOL, *POOL_LABELS) if all(key in g.labels for g in groups)), None)
    keys = [named_by] if named_by else [key for key in _TELLING if len({g.labels.get(key) for g in groups}) > 1]
    members: dict[tuple[str, ...], list[NodeGroup]] = {}
    for group in groups:
        members.setdefault(tuple(group.labels.get(key, "") for key in keys), []).append(group)
    selectable = all(all(values) for values in members)
    pools, taken = [], Counter[str]()
    for values, alike in sorted(members.items()):
        pool = _facts(alike)
        name = re.sub(r"[^a-z0-9]+", "-", (values[0] if named_by else pool.get("gpu", "")).lower())
        name = name[:56].strip("-") or "gpu"
        while taken[name]:
            taken[name] += 1
            name = f"{name}-{taken[name]}"
        taken[name] += 1
        if not selectable:
            pool["nodeNames"] = sorted(names_of(alike))
        elif keys and (named_by, values[0]) != (labels.POOL, name):
            pool["nodeSelector"] = dict(zip(keys, values, strict=True))
        pools.append({"name": name, **pool})
    return pools


def _facts(groups: list[NodeGroup]) -> Tree:
    """What is true of all the nodes, and the taints of any."""
    first, *others = map(_own_facts, groups)
    agreed = {key: value for key, value in first.items() if all(other[key] == value for other in others)}
    taints = sorted({taint for group in groups for taint in group.taints})
    return without_empty({**agreed, "nodes": len(names_of(groups)), "taints": taints})


def _own_facts(group: NodeGroup) -> Tree:
    shape = find_shape(group.labels.get(INSTANCE_TYPE, ""))
    gpu = find_gpu(group.labels.get(GPU_PRODUCT, "")) or find_gpu(shape.gpu if shape else "")
    layout = gpu.mig.built_in(group.labels.get(labels.MIG_CONFIG, "")) if gpu and gpu.mig else None
    count = group.number(GPU_COUNT)
    if "-MIG-" in group.labels.get(GPU_PRODUCT, ""):
        # Under the single strategy, the label counts instances.
        count = count // sum(layout.values()) if layout else 0
    sharing: Tree = {"mig": {"profiles": layout}} if layout else {}
    way, replicas = group.labels.get("nvidia.com/gpu.sharing-strategy", ""), group.number("nvidia.com/gpu.replicas")
    if way in _SHARING and replicas > 1:
        renamed = any(count and name.endswith(".shared") for name, count in group.allocatable.items())
        sharing[_SHARING[way]] = without_empty({"replicas": replicas, "renameByDefault": renamed or None})
    ubuntu = re.match(r"Ubuntu (\d+\.\d+)", group.info.os_image or "")
    return {
        "gpu": gpu.name if gpu else None,
        "shape": shape.name if shape else None,
        "gpusPerNode": count if 0 < count <= MOST_GPUS else shape and shape.count,
        "os": group.os or (f"ubuntu{ubuntu[1]}" if ubuntu else None),
        "kernel": group.labels.get(KERNEL) or group.info.kernel,
        "sharing": sharing,
    }


def _agreed(groups: Iterable[NodeGroup], fact: Callable[[NodeGroup], Any]) -> Any:
    values = {fact(group) for group in groups}
    return values.pop() if len(values) == 1 else None


def _gaps(groups: list[NodeGroup], pools: list[Tree]) -> Iterator[Finding]:
    if unseen := sorted(names_of(group for group in groups if not group.has_nfd_labels)):
        message = f"Node Feature Discovery has not labelled {first_few(unseen)}, so GPUs there may have been missed."
        yield Finding("nfd-labels-missing", "warning", (), message, "Run this again after the first `pulumi up`.")
    for index, pool in enumerate(pools):
        if missing := [f"`{key}`" for key in ("gpu", "gpusPerNode", "os") if key not in pool]:
            message = f"The nodes of pool `{pool['name']}` differ in, or do not show, {' and '.join(missing)}."
            yield Finding("fact-not-found", "warning", ("pools", index), message, "Fill in what you know.")
