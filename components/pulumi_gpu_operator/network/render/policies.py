"""The custom resources: policies, networks and address pools."""

import json
from typing import Any

from pulumi_gpu_operator.core.comparison import when_known
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.model.fields import fields, fields_set_in
from pulumi_gpu_operator.core.tree import Tree, copied, get, int_if_whole, map_scalars, pick, remove
from pulumi_gpu_operator.network.model.policy import NicClusterPolicySpec, NicNodePolicy
from pulumi_gpu_operator.network.resources_offered import PLUGIN_LISTS
from pulumi_gpu_operator.network.sections import CLUSTER_POLICY_NAME, OBJECT_LISTS, Policy, policies

_API = "mellanox.com/v1alpha1"


def as_json(settings: Any) -> Any:
    """Typed settings as the text that NVIDIA's resource holds. Keys are sorted, since any change restarts the pods."""
    if not isinstance(settings, dict):
        return settings
    return when_known(lambda known: json.dumps(map_scalars(known, int_if_whole), sort_keys=True), settings)


def policy_objects(network: Tree) -> dict[str, Tree]:
    """As in the chart, there is no NicClusterPolicy until something is set for it."""
    objects = {}
    for policy in policies(network):
        if policy.name:
            objects[f"nodes-{policy.name}"] = manifest(_API, "NicNodePolicy", policy.name, {}, spec=_spec(policy))
        elif spec := _spec(policy):
            objects["cluster"] = manifest(_API, "NicClusterPolicy", CLUSTER_POLICY_NAME, {}, spec=spec)
    return objects


def driver_files(network: Tree) -> dict[str, Tree]:
    """The ConfigMaps that are made from `certConfig.data` and `repoConfig.data`."""
    objects = {}
    for policy in policies(network):
        for key, purpose in (("certConfig", "certificates"), ("repoConfig", "repositories")):
            files = get(policy.spec, ("ofedDriver", key), {})
            if "data" in files:
                config_map = manifest("v1", "ConfigMap", files["name"], {}, network["namespace"], data=files["data"])
                objects[purpose + policy.suffix] = config_map
    return objects


def listed_objects(network: Tree, *lists: tuple[str, ...]) -> dict[str, Tree]:
    """An object for each item of those lists."""
    objects = {}
    for key in lists:
        api, kind = OBJECT_LISTS[key]
        namespace = None if api == _API else network["namespace"]
        for item in get(network, key, []):
            spec = {name: value for name, value in item.items() if name != "name"}
            if isinstance(spec.get("ipam"), dict):
                spec["ipam"] = as_json({"type": "nv-ipam", **spec["ipam"]})
            objects[f"{kind.lower()}-{item['name']}"] = manifest(api, kind, item["name"], {}, namespace, spec=spec)
    return objects


def _spec(policy: Policy) -> Tree:
    model = NicNodePolicy if policy.name else NicClusterPolicySpec
    spec: Tree = copied(pick(policy.spec, fields(model)))
    for path in [path for path, field, _ in fields_set_in(model, spec) if field.local]:
        remove(spec, path)
    for plugin in PLUGIN_LISTS:
        if "config" in spec.get(plugin, {}):
            spec[plugin]["config"] = as_json(spec[plugin]["config"])
    return spec
