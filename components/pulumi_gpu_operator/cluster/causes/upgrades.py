"""Driver upgrades that are under way, have failed, or cannot start."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.nodes import NodeGroup
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, Cause
from pulumi_gpu_operator.cluster.snapshot import Snapshot
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.stack.rollout.facts import LEAVING_TAINTS

UPGRADING = "driver-upgrading"
_RECOVER = "docs/drivers.md says how to recover the node."
_HELD_UP_BY = {
    "upgrade-required": "Its turn comes when fewer nodes than `maxUnavailable` are cordoned or down.",
    "wait-for-jobs-required": "It waits for the pods that `waitForCompletion` selects.",
    "pod-deletion-required": "It waits for GPU pods to be evicted, which a disruption budget can prevent.",
    "drain-required": "It waits for the node to drain, which a disruption budget can prevent.",
}
# Kubernetes adds these to every pod of a DaemonSet. It tolerates `not-ready` and `unreachable` only as NoExecute.
DAEMON_SET_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists"}
    for name in ("unschedulable", "disk-pressure", "memory-pressure", "pid-pressure")
]


def upgrade_causes(snapshot: Snapshot) -> Iterator[Cause]:
    outdated = nodes_with_old_driver(snapshot)
    for group in snapshot.gpu_nodes:
        yield from _upgrade_of(group, outdated)


def nodes_with_old_driver(snapshot: Snapshot) -> set[str]:
    drivers = (item for item in snapshot.daemon_sets if item.is_driver)
    return {pod.node for item in drivers for pod in item.pods or [] if not item.is_current(pod)}


def with_blocking_taints(causes: list[Cause], snapshot: Snapshot) -> list[Cause]:
    """Where a taint holds up an upgrade, adds that cause and drops the advice that blames anything else."""
    if not any(cause.id == UPGRADING and cause.blocks for cause in causes):
        return causes
    blockers = list(_blocking_taints(snapshot))
    if not blockers:
        return causes
    return [*blockers, *(replace(cause, fix="") if cause.id == UPGRADING else cause for cause in causes)]


def _upgrade_of(group: NodeGroup, outdated: set[str]) -> Iterator[Cause]:
    state, names = group.upgrade_state, group.names
    if state == "upgrade-failed":
        message = "The driver upgrade failed, which leaves a node cordoned and holds up the others."
        fix = f"Usually a GPU pod could not be evicted, or the new driver did not start. {_RECOVER}"
        # The operator takes the mark off once a current driver pod is ready, but replaces no pod there itself.
        give_up_after = ONE_MINUTE if outdated.intersection(names) else None
        yield Cause("driver-upgrade-stalled", message, fix, names, blocks=group.in_service, give_up_after=give_up_after)
    elif state not in ("", "upgrade-done") and not group.skips_upgrade:
        # A node that reboots in its upgrade is down, and still counts.
        blocks = group.in_service or group.is_mid_upgrade
        yield Cause(UPGRADING, f"The driver upgrade is at `{state}`.", _HELD_UP_BY.get(state, ""), names, blocks=blocks)
    elif group.in_service and group.cordoned:
        fix = f"If a driver upgrade left it so, {_RECOVER}"
        yield Cause("node-cordoned", "GPU nodes are cordoned, and take no new workloads.", fix, names, blocks=False)


def _blocking_taints(snapshot: Snapshot) -> Iterator[Cause]:
    """The operator upgrades no node, of any driver, while a driver DaemonSet has more pods than it wants.

    That is so when a node with a driver pod gains a taint that the pod does not tolerate. Source: BuildState in
    NVIDIA/k8s-operator-libs.
    """
    for driver in snapshot.daemon_sets:
        if not driver.is_driver or not driver.pods or len(driver.pods) <= driver.count("desiredNumberScheduled"):
            continue
        with_pod = {pod.node for pod in driver.pods}
        tolerations = [*driver.tolerations, *DAEMON_SET_TOLERATIONS]
        for group in snapshot.nodes:
            taints = untolerated((*group.taints, *group.passing_taints), tolerations)
            names = [name for name in group.names if name in with_pod]
            taint = next((taint for taint in taints if taint.effect == "NoSchedule"), None)
            if taint is None or not names:
                continue
            message = f"The operator upgrades no driver while {driver.name} has a pod on a node with the taint {taint}."
            fix = "Bring the node back, take the taint off or tolerate it, or delete the node."
            # A node that reboots for its own upgrade comes back, and one that is being scaled away goes.
            passes = group.is_mid_upgrade or any(taint.key in LEAVING_TAINTS for taint in taints)
            give_up_after = None if passes else ONE_MINUTE
            yield Cause(
                "driver-upgrade-blocked", message, fix, names, give_up_after=give_up_after, explains_others=True
            )
