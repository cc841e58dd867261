"""A live pod of the operator, of NFD or of an operand, cut down to what readiness depends on."""

import sys
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import Tree, get

REVISION_LABEL = "controller-revision-hash"
NOT_READY = "NotReady"
"""Our own reason, for a driver container that runs and is not ready."""
_STARTING = ("ContainerCreating", "PodInitializing")


class PodProblem(NamedTuple):
    """Why a pod is not ready, in the words of the kubelet or the scheduler."""

    reason: str
    container: str = ""
    image: str = ""
    detail: str = ""
    pod_name: str = ""


class Pod(NamedTuple):
    node: str
    revision: str
    ready: bool
    problem: PodProblem | None


def read_pod(manifest: Tree, *, is_driver: bool) -> Pod:
    """Text that thousands of pods share is interned, to keep a large cluster's snapshot small."""
    conditions = {condition["type"]: condition for condition in get(manifest, "status.conditions", [])}
    ready = get(conditions, "Ready.status") == "True" and not get(manifest, "metadata.deletionTimestamp")
    if ready:
        problem = None
    elif get(conditions, "PodScheduled.reason") == "Unschedulable":
        problem = PodProblem("Unschedulable", detail=sys.intern(get(conditions, "PodScheduled.message", "")))
    else:
        problem = _container_problem(manifest, is_driver)
    revision = get(manifest, ("metadata", "labels", REVISION_LABEL), "")
    return Pod(sys.intern(_node_name(manifest)), sys.intern(revision), ready, problem)


def _node_name(pod: Tree) -> str:
    """Until it is scheduled, a DaemonSet's pod names its node in an affinity."""
    required = get(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution")
    return str(get(pod, "spec.nodeName") or get(required, ("nodeSelectorTerms", 0, "matchFields", 0, "values", 0), ""))


def _container_problem(pod: Tree, is_driver: bool) -> PodProblem | None:
    statuses = [*get(pod, "status.initContainerStatuses", []), *get(pod, "status.containerStatuses", [])]
    for status in statuses:
        reason = get(status, "state.waiting.reason")
        if reason and reason not in _STARTING:
            # A back-off's message names the pod, and so would differ on every node.
            detail = "" if reason == "CrashLoopBackOff" else get(status, "state.waiting.message", "")
            reason, container, image, detail = map(
                sys.intern, (reason, status["name"], status.get("image", ""), detail)
            )
            return PodProblem(reason, container, image, detail, pod["metadata"]["name"])
    # Other operands run unready as a matter of course, until the driver works.
    if is_driver:
        for status in statuses:
            if "running" in status.get("state", {}) and not status["ready"]:
                return PodProblem(NOT_READY, sys.intern(status["name"]), pod_name=pod["metadata"]["name"])
    return None
