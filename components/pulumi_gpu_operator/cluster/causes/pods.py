"""Why pods do not run, for operands, the operator and NFD alike."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.report import A_WHILE, BRIEFLY, Cause
from pulumi_gpu_operator.cluster.snapshot import NOT_READY, Controller, Pod, Trouble

_PULLING = ("ErrImagePull", "ImagePullBackOff", "RegistryUnavailable")
_NEVER_PULLED = ("InvalidImageName", "ErrImageNeverPull")
_REFUSED = re.compile(r"not found|manifest unknown|unauthorized|denied|forbidden|no match for platform", re.IGNORECASE)


def troubles(controller: Controller, pods: Iterable[Pod]) -> Iterator[Cause]:
    nodes: dict[Trouble, list[str]] = {}
    examples: dict[Trouble, Trouble] = {}
    for pod in sorted(pods, key=lambda pod: pod.node):
        if trouble := pod.trouble:
            # The kubelet alternates between two reasons for one failed pull, and its text differs from node to node.
            reason = "ErrImagePull" if trouble.reason in _PULLING else trouble.reason
            kind = Trouble(reason, trouble.container, trouble.image)
            nodes.setdefault(kind, []).extend([pod.node] if pod.node else [])
            examples[kind] = max(examples.get(kind, trouble), trouble, key=lambda each: len(each.detail))
    for kind, names in nodes.items():
        yield replace(_cause(controller, examples[kind], names), explains_others=controller.is_driver)


def _cause(controller: Controller, trouble: Trouble, nodes: list[str]) -> Cause:
    name, namespace = controller.name, controller.manifest["metadata"]["namespace"]
    said = f"{trouble.detail[:400].rstrip('.') or trouble.reason}."
    if trouble.reason in (*_PULLING, *_NEVER_PULLED):
        patience = BRIEFLY if trouble.reason in _NEVER_PULLED else A_WHILE if _REFUSED.search(said) else None
        fix = "Check the tag, the pull secret and the mirror. `gpuop images` lists every image that is needed."
        message = f"{name} cannot pull {trouble.image}."
        return Cause("image-pull-failed", message, fix, nodes, detail=said, patience=patience)
    if trouble.reason == "Unschedulable":
        fix = "Make room on the nodes, or change the pod's resources, selector or tolerations."
        return Cause("pod-unschedulable", f"Pods of {name} cannot be scheduled.", fix, nodes, detail=said)
    log = f"`kubectl -n {namespace} logs {trouble.pod} -c {trouble.container}`"
    if trouble.reason == NOT_READY:
        message = f"The driver in {name} runs, but is not ready."
        return Cause("driver-not-ready", message, f"Building it takes a few minutes. If this lasts, see {log}.", nodes)
    # Operands crash until the driver and the toolkit are there, so this may well heal.
    fix = f"See {log} and `kubectl -n {namespace} describe pod {trouble.pod}`."
    return Cause("pod-failing", f"Container {trouble.container} of {name} does not start.", fix, nodes, detail=said)
