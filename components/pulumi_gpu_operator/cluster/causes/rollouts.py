"""Whether a DaemonSet's latest pods are ready on the nodes that need them."""

from collections.abc import Iterator
from typing import NamedTuple

from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.nodes import NodeGroup, names_of
from pulumi_gpu_operator.cluster.pods import Pod
from pulumi_gpu_operator.cluster.report import FIVE_MINUTES, ONE_MINUTE, Cause
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.gpu.predict.operands import Workload
from pulumi_gpu_operator.gpu.predict.rollout import upgrade_policy

from .pods import pod_causes
from .upgrades import UPGRADING


class Progress(NamedTuple):
    ready: int
    """The number of nodes on which the latest pod is ready."""
    causes: list[Cause]


def progress(config: Config, workload: Workload, live: LiveWorkload, groups: list[NodeGroup]) -> Progress:
    wanted = len(names_of(groups))
    if not live.status_is_current:
        return Progress(0, [_incomplete(live, [])])
    if live.pods is None:
        available = live.count("numberAvailable")
        return Progress(wanted, []) if available >= wanted else Progress(available, [_incomplete(live, [])])
    # During a surge a node has two pods, and the better one counts.
    pods = {pod.node: pod for pod in sorted(live.pods, key=lambda pod: (live.is_current(pod), pod.ready))}
    current = {node: pod for node, pod in pods.items() if live.is_current(pod)}
    ready = 0
    causes: list[Cause] = []
    starting: list[Pod] = []
    for group in groups:
        new = [current[name] for name in group.names if name in current]
        ready += sum(pod.ready for pod in new)
        starting += [pod for pod in new if not pod.ready]
        causes += _without_new_pod(config, workload, live, group, pods)
        if unexplained := [pod.node for pod in new if not pod.ready and not pod.problem]:
            causes.append(_incomplete(live, unexplained))
    return Progress(ready, [*causes, *pod_causes(live, starting)])


def _without_new_pod(
    config: Config, workload: Workload, live: LiveWorkload, group: NodeGroup, pods: dict[str, Pod]
) -> Iterator[Cause]:
    """Explains the nodes that have no pod, or an outdated one."""
    missing = [name for name in group.names if name not in pods]
    old = [pods[name] for name in group.names if name in pods and not live.is_current(pods[name])]
    if not missing and not old:
        return
    outdated = [pod.node for pod in old]
    if taints := untolerated(group.taints, live.tolerations):
        message = f"The operands do not tolerate the taint {taints[0]}."
        fix = "Declare it in `pools`, add it to `daemonsets.tolerations`, or take it off the nodes."
        yield Cause("taint-not-tolerated", message, fix, [*missing, *outdated], give_up_after=ONE_MINUTE)
        return
    if missing:
        yield _incomplete(live, missing)
    if not old:
        return
    is_upgraded = upgrade_policy(config, workload) is not None and not group.skips_upgrade
    if live.updates_on_delete and not is_upgraded:
        yield from _never_replaced(live, old)
    elif not live.is_driver:
        yield _incomplete(live, outdated)
    elif group.upgrade_state in ("", "upgrade-done"):
        # In any other state, the node's label says what it waits for.
        yield Cause(UPGRADING, "The operator has not yet queued the driver upgrade.", nodes=outdated)


def _incomplete(live: LiveWorkload, nodes: list[str]) -> Cause:
    return Cause("rollout-incomplete", f"Pods of {live.name} are not yet current and ready.", nodes=nodes)


def _never_replaced(live: LiveWorkload, pods: list[Pod]) -> Iterator[Cause]:
    fix = "Drain a node and delete its pod when it suits you. Automatic upgrades would do that for a driver."
    if working := [pod.node for pod in pods if pod.ready]:
        message = f"Pods of {live.name} keep their old settings until they are deleted."
        yield Cause("pods-outdated", message, fix, working, blocks=False)
    if broken := [pod.node for pod in pods if not pod.ready]:
        message = f"Pods of {live.name} with old settings are not ready, and nothing replaces them."
        yield Cause("pods-outdated", message, "Delete them.", broken, give_up_after=FIVE_MINUTES)
