"""Where our objects mean something other than those that Helm renders from a chart."""

from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from pulumi_gpu_operator.core.tree import Path, Tree, difference, dotted, get, remove

from .objects import grants

_HELM_ONLY = ("helm.sh/chart", "helm.sh/resource-policy")


def differences(ours: Iterable[Tree], theirs: Iterable[Tree]) -> Iterator[str]:
    """A sentence for each object that differs."""
    own, charts = _by_name(ours), _by_name(theirs)
    for name, layer in difference(own, charts).items():
        if name not in own:
            yield f"The chart creates {name}, and this library does not."
        elif name not in charts:
            yield f"This library creates {name}, and the chart does not."
        else:
            yield f"{name} differs from the chart's at {', '.join(map(dotted, paths_in(layer)))}."


def paths_in(layer: Tree, above: Path = ()) -> Iterator[Path]:
    """The places that a layer sets, with a list as one place."""
    for key, value in layer.items():
        if isinstance(value, dict) and value:
            yield from paths_in(value, (*above, key))
        else:
            yield (*above, key)


def without_helm(value: Any) -> Any:
    """Without nulls, and the labels and annotations by which Helm knows its own."""
    if isinstance(value, list):
        return [without_helm(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_helm(item)
        for key, item in value.items()
        if item is not None and key not in _HELM_ONLY and (key, item) != ("app.kubernetes.io/managed-by", "Helm")
    }


def without_empties(value: Any) -> Any:
    """Without empty maps and lists, at any depth."""
    if isinstance(value, list):
        return [without_empties(item) for item in value]
    if not isinstance(value, dict):
        return value
    cleaned = {key: without_empties(item) for key, item in value.items()}
    return {key: item for key, item in cleaned.items() if item not in (None, {}, [])}


def _by_name(objects: Iterable[Tree]) -> Tree:
    kept = (item for item in objects if item["kind"] != "Namespace")
    return {f"{item['kind']}/{get(item, 'metadata.name')}": _meaning(item) for item in kept}


def _meaning(manifest: Tree) -> Tree:
    item: Tree = without_empties(without_helm(manifest))
    # Older charts leave it to Helm.
    remove(item, "metadata.namespace")
    if "rules" in item:
        urls = [rule for rule in item["rules"] if "nonResourceURLs" in rule]
        item["rules"] = {"resources": sorted(grants(item)), "nonResourceURLs": urls}
    if item["kind"] == "ConfigMap":
        item["data"] = {name: _parsed(text) for name, text in item.get("data", {}).items()}
    if pod := get(item, "spec.template.spec"):
        # By name, so that a difference is told of one container's field.
        pod["containers"] = {container["name"]: container for container in pod.get("containers", [])}
    return item


def _parsed(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text
