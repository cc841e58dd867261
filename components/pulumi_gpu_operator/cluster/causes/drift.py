"""Where a live custom resource differs from the one that was asked for. No message quotes a value."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.cluster.managers import PULUMI_MANAGERS, managers_of
from pulumi_gpu_operator.cluster.report import BRIEFLY, Cause, some
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, is_empty, leaves

# Helm's own, which a values file never holds.
_HELM_LABELS = {("daemonsets", "labels", "helm.sh/chart"), ("labels", "helm.sh/chart")}


def drift(asked: Tree, live: Tree, schema: Tree) -> Iterator[Cause]:
    what = f"{live['kind']} {live['metadata']['name']}"
    pruned, changed, added = set[str](), set[str](), set[str]()
    for path, ours in _differences(_defaulted(asked["spec"], schema), live.get("spec", {}), ()):
        if not _is_blank(ours):
            (changed if _has_room(schema, path) else pruned).add(dotted(path))
        elif path not in _HELM_LABELS and not _pulumi_applied(live, path):
            added.add(dotted(path))
    if pruned:
        message = f"The cluster's CRD is too old for {_listed(pruned)}, so the API server dropped that from {what}."
        yield Cause("stale-crd", message, "Upgrade the CRDs, or set `manage.crds` to adopt.", patience=BRIEFLY)
    writers = f" It was written by {some(names)}." if (names := sorted(managers_of(live, "spec"))) else ""
    if changed:
        message = f"{what} differs from the configuration in {_listed(changed)}.{writers}"
        fix = "`pulumi up --refresh` undoes a hand edit. To keep it, make the same change in the configuration."
        yield Cause("policy-drift", message, fix, patience=BRIEFLY)
    if added:
        message = f"{what} has {_listed(added)}, which the configuration does not set.{writers}"
        fix = "Add that to the configuration, or take it out with `kubectl edit`: an update leaves it in place."
        yield Cause("policy-drift", message, fix, blocks=False)


def _defaulted(value: Any, schema: Tree) -> Any:
    """What the API server would store."""
    if isinstance(value, list):
        return [_defaulted(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    return {key: _defaulted(item, properties.get(key, {})) for key, item in {**defaults, **value}.items()}


def _differences(ours: Any, theirs: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Each path that differs, with our value. A list counts as one value."""
    if ours is UNKNOWN:
        return
    if isinstance(ours, dict | None) and isinstance(theirs, dict | None):
        for key in {**(ours or {}), **(theirs or {})}:
            yield from _differences(get(ours, (key,)), get(theirs, (key,)), (*path, key))
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        if any(next(_differences(a, b, path), None) for a, b in zip(ours, theirs, strict=True)):
            yield path, ours
    elif not (_is_blank(ours) and _is_blank(theirs)) and str(ours) != str(theirs):
        yield path, ours


def _is_blank(value: Any) -> bool:
    return all(is_empty(leaf) for _, leaf in leaves(value))


def _has_room(schema: Tree, path: Path) -> bool:
    for step in path:
        if "properties" not in schema:
            return True
        if step not in schema["properties"]:
            return False
        schema = schema["properties"][step]
    return True


def _pulumi_applied(live: Tree, path: Path) -> bool:
    """Such a field is a transform's, and goes when the program stops setting it."""
    return any(name.startswith(PULUMI_MANAGERS) for name in managers_of(live, ("spec", *path)))


def _listed(paths: set[str]) -> str:
    return some([f"`{path}`" for path in sorted(paths)], 8)
