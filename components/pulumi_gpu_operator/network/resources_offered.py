"""The extended resources that a policy's device plugins advertise."""

import json
from typing import Any

from pulumi_gpu_operator.core.tree import Tree, get, is_empty

from .sections import Policy

PLUGIN_LISTS = {"rdmaSharedDevicePlugin": "configList", "sriovDevicePlugin": "resourceList"}
_DEFAULT_PREFIXES = {"rdmaSharedDevicePlugin": "rdma", "sriovDevicePlugin": "nvidia.com"}


def as_tree(config: Any) -> Tree | None:
    """Settings that are typed or JSON text. None where the text is no JSON object, or is not known yet."""
    if isinstance(config, str):
        try:
            config = json.loads(config)
        except (ValueError, RecursionError):
            return None
    return config if isinstance(config, dict) else None


def plugin_resources(policy: Policy, plugin: str) -> dict[str, Tree]:
    """Each entry of one plugin's configuration, by the whole name of its resource."""
    entries = get(as_tree(get(policy.spec, (plugin, "config"))), PLUGIN_LISTS[plugin])
    if not isinstance(entries, list):
        return {}
    return {
        f"{entry.get('resourcePrefix') or _DEFAULT_PREFIXES[plugin]}/{entry['resourceName']}": entry
        for entry in entries
        if not is_empty(get(entry, "resourceName"))
    }


def policy_resources(policy: Policy) -> list[str]:
    return [name for plugin in PLUGIN_LISTS for name in plugin_resources(policy, plugin)]


def virtual_function_resources(network: Tree) -> dict[str, Tree]:
    """The SR-IOV operator's resources, each with a node policy that offers it."""
    prefix = get(network, "sriov.resourcePrefix")
    return {f"{prefix}/{each['resourceName']}": each for each in get(network, "sriov.nodePolicies", [])}
