"""Labels for the nodes that pools name."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree


def node_patches(config: Config) -> dict[str, Tree]:
    """By node name. Each is a patch: it holds only what we own of a Node that is someone else's."""
    return {
        name: {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": dict(pool["labels"])}}
        for pool in config["pools"] or []
        for name in pool.get("nodeNames", [])
        if config.derived and pool["labels"]
    }
