"""Labels for the nodes that pools name, and what keeps GitOps tools from deleting a Node."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree, get, merge

_ARGO_OPTIONS = "argocd.argoproj.io/sync-options"
_FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune"


def node_patches(config: Config) -> dict[str, Tree]:
    """By node name. Each is a patch: it holds only what we own of a Node that is someone else's."""
    return {
        name: {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": dict(pool["labels"])}}
        for pool in config["pools"] or []
        for name in pool.get("nodeNames", [])
        if config.derived and pool["labels"]
    }


def never_pruned(node: Tree) -> Tree:
    """Argo CD and Flux take a patch for a whole object, and would delete the Node once it is no longer rendered."""
    options = when_resolved(_without_deletion, get(node, ("metadata", "annotations", _ARGO_OPTIONS), ""))
    return merge(node, {"metadata": {"annotations": {_ARGO_OPTIONS: options, _FLUX_PRUNE: "disabled"}}})


def _without_deletion(argo_options: str) -> str:
    options = (option.strip() for option in argo_options.split(","))
    others = [option for option in options if option and not option.startswith(("Prune=", "Delete="))]
    return ",".join([*others, "Prune=false", "Delete=false"])
