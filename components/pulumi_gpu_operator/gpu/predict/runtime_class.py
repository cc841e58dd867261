"""The RuntimeClass that a GPU pod names."""

from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get


def runtime_class(config: Config) -> Any:
    """Its name, perhaps as an Output, or None where the operator makes none."""
    if config["policyKind"] != "ClusterPolicy" or config["cdi.nriPluginEnabled"]:
        return None
    return get(config.values, "operator.runtimeClass", "nvidia")
