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

UPGRADE_STATE = "nvidia.com/gpu-driver-upgrade-state"
SKIPS_UPGRADES = "nvidia.com/gpu-driver-upgrade.skip"
_RECOVER = "docs/readiness.md says how to recover the node."
_HELD_UP_BY = {
    "upgrade-required": "Its turn comes when fewer nodes than `maxUnavailable` are cordoned or down.",
    "wait-for-jobs-required": "It waits for the pods that `waitForCompletion` selects.",
    "pod-deletion-required": "It waits for GPU pods to be evicted, which a disruption budget can prevent.",
    "drain-required": "It waits for the node to drain, which a disruption budget can prevent.",
}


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


def work_in_progress(snapshot: Snapshot) -> Iterator[Cause]:
    """Operands are taken off a node while its driver or its layout changes, so the DaemonSets then look complete."""
    drivers = (item for item in snapshot.daemon_sets if item.on_delete)
    outdated = {pod.node for item in drivers for pod in item.pods or [] if not item.is_current(pod)}
    for group in snapshot.nodes:
        if group.has_gpu:
            yield from _upgrade(group, outdated)
            yield from _layout(group)


def _upgrade(group: NodeGroup, outdated: set[str]) -> Iterator[Cause]:
    state, names = group.labels.get(UPGRADE_STATE, ""), group.names
    if state == "upgrade-failed":
        message = "The driver upgrade failed, which leaves a node cordoned and holds up the others."
        fix = f"Usually a GPU pod could not be evicted, or the new driver did not start. {_RECOVER}"
        # The operator takes the mark off once a current driver pod is ready, but replaces no pod there itself.
        patience = A_WHILE if outdated.intersection(names) else None
        yield Cause("driver-upgrade-stalled", message, fix, names, blocks=group.up, patience=patience)
    elif state not in ("", "upgrade-done") and group.labels.get(SKIPS_UPGRADES) != "true":
        fix = _HELD_UP_BY.get(state, "")
        # A node that reboots in its upgrade is down, and still counts.
        blocks = group.up or state != "upgrade-required"
        yield Cause("driver-upgrading", f"The driver upgrade is at `{state}`.", fix, names, blocks=blocks)
    elif group.up and group.cordoned:
        fix = f"If a driver upgrade left it so, {_RECOVER}"
        yield Cause("node-cordoned", "GPU nodes are cordoned, and take no new workloads.", fix, names, blocks=False)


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
