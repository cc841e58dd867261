"""The policies as the cluster gets them: with `overrides`, and with those among `extraObjects`."""

from dataclasses import replace
from functools import reduce
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.overrides import patched, patches_for
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.network.render.containers import reference_of
from pulumi_gpu_operator.network.render.names import full_name
from pulumi_gpu_operator.network.sections import CLUSTER_POLICY_NAME, Policy, policies


def policies_in_effect(config: Config) -> list[Policy]:
    network = config["networkOperator"]
    found = policies(network) if network else []
    for index, item in enumerate(config["extraObjects"] or []):
        name, spec = item["metadata"]["name"], item.get("spec")
        is_cluster_policy = (item["kind"], name) == ("NicClusterPolicy", CLUSTER_POLICY_NAME)
        if isinstance(spec, dict) and (is_cluster_policy or item["kind"] == "NicNodePolicy"):
            found.append(Policy(("extraObjects", index, "spec"), spec, None if is_cluster_policy else name))
    return [_with_overrides(config, policy) for policy in found]


def init_container_image(config: Config) -> Any:
    """The image that the operator puts in front of every NIC driver, or None."""
    network = config["networkOperator"]
    if not network or not network["operator"]["enabled"]:
        return None
    settings = get(network, "operator.ofedDriver.initContainer", {})
    image = reference_of(settings) if settings.get("enable") else None
    for container in patched_operator_containers(config):
        for variable in container.get("env", []):
            if get(variable, "name") == "OFED_INIT_CONTAINER_IMAGE":
                image = variable.get("value")
    return image


def patched_operator_containers(config: Config) -> list[Tree]:
    patches = patches_for(config.values, "Deployment", full_name(config["networkOperator"]))
    return [container for patch in patches for container in get(patch, "spec.template.spec.containers", [])]


def _with_overrides(config: Config, policy: Policy) -> Policy:
    kind, _, name = policy.owner.partition("/")
    patches = [patch.get("spec") or {} for patch in patches_for(config.values, kind, name)]
    return replace(policy, spec=reduce(patched, patches, policy.spec))
