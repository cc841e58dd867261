"""Imported settings that have the Network Operator."""

from collections.abc import Callable
from typing import TypeAlias

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.core.tree import Path, Tree, get, pick
from pulumi_gpu_operator.formats.read.source import settings_in
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.releases import network_release
from pulumi_gpu_operator.network.sections import DEFAULT_NAMESPACE, DEFAULT_RELEASE_NAME, ROOT, policies
from pulumi_gpu_operator.stack.model.network import StandaloneNetworkOperatorArgs, as_whole
from pulumi_gpu_operator.stack.products import is_network_alone

from .minimal import without
from .python import Component

Written: TypeAlias = tuple[str, dict[Path, str]]
_ALONE = Component(StandaloneNetworkOperatorArgs, "network = gpu.NetworkOperator(", "network", "networkOperator")


def write_with_network(
    write: Callable[[Tree, list[Path], Component | None], Written], tree: Tree, secrets: list[Path], config: Config
) -> Written:
    """For the NetworkOperator component where that can take it all, and otherwise for GpuOperator."""
    if "networkOperator" not in config.values:
        return write(tree, secrets, None)
    network = tree["networkOperator"] if config.origin == "model" else _shortest(tree["networkOperator"], config)
    tree = {**tree, "networkOperator": {**network, "version": config["networkOperator.version"]}}
    flat = _flat(tree, config) if is_network_alone(config) else None
    if flat is None:
        return write(tree, secrets, None)
    flat_paths = {path: path[1:] if path[:1] == ROOT else path for path in secrets}
    text, commands = write(flat, list(flat_paths.values()), _ALONE)
    return text, {path: commands[flat_path] for path, flat_path in flat_paths.items()}


def _flat(tree: Tree, config: Config) -> Tree | None:
    """The reverse of `as_whole`, or None where a setting is left that only GpuOperator takes."""
    network = tree["networkOperator"]
    usual = as_whole(network) | {"version": DEFAULT_RELEASE}
    # NFD's switch has another default here than in the tree, which may have left it out.
    shared = layered(tree, {"nfd": {"enabled": config["nfd.enabled"]}})
    del shared["networkOperator"]
    implied = [path for path, value in settings_in(pick(shared, usual)) if value == get(usual, path)]
    implied += [(key,) for key in ("namespace", "releaseName") if shared.get(key) == config["networkOperator", key]]
    shared = without(shared, implied)
    if "unset" in shared:
        shared["unset"] = [path.removeprefix("networkOperator.") for path in shared["unset"]]
    allowed = fields(StandaloneNetworkOperatorArgs).keys() - fields(NetworkOperatorArgs).keys()
    return {**shared, **network} if shared.keys() <= allowed else None


def _shortest(network: Tree, config: Config) -> Tree:
    """Without the release's defaults. A policy's section stays, since it is deployed by being there."""
    defaults = {"namespace": DEFAULT_NAMESPACE, "releaseName": DEFAULT_RELEASE_NAME, **network_release(config).defaults}
    of_chart = pick(network, ("namespace", "releaseName", "nodeFeatureRules", "operator", "sriov"))
    copies = [path for path, value in settings_in(of_chart) if value in ({}, get(defaults, path))]
    shorter = without(network, copies)
    if get(shorter, "sriov.enabled") is False:
        del shorter["sriov"]
    for policy in policies(shorter):
        for key, section in policy.components():
            if "global" in policy.spec:
                # In a manifest every section takes these, and in the model not all do.
                section.update(pick(policy.spec["global"], IMAGE_PARTS) | section)
            elif pick(section, IMAGE_PARTS) == pick(get(defaults, key, {}), IMAGE_PARTS):
                for part in IMAGE_PARTS:
                    section.pop(part, None)
    return shorter
