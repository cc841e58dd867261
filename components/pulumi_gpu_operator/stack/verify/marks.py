"""How the tests' objects are told from all others."""

from pulumi_gpu_operator.core.tree import Tree, get

RUN_LABEL = "gpuop/verify-run"
NODES_ANNOTATION = "gpuop/verify-nodes"
PRIORITY_CLASS = "gpuop-verify"


def is_test_pod(pod: Tree) -> bool:
    has_label = RUN_LABEL in get(pod, "metadata.labels", {})
    return has_label and get(pod, "spec.priorityClassName") == PRIORITY_CLASS
