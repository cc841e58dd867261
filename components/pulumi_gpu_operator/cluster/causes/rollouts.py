"""Whether a DaemonSet's latest pods are ready on the nodes that need them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pulumi_gpu_operator.cluster.nodes import NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import A_WHILE, LONG, Cause
from pulumi_gpu_operator.cluster.snapshot import Controller, Pod
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.gpu.predict.operands import Workload
from pulumi_gpu_operator.gpu.predict.rollout import upgrade_policy

from .pods import troubles
from .upgrades import UPGRADING


@dataclass
class Progress:
    ready: int = 0
    causes: list[Cause] = field(default_factory=list)


def progress(config: Config, workload: Workload, live: Controller, groups: list[NodeGroup]) -> Progress:
    names, waiting = names_of(groups), f"Pods of {live.name} are not yet current and ready."
    if live.pods is None or not live.observed:
        ready = live.count("numberAvailable") if live.observed else 0
        short = ready < len(names) or not live.observed
        return Progress(min(ready, len(names)), [Cause("rollout-incomplete", waiting)] * short)
    # During a surge a node has two pods, and the better one counts.
    pods = {pod.node: pod for pod in sorted(live.pods, key=lambda pod: (live.is_current(pod), pod.ready))}
    result, starting = Progress(), []
    for group in groups:
        lacking = [name for name in group.names if not (p := pods.get(name)) or not (p.ready and live.is_current(p))]
        result.ready += len(group.names) - len(lacking)
        old = [pod for name in lacking if (pod := pods.get(name)) and not live.is_current(pod)]
        new = [pod for name in lacking if (pod := pods.get(name)) and live.is_current(pod)]
        starting += new
        explained = {pod.node for pod in new if pod.trouble}
        if taints := untolerated(group.taints, live.pod.get("tolerations")):
            if barred := sorted(set(lacking) - {pod.node for pod in new}):
                message = f"The operands do not tolerate the taint {taints[0]}."
                fix = "Declare it in `pools`, add it to `daemonsets.tolerations`, or take it off the nodes."
                result.causes.append(Cause("taint-not-tolerated", message, fix, barred, patience=A_WHILE))
                explained.update(barred)
        elif not _is_replaced(config, workload, live, group):
            result.causes += _kept(live, old)
            explained.update(pod.node for pod in old)
        elif old and live.is_driver:
            explained.update(pod.node for pod in old)
            # In any other state, the node's label says what it waits for.
            if group.upgrade_state in ("", "upgrade-done"):
                message = "The operator has not yet queued the driver upgrade."
                result.causes.append(Cause(UPGRADING, message, nodes=[pod.node for pod in old]))
        if rest := [name for name in lacking if name not in explained]:
            result.causes.append(Cause("rollout-incomplete", waiting, nodes=rest))
    result.causes += troubles(live, starting)
    return result


def _is_replaced(config: Config, workload: Workload, live: Controller, group: NodeGroup) -> bool:
    """Whether anything replaces an outdated pod on those nodes."""
    upgraded = upgrade_policy(config, workload) is not None and not group.skips_upgrade
    return upgraded or not live.on_delete


def _kept(live: Controller, pods: list[Pod]) -> Iterator[Cause]:
    fix = "Drain a node and delete its pod when it suits you. Automatic upgrades would do that for a driver."
    if working := [pod.node for pod in pods if pod.ready]:
        message = f"Pods of {live.name} keep their old settings until they are deleted."
        yield Cause("pods-outdated", message, fix, working, blocks=False)
    if broken := [pod.node for pod in pods if not pod.ready]:
        message = f"Pods of {live.name} with old settings are not ready, and nothing replaces them."
        yield Cause("pods-outdated", message, "Delete them.", broken, patience=LONG)
