"""Says why the chart ignores a key, and what to write instead."""

import re
from typing import Any

from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, split_path
from pulumi_gpu_operator.formats.read.conform import plain
from pulumi_gpu_operator.formats.read.misplaced_keys import (
    RightPlace,
    is_map_for_text,
    right_place_of,
    would_have_effect,
)
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .spelling import CHART_SECTIONS, chart_reads, field_at, to_helm, to_model
from .values import Values

_OWN = [split_path(key) for key in (*chart.OWN_KEYS, *chart.RENAMED)]
_OWN_DEFAULTS = {"clusterPolicy.deployCR": True, f"{chart.NFD}.postDeleteCleanup": True}


def report_ignored(values: Values, key: Path, value: Any, effective: Tree) -> None:
    path, release = to_model(key), values.reading.release
    if release.crd_changes and not field_at(path) and _is_in_crd(release, key):
        values.unsupported(key, value, "It is newer than this library: set it in `overrides`, under `ClusterPolicy`.")
        return
    right = _right_place(values, key, path, value)
    if re.fullmatch(chart.COPIED_INTO_PODS, dotted(path)) and get(effective, (path[0], "enabled")) is not False:
        _report_copied(values, key, right)
        return
    if dotted(key) in _OWN_DEFAULTS:
        has_effect = plain(value) is False
    else:
        has_effect = would_have_effect(path, value, right.path, effective) and plain(value) != crd_defaults(path)
    if key == (chart.NFD, "global") and not has_effect:
        # `helm get values --all` copies it into each subchart.
        return
    is_switch = right.path == ("nfd",) and isinstance(value, dict) and "enabled" in value
    target = right.path if is_switch else to_helm(right.path or key)
    place = f"It belongs at `{dotted(target or ())}`." if target != key else ""
    if is_map_for_text(value, right.path):
        place = f"Delete it. The nearest setting, `{dotted(target or ())}`, takes one value and not a map."
    message = f"Chart {release.version} ignores this key" + (", so the setting has no effect." if has_effect else ".")
    fix = " ".join(filter(None, (place, right.advice))) or "Delete it."
    if release.borrowed_from:
        message = f"Chart {release.borrowed_from} ignores this key. The chart of {release.version} is not at hand."
        # Only a key that belongs elsewhere is surely a mistake.
        if not place or not right.path:
            has_effect, fix = False, "Look it up in that chart's values."
    values.report("ignored-key", "error" if has_effect else "warning", key, message, fix)


def _report_copied(values: Values, key: Path, right: RightPlace) -> None:
    message = (
        "The chart copies this into a pod, which has no such field. The object is refused,"
        " or the key is dropped and the pod is not placed as written."
    )
    place = f"It belongs at `{dotted(to_helm(right.path))}`." if right.path else ""
    values.report("unknown-field", "error", key, message, right.advice or place or "Correct or delete it.")


def _is_in_crd(release: Release, key: Path) -> bool:
    from pulumi_gpu_operator.stack.rules.added_releases import is_in_policy_crd

    return is_in_policy_crd(release, key)


def _right_place(values: Values, key: Path, path: Path, value: Any) -> RightPlace:
    found, release = field_at(path), values.reading.release
    series = chart.OWN_KEYS.get(dotted(key))
    since = found.since if found else series and series[0]
    has_switch = chart_reads(release, path) and chart_reads(release, (*path, "enabled"))
    if has_switch and isinstance(plain(value), bool):
        return RightPlace((*path, "enabled"))
    if path[0] in fields(GpuOperatorArgs) and path[0] not in CHART_SECTIONS and len(path) == 1 and not series:
        return RightPlace((), "It is a setting of this library's own form, which starts with `kind: GpuOperator`.")
    if key[0] != "global" and since and not release.since(since):
        return RightPlace(path, f"It needs {'v' + since.removeprefix('v')} or later.")
    if found and to_helm(path) != key:
        return RightPlace(path, right_place_of(path).advice if path == ("nfd", "image") else "")
    if path == ("psp",):
        return RightPlace(
            None, "Kubernetes has removed PodSecurityPolicies. `psa.enabled` serves Pod Security Admission."
        )
    if found and found.until:
        instead = found.until.instead
        return RightPlace(None, f"`{instead}` has taken its place." if instead else "It is retired: delete it.")
    if path == ("nfd", "imagePullPolicy") or path[:-1] == ("nfd", "image"):
        return RightPlace((), f"NFD's image has `repository`, `tag` and `pullPolicy`, under `{chart.NFD}.image`.")
    siblings = tuple(str(own[len(key) - 1]) for own in _OWN if own[: len(key) - 1] == key[:-1] and own[len(key) - 1 :])
    right = right_place_of(path, siblings)
    if found and not (right.advice or (right.path and right.path[-1] == path[-1] and right.path[0] == path[0])):
        return RightPlace(path, "The chart has no key for it. This library's own form, `kind: GpuOperator`, has one.")
    if path[-1] == "create" and path[-2:-1] == ("config",):
        return RightPlace((), "The chart cannot create this ConfigMap: create it yourself.")
    return right._replace(path=to_model(right.path)) if right.path else right


def crd_defaults(path: Path) -> Any:
    """What the API server fills in where the chart writes nothing."""
    found = field_at(path)
    if found and found.shape.model:
        return {key: crd_defaults((*path, key)) for key in fields(found.shape.model)}
    schema = found.shape.find_metadata(Crd) if found else None
    return get(schema.keywords, "default") if schema else None
