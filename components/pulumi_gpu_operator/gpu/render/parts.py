"""The GPU Operator's objects, in the groups in which they are created."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, merge
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.sections import OPERANDS

from .feature_rules import node_feature_rule
from .labels import common_labels
from .operator import operator_objects
from .policy import nvidia_driver, root_resource


def gpu_parts(config: Config) -> Iterator[Part]:
    values = config.values
    if config["policyKind"] == "GPUCluster" and not config.release.has(behaviours.GPU_CLUSTER):
        message = f"{config.release.version} has no GPUCluster."
        raise refusal(Finding("invalid-value", "error", ("policyKind",), message, "Use v26.7.0 or later."))

    if config["nfd.nodeFeatureRules"]:
        yield Part("support", "features", {"rule": node_feature_rule(config)})
    if "alerts" in values:
        from pulumi_gpu_operator.gpu.alerts.objects import alert_objects

        yield Part("support", "alerts", alert_objects(config))
    if config["operator.enabled"]:
        yield Part("operator", "operator", operator_objects(config))
    for key, operand in OPERANDS.items():
        own = _labelled(config, operand.objects_of(values.get(key, {}), values["namespace"]))
        if own or config.deploys(key):
            yield Part("operand", key, own, operand.section_of(values[key]))
    if config["policyKind"] != "none":
        yield Part("policy", "policy", {"policy": root_resource(config)})
    for driver in values["nvidiaDrivers"]:
        own = _labelled(config, NvidiaDriverArgs.objects_of(driver, values["namespace"]))
        yield Part("driver", driver["name"], {**own, "driver": nvidia_driver(driver)})


def _labelled(config: Config, objects: dict[str, Tree]) -> dict[str, Tree]:
    return {key: merge(item, {"metadata": {"labels": common_labels(config)}}) for key, item in objects.items()}
