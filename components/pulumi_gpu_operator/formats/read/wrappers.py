"""Helm values inside something else: an umbrella chart, a Flux HelmRelease, an Argo CD Application, a HelmChart."""

import copy
import re
from itertools import takewhile
from pathlib import PurePath
from typing import Any

from pulumi_gpu_operator.core.tree import Path, get

from .documents import unquoted
from .forms import Forms
from .helm.spelling import CHART_SECTIONS
from .source import Scalar, Source

_CHART = re.compile(r"(.*[-_/])?gpu[-_]?operator(-v?\d.*\.tgz)?/?", re.IGNORECASE)
_SET_STEP = re.compile(r"((?:\\.|[^.\[\\])+)|\[(\d{1,3})\]")


def add_values(forms: Forms, source: Source) -> None:
    """Adds a layer, from under the keys of any umbrella charts."""
    if source.tree is None:
        source = Source({}, source.file, source.line, source.path)
    if not isinstance(source.tree, dict):
        raise source.unreadable("Must be a map: Helm values, a manifest, or a stack's configuration.")
    charts = [key for key, value in source.tree.items() if _CHART.fullmatch(key) and isinstance(value, dict | None)]
    inner = min(charts, key=lambda key: source.tree[key] is None, default=None)
    if inner is None:
        condition = source.at("enabled")
        if source.path and _CHART.fullmatch(str(source.path[-1])) and not condition.missing:
            message = "This is the umbrella chart's switch for its dependency, whose values are read as if it were on."
            forms.note("not-read", "info" if condition.tree else "warning", condition, message)
            source = _without(source, "enabled")
        forms.values.append(source)
        return
    for key in source.tree:
        if key in CHART_SECTIONS:
            message = f"In an umbrella chart, only what is under `{inner}` reaches NVIDIA's."
            forms.note("ignored-key", "warning", source.at((key,)), message, "Move it there.")
        elif key != inner and _CHART.fullmatch(key):
            message = f"This looks like a second install of the chart, and only `{inner}` is read."
            forms.note("not-read", "warning", source.at((key,)), message, "Give each in a file of its own.")
        elif key not in (inner, "global"):
            forms.note("not-read", "info", source.at((key,)), "This is for the umbrella chart, or another in it.")
    add_values(forms, source.at((inner,)))
    if secrets := source.at("global.imagePullSecrets").tree:
        forms.values.append(Source({"global": {"imagePullSecrets": secrets}}, source.file, source.line, source.path))


def _without(source: Source, key: str) -> Source:
    tree = copy.copy(source.tree)
    del tree[key]
    return Source(tree, source.file, source.line, source.path)


def add_wrapper(forms: Forms, source: Source) -> bool:
    """Whether the object installs NVIDIA's chart. If so, its values and facts are added."""
    kind = source.text("kind")
    if kind == "HelmRelease":
        return _flux(forms, source)
    return _argo(forms, source) if kind == "Application" else kind == "HelmChart" and _rancher(forms, source)


def is_our_chart(*names: str | None) -> bool:
    return any(name and _CHART.fullmatch(name) for name in names)


def _flux(forms: Forms, source: Source) -> bool:
    chart, name = source.text("spec.chart.spec.chart"), source.text("metadata.name")
    if not (is_our_chart(chart) if chart else is_our_chart(source.text("spec.chartRef.name"), name)):
        return False
    by_name = {(other.text("kind"), other.text("metadata.name")): other for other in forms.others}
    target = source.text("spec.targetNamespace")
    forms.fact("version", source.at("spec.chart.spec.version"))
    if referred := by_name.get((source.text("spec.chartRef.kind"), source.text("spec.chartRef.name"))):
        forms.fact("version", referred.at("spec.ref.tag"), referred.at("spec.ref.semver"))
    forms.fact("namespace", source.at("spec.targetNamespace"), source.at("metadata.namespace"))
    named = source.at("metadata.name")
    joined = Source(f"{target}-{name}" if target and name else name, named.file, named.line, named.path)
    forms.fact("releaseName", source.at("spec.releaseName"), joined)
    for reference in source.items("spec.valuesFrom"):
        holder = by_name.get(("ConfigMap", reference.text("name"))) if reference.text("kind") == "ConfigMap" else None
        text = holder and holder.at(("data", reference.text("valuesKey") or "values.yaml"))
        if text and isinstance(text.tree, str) and not reference.text("targetPath"):
            _add_text(forms, text)
            forms.others[:] = [other for other in forms.others if other is not holder]
        else:
            _elsewhere(forms, reference)
    add_values(forms, source.at("spec.values"))
    if source.items("spec.postRenderers"):
        forms.note("unsupported-key", "warning", source.at("spec.postRenderers"), "These patches are not applied here.")
    return True


def _argo(forms: Forms, source: Source) -> bool:
    # A folder of manifests beside the chart often has its name.
    candidates = sorted((source.at("spec.source"), *source.items("spec.sources")), key=lambda c: not c.text("chart"))
    chart = next((c for c in candidates if is_our_chart(c.text("chart") or c.text("path"), c.text("repoURL"))), None)
    if chart is None:
        return False
    if chart.text("chart") or not chart.text("path"):
        forms.fact("version", chart.at("targetRevision"))
    forms.fact("namespace", chart.at("helm.namespace"), source.at("spec.destination.namespace"))
    forms.fact("releaseName", chart.at("helm.releaseName"), source.at("metadata.name"))
    named = {PurePath(layer.file).name for layer in forms.values if layer.file}
    for file in (*chart.items("helm.valueFiles"), *chart.items("helm.fileParameters")):
        if PurePath(file.text(()) or "").name not in named:
            _elsewhere(forms, file)
    # Argo CD reads `values` only where there is no `valuesObject`.
    if chart.at("helm.valuesObject").tree is None:
        _add_text(forms, chart.at("helm.values"))
    else:
        add_values(forms, chart.at("helm.valuesObject"))
        if chart.at("helm.values").tree:
            forms.note("ignored-key", "warning", chart.at("helm.values"), "Argo CD ignores this beside `valuesObject`.")
    parameters = [
        (p, p.text("name"), p.text("value"), p.at("forceString").tree) for p in chart.items("helm.parameters")
    ]
    _add_parameters(forms, parameters)
    return True


def _rancher(forms: Forms, source: Source) -> bool:
    if not is_our_chart(source.text("spec.chart")):
        return False
    forms.fact("version", source.at("spec.version"))
    forms.fact("namespace", source.at("spec.targetNamespace"), source.at("metadata.namespace"))
    forms.fact("releaseName", source.at("metadata.name"))
    _add_text(forms, source.at("spec.valuesContent"))
    for secret in source.items("spec.valuesSecrets"):
        _elsewhere(forms, secret)
    given = source.at("spec.set")
    names = given.tree if isinstance(given.tree, dict) else ()
    _add_parameters(forms, [(given.at((name,)), name, given.text((name,)), False) for name in names])
    return True


def _add_text(forms: Forms, source: Source) -> None:
    blank = Source(None, source.file, source.line, source.path)
    for document in (forms.budget.embedded(source) or [blank]) if isinstance(source.tree, str) else [source]:
        add_values(forms, document)


def _add_parameters(forms: Forms, parameters: list[tuple[Source, str | None, str | None, Any]]) -> None:
    """As `helm --set` does: each is laid over the values so far, and an index edits the list that those hold."""
    for source, name, text, as_text in parameters:
        found = _SET_STEP.findall(name or "")
        path = tuple(int(index) if index else re.sub(r"\\(.)", r"\1", key) for key, index in found)
        if not path or isinstance(path[0], int) or len(path) > 32:
            raise source.unreadable("Must have a `name` such as driver.version.")
        value = (text or "") if as_text else _set_value(text or "")
        above = tuple(takewhile(lambda step: isinstance(step, str), path))
        if above != path:
            layers = (layer.at(above) for layer in reversed(forms.values))
            value = _edited(
                next((layer.tree for layer in layers if not layer.missing), None), path[len(above) :], value
            )
        add_values(forms, Source(_edited(None, above, value), source.file, source.line))


def _set_value(text: str) -> Any:
    if text.startswith("{") and text.endswith("}"):
        return [_set_value(item) for item in text[1:-1].split(",") if item and "{" not in item]
    if text.lower() in ("true", "false"):
        return Scalar(text.lower(), text.lower() == "true")
    return unquoted(text) if re.fullmatch(r"null|0|-?[1-9][0-9]*", text) else text


def _edited(tree: Any, path: Path, value: Any) -> Any:
    """A copy with the value at that path, and whatever maps and lists lead to it."""
    if not path:
        return value
    step, edited = path[0], _edited(get(tree, path[:1]), path[1:], value)
    if isinstance(step, str):
        return {**(tree if isinstance(tree, dict) else {}), step: edited}
    items = [*(tree if isinstance(tree, list) else ())]
    return [*items[:step], *[None] * (step - len(items)), edited, *items[step + 1 :]]


def _elsewhere(forms: Forms, source: Source) -> None:
    message = "These values are kept elsewhere, and are not read."
    forms.note("values-elsewhere", "warning", source, message, "Name their file before this one.")
