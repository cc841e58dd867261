"""Says why the chart ignores a key, and what to write instead."""

import re
from typing import Any

from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, split_path
from pulumi_gpu_operator.formats.read.conform import plain
from pulumi_gpu_operator.formats.read.misplaced_keys import Home, home_of, is_map_for_text, matters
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
    home = _home(values, key, path, value)
    if re.fullmatch(chart.COPIED_INTO_PODS, dotted(path)) and get(effective, (path[0], "enabled")) is not False:
        _report_copied(values, key, home)
        return
    if dotted(key) in _OWN_DEFAULTS:
        acts = plain(value) is False
    else:
        acts = matters(path, value, home.path, effective) and plain(value) != crd_defaults(path)
    if key == (chart.NFD, "global") and not acts:
        # `helm get values --all` copies it into each subchart.
        return
    is_switch = home.path == ("nfd",) and isinstance(value, dict) and "enabled" in value
    target = home.path if is_switch else to_helm(home.path or key)
    place = f"It belongs at `{dotted(target or ())}`." if target != key else ""
    if is_map_for_text(value, home.path):
        place = f"Delete it. The nearest setting, `{dotted(target or ())}`, takes one value and not a map."
    message = f"Chart {release.version} ignores this key" + (", so the setting has no effect." if acts else ".")
    fix = " ".join(filter(None, (place, home.advice))) or "Delete it."
    if release.borrowed_from:
        message = f"Chart {release.borrowed_from} ignores this key. That of {release.version} is not at hand."
        # Only a key that belongs elsewhere is surely a mistake.
        if not place or not home.path:
            acts, fix = False, "Look it up in that chart's values."
    values.report("ignored-key", "error" if acts else "warning", key, message, fix)


def _report_copied(values: Values, key: Path, home: Home) -> None:
    message = (
        "The chart copies this into a pod, which has no such field. The object is refused,"
        " or the key is dropped and the pod is not placed as written."
    )
    place = f"It belongs at `{dotted(to_helm(home.path))}`." if home.path else ""
    values.report("unknown-field", "error", key, message, home.advice or place or "Correct or delete it.")


def _is_in_crd(release: Release, key: Path) -> bool:
    from pulumi_gpu_operator.stack.rules.added_releases import is_in_policy_crd

    return is_in_policy_crd(release, key)


def _home(values: Values, key: Path, path: Path, value: Any) -> Home:
    found, release = field_at(path), values.reading.release
    series = chart.OWN_KEYS.get(dotted(key))
    since = found.since if found else series and series[0]
    has_switch = chart_reads(release, path) and chart_reads(release, (*path, "enabled"))
    if has_switch and isinstance(plain(value), bool):
        return Home((*path, "enabled"))
    if path[0] in fields(GpuOperatorArgs) and path[0] not in CHART_SECTIONS and len(path) == 1 and not series:
        return Home((), "It is a setting of this library's own form, which starts with `kind: GpuOperator`.")
    if key[0] != "global" and since and not release.since(since):
        return Home(path, f"It needs {'v' + since.removeprefix('v')} or later.")
    if found and to_helm(path) != key:
        return Home(path, home_of(path).advice if path == ("nfd", "image") else "")
    if path == ("psp",):
        return Home(None, "Kubernetes has removed PodSecurityPolicies. `psa.enabled` serves Pod Security Admission.")
    if found and found.until:
        instead = found.until.instead
        return Home(None, f"`{instead}` has taken its place." if instead else "It is retired: delete it.")
    if path == ("nfd", "imagePullPolicy") or path[:-1] == ("nfd", "image"):
        return Home((), f"NFD's image has `repository`, `tag` and `pullPolicy`, under `{chart.NFD}.image`.")
    siblings = tuple(str(own[len(key) - 1]) for own in _OWN if own[: len(key) - 1] == key[:-1] and own[len(key) - 1 :])
    home = home_of(path, siblings)
    if found and not (home.advice or (home.path and home.path[-1] == path[-1] and home.path[0] == path[0])):
        return Home(path, "The chart has no key for it. This library's own form, `kind: GpuOperator`, has.")
    if path[-1] == "create" and path[-2:-1] == ("config",):
        return Home((), "The chart cannot create this ConfigMap: create it yourself.")
    return home._replace(path=to_model(home.path)) if home.path else home


def crd_defaults(path: Path) -> Any:
    """What the API server fills in where the chart writes nothing."""
    found = field_at(path)
    if found and found.shape.model:
        return {key: crd_defaults((*path, key)) for key in fields(found.shape.model)}
    return get(mark.keywords, "default") if found and (mark := found.shape.find_metadata(Crd)) else None
