"""The labels on the objects that we create for the operator."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree


def common_labels(config: Config) -> Tree:
    """The chart's labels, without those that say Helm made the object."""
    return {
        "app.kubernetes.io/name": "gpu-operator",
        "app.kubernetes.io/instance": config["releaseName"],
        "app.kubernetes.io/version": config.release.version,
        **config.values["operator"].get("labels", {}),
    }


def operator_labels(config: Config) -> Tree:
    return {**common_labels(config), "app.kubernetes.io/component": "gpu-operator"}
