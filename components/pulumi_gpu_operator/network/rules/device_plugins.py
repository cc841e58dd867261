"""The device plugins' configuration, which the operator passes on as text without reading it."""

import re
from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get, scalars_in
from pulumi_gpu_operator.network.model.device_plugins import RdmaSelectors
from pulumi_gpu_operator.network.resources_offered import PLUGIN_LISTS, as_tree

from .subjects import WEBHOOK, each_policy, has, place, setting, upstream, webhook_severity

_RDMA = "rdmaSharedDevicePlugin"
_NAME_MARKS = {_RDMA: "-_.", "sriovDevicePlugin": "_."}
_DOMAIN = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?(\.[A-Za-z]{2,})+")


def _plugins(config: Config) -> Iterator[tuple[Path, str, Any]]:
    """Each plugin that is deployed: the place of its `config`, its key, and that `config`."""
    for policy in each_policy(config):
        for plugin in PLUGIN_LISTS:
            if has(policy.spec, plugin):
                yield place(policy, f"{plugin}.config"), plugin, setting(policy.spec, f"{plugin}.config")


def _resources(config: Config) -> Iterator[tuple[Path, str, Any]]:
    """The same for each entry of those configurations."""
    for at, plugin, settings in _plugins(config):
        entries = get(as_tree(settings), PLUGIN_LISTS[plugin])
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            yield (*at, PLUGIN_LISTS[plugin], index), plugin, entry


@rule("error", fix="List its resources in `config`.", source=upstream("manifests"))
def nic_plugin_without_config(config: Config) -> Problems:
    """Each NIC device plugin has a configuration."""
    for at, _, settings in _plugins(config):
        if not settings:
            yield Problem(at, "Its pods wait for a ConfigMap that nothing creates, while the policy says ready.")


@rule("error", fix="Write one JSON object.", source=WEBHOOK)
def nic_plugin_config_unreadable(config: Config) -> Problems:
    """A NIC device plugin's configuration is JSON with a list of resources, and has no apostrophe."""
    for at, plugin, settings in _plugins(config):
        if not settings:
            continue
        tree, key = as_tree(settings), PLUGIN_LISTS[plugin]
        if tree is None:
            yield Problem(at, "This is no JSON object, so the plugin exits.")
        elif not tree.get(key) or not isinstance(tree[key], list):
            yield Problem(at, f"It has no `{key}`, so the plugin advertises nothing.", "List the resources there.")
        if any("'" in text for _, text in scalars_in(settings) if isinstance(text, str)) and tree is not None:
            message = "The operator puts this between apostrophes, so one inside it breaks the ConfigMap."
            yield Problem(at, message, "Remove the apostrophe.")


@rule("error", fix="Correct the entry.", source=upstream("webhook-schemas"))
def nic_resource_invalid(config: Config) -> Problems:
    """Each resource of a NIC device plugin has a valid name, and a shared one has a count and selectors."""
    for at, plugin, entry in _resources(config):
        name, marks = get(entry, "resourceName"), _NAME_MARKS[plugin]
        if not isinstance(name, str) or not re.fullmatch(f"([A-Za-z0-9][{marks}A-Za-z0-9]*)?[A-Za-z0-9]", name):
            message = f"A resource needs a name of letters and digits, with only {' '.join(marks)} between them."
            yield Problem((*at, "resourceName"), message)
        if plugin == _RDMA and isinstance(entry, dict):
            yield from _shared_resource_problems(at, entry)


def _shared_resource_problems(at: Path, entry: Tree) -> Problems:
    count, selectors = entry.get("rdmaHcaMax"), entry.get("selectors")
    if type(count) is not int or count < 1:
        yield Problem((*at, "rdmaHcaMax"), "Without a count from 1, no pod can get the resource.", "63 is usual.")
    if not isinstance(selectors, dict):
        selectors = {}
    if not any(selectors.values()) and not entry.get("devices"):
        yield Problem((*at, "selectors"), "Nothing says which NICs it stands for.", 'Add `vendors: ["15b3"]`.')
    for key, values in selectors.items():
        if key not in fields(RdmaSelectors):
            fix = f"Use {', '.join(fields(RdmaSelectors))}."
            yield Problem((*at, "selectors", key), "The shared RDMA plugin has no such selector.", fix)
        elif not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            yield Problem((*at, "selectors", key), "A selector must be a list of text.")


@rule("warning", fix="Use a domain such as nvidia.com, or leave it out for the plugin's default.", source=WEBHOOK)
def nic_resource_prefix(config: Config) -> Problems:
    """A NIC resource's prefix is a domain with a dot, as the Network Operator's webhook demands."""
    for at, _, entry in _resources(config):
        prefix = get(entry, "resourcePrefix")
        if prefix is not None and not _DOMAIN.fullmatch(str(prefix)):
            message = "The operator's webhook, where it is on, refuses a prefix that is no domain with a dot."
            yield Problem((*at, "resourcePrefix"), message, severity=webhook_severity(config))
