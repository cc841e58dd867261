"""What the two controllers' containers have in common."""

from typing import Any

from pulumi_gpu_operator.core.comparison import when_known
from pulumi_gpu_operator.core.kubernetes.image import image_parts, join_image
from pulumi_gpu_operator.core.tree import Tree, without_empty

UNPRIVILEGED: Tree = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


def reference_of(image: Tree) -> Any:
    """An image's whole reference, which may lack a tag."""
    parts = ("" if part is None else part for part in image_parts(image, ""))
    return when_known(lambda *known: join_image(*known).removesuffix(":"), *parts)


def from_pod(field_path: str) -> Tree:
    """For `environment`: a value that the kubelet reads from the pod."""
    return {"fieldRef": {"fieldPath": field_path}}


def environment(values: Tree) -> list[Tree]:
    """Variables in order, without those that are None."""
    variables: list[Tree] = []
    for name, value in values.items():
        if isinstance(value, dict):
            variables.append({"name": name, "valueFrom": value})
        elif isinstance(value, bool):
            variables.append({"name": name, "value": str(value).lower()})
        elif value is not None:
            variables.append(without_empty({"name": name, "value": value}))
    return variables
