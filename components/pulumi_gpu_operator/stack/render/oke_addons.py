"""From an effective configuration to OKE's add-ons, and the Kubernetes objects that they can only name."""

import json
from typing import Any

from pulumi_gpu_operator.clouds.oke.addon_facts import (
    GPU_OPERATOR,
    NETWORK_NAMESPACE,
    NETWORK_OPERATOR,
    VF_SHAPES,
    AddonFacts,
    Encoding,
)
from pulumi_gpu_operator.clouds.oke.resolve import installed
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.stack.resolve.oke_addons import argument_values, as_addons

from . import parts
from .nodes import node_patches
from .support import namespace


def addon_requests(config: Config) -> list[Tree]:
    """Each add-on as `oci ce cluster install-addon --from-json` takes it, in the order of installation."""
    config = as_addons(config)
    return [addon_request(config, addon) for addon in installed(config)]


def addon_request(config: Config, addon: AddonFacts) -> Tree:
    own = get(config.values, addon.own, {})
    texts = {
        key: when_resolved(_encoded, value, addon.arguments[key].encoding)
        for key, value in argument_values(config, addon).items()
    }
    version = own.get("version", "auto")
    head = {
        "addonName": addon.name,
        "clusterId": get(config.values, "okeAddons.clusterId"),
        "version": None if version == "auto" else "v" + version.removeprefix("v"),
    }
    pairs = sorted((own.get("arguments", {}) | texts).items()) or [addon.plain_default]
    return without_empty(head) | {"configurations": [{"key": key, "value": value} for key, value in pairs]}


def addon_objects(config: Config) -> dict[str, Tree]:
    """What must exist before the add-ons do, by purpose: ConfigMaps with their namespaces, and node labels."""
    config = as_addons(config)
    return {key: item for addon in installed(config) for key, item in objects_before(config, addon).items()}


def objects_before(config: Config, addon: AddonFacts) -> dict[str, Tree]:
    if addon is GPU_OPERATOR:
        nodes = {f"node-{name}": patch for name, patch in node_patches(config).items()}
        return _in_namespace(config, "namespace", namespace(config), _operand_files(config)) | nodes
    if addon is NETWORK_OPERATOR and (data := get(config.values, (*addon.own, "vfShapeConfig"))):
        files = manifest("v1", "ConfigMap", VF_SHAPES, {}, NETWORK_NAMESPACE, data=data)
        home = manifest("v1", "Namespace", NETWORK_NAMESPACE, {})
        return _in_namespace(config, "network-namespace", home, {VF_SHAPES: files})
    return {}


def objects_after(config: Config) -> dict[str, Tree]:
    """The user's own objects, which may be of kinds that the add-ons define."""
    return next((part.objects for part in parts(config) if part.role == "extra"), {}) if config["extraObjects"] else {}


def _operand_files(config: Config) -> dict[str, Tree]:
    values = config.values
    return {
        purpose: item
        for key, operand in OPERANDS.items()
        for purpose, item in operand.objects_of(values.get(key, {}), values["namespace"]).items()
    }


def _in_namespace(config: Config, purpose: str, home: Tree, files: dict[str, Tree]) -> dict[str, Tree]:
    return {purpose: home, **files} if files and config["manage.namespace"] != "skip" else files


def _encoded(value: Any, encoding: Encoding) -> str:
    if encoding == "commas":
        return ",".join(value)
    if encoding == "text" or isinstance(value, str):
        return str(value)
    # Sorted and compact, so that only a change of meaning updates an add-on. JSON is YAML too.
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
