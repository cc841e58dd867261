"""How a chart's CRDs differ from those that the model generates, as layers that are small enough to review."""

from collections.abc import Iterable
from typing import Any

from pulumi_gpu_operator.core.tree import Tree, difference, get, merge, pick, without_empty

_APPROVAL = "api-approved.kubernetes.io"


def crd_changes(ours: Iterable[Tree], theirs: Iterable[Tree]) -> Tree:
    """By name, the layer that gives each of our CRDs the structure of theirs. None where they lack one."""
    before, after = ({crd["metadata"]["name"]: _structure(_as_maps(crd)) for crd in crds} for crds in (ours, theirs))
    return difference(before, after)


def with_changes(crds: Iterable[Tree], changes: Tree) -> list[Tree]:
    changed = merge({crd["metadata"]["name"]: _as_maps(crd) for crd in crds}, changes)
    return [_as_manifest(name, body) for name, body in changed.items()]


def _as_maps(crd: Tree) -> Tree:
    """Its spec with the versions by name, since a layer can only replace a list whole."""
    versions = {version["name"]: version for version in get(crd, "spec.versions", [])}
    annotations = pick(get(crd, "metadata.annotations", {}), [_APPROVAL])
    return without_empty({**crd["spec"], "versions": versions, "annotations": annotations})


def _as_manifest(name: str, body: Tree) -> Tree:
    spec = {**body, "versions": list(body.get("versions", {}).values())}
    metadata = without_empty({"name": name, "annotations": spec.pop("annotations", None)})
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "spec": spec,
    }


def _structure(value: Any, key: str = "") -> Any:
    """Without the prose. Under `properties`, and in a default, these words are the names of fields."""
    if isinstance(value, list):
        return [_structure(item) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "properties":
        return {name: _structure(item) for name, item in value.items()}
    kept = {name: item for name, item in value.items() if name not in ("description", "message")}
    return {name: item if name == "default" else _structure(item, name) for name, item in kept.items()}
