"""Why pods do not run, for operands, the operator and NFD alike."""

import re
from collections.abc import Iterable, Iterator

from pulumi_gpu_operator.cluster.report import A_WHILE, BRIEFLY, Cause
from pulumi_gpu_operator.cluster.snapshot import Controller, Pod, Trouble

_PULLING = ("ErrImagePull", "ImagePullBackOff", "RegistryUnavailable")
_NEVER_PULLED = ("InvalidImageName", "ErrImageNeverPull")
_REFUSED = re.compile(r"not found|manifest unknown|unauthorized|denied|forbidden|no match for platform", re.IGNORECASE)


def troubles(controller: Controller, pods: Iterable[Pod]) -> Iterator[Cause]:
    nodes: dict[Trouble, list[str]] = {}
    details: dict[Trouble, str] = {}
    for pod in pods:
        if trouble := pod.trouble:
            # The kubelet alternates between two reasons for one failed pull, and its text differs from node to node.
            kind = trouble._replace(reason="ErrImagePull" if trouble.reason in _PULLING else trouble.reason, detail="")
            nodes.setdefault(kind, []).extend([pod.node] if pod.node else [])
            details[kind] = max(details.get(kind, ""), trouble.detail, key=len)
    for kind, names in nodes.items():
        yield _cause(controller, kind._replace(detail=details[kind]), names)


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
    # Operands crash until the driver and the toolkit are there, so this may well heal.
    fix = f"See `kubectl -n {namespace} describe pod`, and the container's log."
    return Cause("pod-failing", f"Container {trouble.container} of {name} does not start.", fix, nodes, detail=said)
