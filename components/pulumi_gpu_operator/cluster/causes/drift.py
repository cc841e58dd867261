"""Where a live custom resource differs from the one that was asked for. No message quotes a value."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.cluster.live_objects import LiveObject
from pulumi_gpu_operator.cluster.managers import PULUMI_MANAGERS, managers_of
from pulumi_gpu_operator.cluster.report import TEN_SECONDS, Cause
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, is_empty, scalars_in
from pulumi_gpu_operator.core.wording import first_few

# Helm's own, which a values file never holds.
_HELM_LABELS = {("daemonsets", "labels", "helm.sh/chart"), ("labels", "helm.sh/chart")}


def drift_causes(wanted: Tree, live: LiveObject, schema: Tree) -> Iterator[Cause]:
    pruned, changed, added = set[str](), set[str](), set[str]()
    for path, ours in _differences(_with_defaults(wanted["spec"], schema), live.spec, ()):
        if _is_blank(ours):
            if path not in _HELM_LABELS and not _pulumi_applied(live.manifest, path):
                added.add(dotted(path))
        elif _schema_allows(schema, path):
            changed.add(dotted(path))
        else:
            pruned.add(dotted(path))
    if pruned:
        message = f"The cluster's CRD is too old for {_listed(pruned)}, so the API server dropped that from {live}."
        yield Cause("stale-crd", message, "Upgrade the CRDs, or set `manage.crds` to adopt.", give_up_after=TEN_SECONDS)
    managers = sorted(managers_of(live.manifest, "spec"))
    writers = f" It was written by {first_few(managers)}." if managers else ""
    if changed:
        message = f"{live} differs from the configuration in {_listed(changed)}.{writers}"
        fix = "`pulumi up --refresh` undoes a hand edit. To keep it, make the same change in the configuration."
        yield Cause("policy-drift", message, fix, give_up_after=TEN_SECONDS)
    if added:
        message = f"{live} has {_listed(added)}, which the configuration does not set.{writers}"
        fix = "Add that to the configuration, or take it out with `kubectl edit`: an update leaves it in place."
        yield Cause("policy-drift", message, fix, blocks=False)


def _with_defaults(value: Any, schema: Tree) -> Any:
    """What the API server would store."""
    if isinstance(value, list):
        return [_with_defaults(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    return {key: _with_defaults(item, properties.get(key, {})) for key, item in {**defaults, **value}.items()}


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
    return all(is_empty(leaf) for _, leaf in scalars_in(value))


def _schema_allows(schema: Tree, path: Path) -> bool:
    for step in path:
        if "properties" not in schema:
            return True
        if step not in schema["properties"]:
            return False
        schema = schema["properties"][step]
    return True


def _pulumi_applied(live: Tree, path: Path) -> bool:
    """A field that Pulumi set and we did not render comes from a transform, so it is no drift."""
    return any(name.startswith(PULUMI_MANAGERS) for name in managers_of(live, ("spec", *path)))


def _listed(paths: set[str]) -> str:
    return first_few([f"`{path}`" for path in sorted(paths)], 8)
