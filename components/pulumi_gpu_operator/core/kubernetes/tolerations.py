"""The tolerations that taints call for."""

from collections.abc import Iterable

from pulumi_gpu_operator.core.tree import Tree, without_empty

from .taints import NodeTaint, untolerated


def toleration_for(taint: NodeTaint) -> Tree:
    return without_empty({"key": taint.key, "operator": "Equal" if taint.value else "Exists", **taint._asdict()})


def tolerating(tolerations: Iterable[Tree], taints: Iterable[str]) -> list[Tree]:
    """The tolerations, then those that the taints still need, sorted so that reordering pools restarts nothing."""
    own = list(tolerations)
    lasting = [toleration for toleration in own if toleration.get("tolerationSeconds") is None]
    return own + [toleration_for(taint) for taint in sorted(set(untolerated(taints, lasting)))]
