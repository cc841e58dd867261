"""Why pods do not run, for operands, the operator and NFD alike."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.pods import NOT_READY, Pod, PodProblem
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, TEN_SECONDS, Cause

_PULLING = ("ErrImagePull", "ImagePullBackOff", "RegistryUnavailable")
_NEVER_PULLED = ("InvalidImageName", "ErrImageNeverPull")
_REFUSED = re.compile(r"not found|manifest unknown|unauthorized|denied|forbidden|no match for platform", re.IGNORECASE)


def pod_causes(workload: LiveWorkload, pods: Iterable[Pod]) -> Iterator[Cause]:
    nodes: dict[PodProblem, list[str]] = {}
    examples: dict[PodProblem, PodProblem] = {}
    for pod in sorted(pods, key=lambda pod: pod.node):
        if problem := pod.problem:
            # The kubelet alternates between two reasons for one failed pull, and its text differs from node to node.
            reason = "ErrImagePull" if problem.reason in _PULLING else problem.reason
            kind = PodProblem(reason, problem.container, problem.image)
            names = nodes.setdefault(kind, [])
            if pod.node:
                names.append(pod.node)
            examples[kind] = max(examples.get(kind, problem), problem, key=lambda each: len(each.detail))
    for kind, names in nodes.items():
        yield replace(_cause(workload, examples[kind], names), explains_others=workload.is_driver)


def _cause(workload: LiveWorkload, problem: PodProblem, nodes: list[str]) -> Cause:
    name, namespace = workload.name, workload.namespace
    detail = f"{problem.detail[:400].rstrip('.') or problem.reason}."
    if problem.reason in (*_PULLING, *_NEVER_PULLED):
        give_up_after = None
        if problem.reason in _NEVER_PULLED:
            give_up_after = TEN_SECONDS
        elif _REFUSED.search(detail):
            give_up_after = ONE_MINUTE
        fix = "Check the tag, the pull secret and the mirror. `gpuop images` lists every image that is needed."
        message = f"{name} cannot pull {problem.image}."
        return Cause("image-pull-failed", message, fix, nodes, detail=detail, give_up_after=give_up_after)
    if problem.reason == "Unschedulable":
        fix = "Make room on the nodes, or change the pod's resources, selector or tolerations."
        return Cause("pod-unschedulable", f"Pods of {name} cannot be scheduled.", fix, nodes, detail=detail)
    log = f"`kubectl -n {namespace} logs {problem.pod_name} -c {problem.container}`"
    if problem.reason == NOT_READY:
        message = f"The driver in {name} runs, but is not ready."
        return Cause("driver-not-ready", message, f"Building it takes a few minutes. If this lasts, see {log}.", nodes)
    # Operands crash until the driver and the toolkit are there, so this may well heal.
    fix = f"See {log} and `kubectl -n {namespace} describe pod {problem.pod_name}`."
    return Cause("pod-failing", f"Container {problem.container} of {name} does not start.", fix, nodes, detail=detail)
