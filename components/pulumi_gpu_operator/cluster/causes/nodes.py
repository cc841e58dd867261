"""What the nodes' own labels and resources show."""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.nodes import NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import FIVE_MINUTES, ONE_MINUTE, Cause
from pulumi_gpu_operator.cluster.snapshot import Snapshot, is_nfd
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL
from pulumi_gpu_operator.fleet.node_groups import OS_ID, OS_VERSION

from .pools import pool_of


def nfd_causes(config: Config, snapshot: Snapshot) -> Iterator[Cause]:
    """Nodes that lack the labels by which Node Feature Discovery shows the operator their GPUs."""
    worker = next((item for item in snapshot.daemon_sets if is_nfd(item.manifest)), None)
    any_labelled = any(group.has_nfd_labels for group in snapshot.nodes)
    any_gpu = bool(snapshot.gpu_nodes)
    if worker:
        fix = "See the logs of NFD's worker and master."
    else:
        fix = "Install Node Feature Discovery, or set `nfd.enabled`."
    for group in snapshot.nodes:
        if not group.in_service or group.labels.get("kubernetes.io/os", "linux") != "linux":
            continue
        expects_gpu = group.seems_to_have_gpu or pool_of(config, group) is not None
        if group.has_gpu and not group.os:
            message = f"GPU nodes lack NFD's labels {OS_ID} and {OS_VERSION}, without which the operator cannot go on."
            yield Cause("nfd-labels-missing", message, fix, group.names, give_up_after=FIVE_MINUTES)
        elif group.has_nfd_labels and expects_gpu and not group.has_gpu:
            message = "Nodes that should have GPUs lack NFD's label for an NVIDIA card, so the operator skips them."
            advice = "NFD's PCI source must take classes 0300 and 0302, and name devices by vendor."
            yield Cause("nfd-labels-missing", message, advice, group.names, give_up_after=FIVE_MINUTES)
        elif not group.has_nfd_labels:
            taints = untolerated(group.taints, worker.tolerations) if worker else []
            will_be_labelled = not taints and _surely_runs_on(worker, group)
            # Until a first GPU is found, any node that NFD has yet to look at may have one.
            may_be_first_gpu = not any_gpu and (will_be_labelled or not any_labelled)
            blocks = expects_gpu or may_be_first_gpu
            if not taints:
                message = "Node Feature Discovery (NFD) has not labelled all nodes, so their GPUs are not known."
                yield Cause("nfd-labels-missing", message, fix, group.names, blocks=blocks)
            elif expects_gpu or not any_gpu:
                message = f"NFD's worker does not tolerate the taint {taints[0]}, so no GPU is looked for there."
                advice = "Declare the taint in `pools`, or add it to `nfd.worker.tolerations`."
                yield Cause(
                    "taint-not-tolerated", message, advice, group.names, blocks=blocks, give_up_after=ONE_MINUTE
                )


def _surely_runs_on(worker: LiveWorkload | None, group: NodeGroup) -> bool:
    return worker is not None and not worker.pod_spec.get("affinity") and group.matches(worker.node_selector)


def out_of_service_causes(snapshot: Snapshot) -> Iterator[Cause]:
    """A large fleet always has a node down, so this blocks only when no GPU node is left."""
    if not snapshot.gpu_nodes and any(group.in_service for group in snapshot.nodes):
        return
    groups = snapshot.gpu_nodes or snapshot.nodes
    if names := names_of(group for group in groups if not group.in_service):
        message = "Nodes that are not ready, or are joining or leaving the cluster, were not checked."
        yield Cause("node-not-ready", message, nodes=names, blocks=not any(group.in_service for group in groups))


def layout_causes(snapshot: Snapshot) -> Iterator[Cause]:
    """Operands are taken off a node while its driver or its layout changes, so the DaemonSets then look complete."""
    for group in snapshot.gpu_nodes:
        yield from _layout_state(group, labels.MIG_CONFIG, "mig-manager")
        yield from _layout_state(group, labels.VGPU_CONFIG, "vgpu-device-manager")
        deploy_values = [value for key, value in group.labels.items() if key.startswith(DEPLOY_LABEL)]
        pauses = [value for value in deploy_values if "paused-for-" in value]
        if group.in_service and pauses:
            yield Cause(
                "operands-paused", f"Operands are held off by labels that say `{pauses[0]}`.", nodes=group.names
            )


def _layout_state(group: NodeGroup, layout_label: str, manager: str) -> Iterator[Cause]:
    if group.labels.get(DEPLOY_LABEL + manager) != "true":
        return
    layout, state = group.labels.get(layout_label), group.labels.get(f"{layout_label}.state")
    if state == "failed" and group.in_service:
        fix = f"See the log of nvidia-{manager} there. A GPU that is in use cannot be laid out anew."
        yield Cause(
            "layout-failed",
            f"The layout `{layout}` could not be applied.",
            fix,
            group.names,
            give_up_after=FIVE_MINUTES,
        )
    elif state in ("pending", "rebooting"):
        yield Cause("layout-changing", f"The layout `{layout}` is being applied.", nodes=group.names)
