"""What the nodes' own labels and resources show."""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.nodes import NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import A_WHILE, LONG, Cause
from pulumi_gpu_operator.cluster.snapshot import Controller, Snapshot, is_nfd
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.node_groups import OS_ID, OS_VERSION
from pulumi_gpu_operator.gpu.model.template import DEPLOY_LABEL

from .pools import pool_of


def nfd_labels(config: Config, snapshot: Snapshot) -> Iterator[Cause]:
    worker = next((item for item in snapshot.daemon_sets if is_nfd(item.manifest)), None)
    any_labelled = any(group.has_nfd_labels for group in snapshot.nodes)
    any_gpu = any(group.has_gpu for group in snapshot.nodes)
    fix = (
        "See the logs of NFD's worker and master."
        if worker
        else "Install Node Feature Discovery, or set `nfd.enabled`."
    )
    for group in snapshot.nodes:
        if not group.up or group.labels.get("kubernetes.io/os", "linux") != "linux":
            continue
        expected = group.seems_to_have_gpu or pool_of(config, group) is not None
        if group.has_gpu and not group.os:
            message = f"GPU nodes lack NFD's labels {OS_ID} and {OS_VERSION}, without which the operator cannot go on."
            yield Cause("nfd-labels-missing", message, fix, group.names, patience=LONG)
        elif group.has_nfd_labels and expected and not group.has_gpu:
            message = "Nodes that should have GPUs lack NFD's label for an NVIDIA card, so the operator skips them."
            advice = "NFD's PCI source must take classes 0300 and 0302, and name devices by vendor."
            yield Cause("nfd-labels-missing", message, advice, group.names, patience=LONG)
        elif not group.has_nfd_labels:
            taints = untolerated(group.taints, worker.pod.get("tolerations")) if worker else []
            awaited = not any_gpu and (not any_labelled or (not taints and _surely_reaches(worker, group)))
            if taints and (expected or not any_gpu):
                message = f"NFD's worker does not tolerate the taint {taints[0]}, so no GPU is looked for there."
                advice = "Declare the taint in `pools`, or add it to `nfd.worker.tolerations`."
                blocks = expected or awaited
                yield Cause("taint-not-tolerated", message, advice, group.names, blocks=blocks, patience=A_WHILE)
            elif not taints:
                message = "Node Feature Discovery (NFD) has not labelled all nodes, so their GPUs are not known."
                yield Cause("nfd-labels-missing", message, fix, group.names, blocks=expected or awaited)


def _surely_reaches(worker: Controller | None, group: NodeGroup) -> bool:
    return worker is not None and not worker.pod.get("affinity") and group.matches(worker.pod.get("nodeSelector", {}))


def down(snapshot: Snapshot) -> Iterator[Cause]:
    """A large fleet always has a node down, and that must not hold up every update."""
    counted = [group for group in snapshot.nodes if group.has_gpu] or snapshot.nodes
    blocks = not any(group.up for group in snapshot.nodes)
    if names := names_of(g for g in counted if not g.up and (blocks or g.has_gpu)):
        message = "Nodes that are not ready, or are joining or leaving the cluster, were not checked."
        yield Cause("node-not-ready", message, nodes=names, blocks=blocks or not any(g.up for g in counted))


def layouts(snapshot: Snapshot) -> Iterator[Cause]:
    """Operands are taken off a node while its driver or its layout changes, so the DaemonSets then look complete."""
    for group in snapshot.nodes:
        if group.has_gpu:
            yield from _layout(group)


def _layout(group: NodeGroup) -> Iterator[Cause]:
    names = group.names
    for key, manager in ((labels.MIG_CONFIG, "mig-manager"), (labels.VGPU_CONFIG, "vgpu-device-manager")):
        layout, state = group.labels.get(key), group.labels.get(f"{key}.state", "")
        if group.labels.get(DEPLOY_LABEL + manager) != "true":
            continue
        if state == "failed" and group.up:
            fix = f"See the log of nvidia-{manager} there. A GPU that is in use cannot be laid out anew."
            yield Cause("layout-failed", f"The layout `{layout}` could not be applied.", fix, names, patience=LONG)
        elif state in ("pending", "rebooting"):
            yield Cause("layout-changing", f"The layout `{layout}` is being applied.", nodes=names)
    deploying = (value for key, value in group.labels.items() if key.startswith(DEPLOY_LABEL))
    if group.up and (pause := next((value for value in deploying if "paused-for-" in value), None)):
        yield Cause("operands-paused", f"Operands are held off by labels that say `{pause}`.", nodes=names)
