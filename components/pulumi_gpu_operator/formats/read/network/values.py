"""Reads the values of NVIDIA's network-operator chart into the model, and reports the keys that it ignores."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Finding, Severity
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.model.layers import layered_all
from pulumi_gpu_operator.core.release import Release, split_image
from pulumi_gpu_operator.core.rules import did_you_mean
from pulumi_gpu_operator.core.tree import Path, Tree, digest, dotted, get, is_empty, put, remove, split_path
from pulumi_gpu_operator.formats.read.conform import Conformer, plain, validated
from pulumi_gpu_operator.formats.read.helm.reader import read_helm
from pulumi_gpu_operator.formats.read.quoting import report_quoted, report_refused_type
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source, topmost
from pulumi_gpu_operator.network import chart
from pulumi_gpu_operator.network.model.policy import NicClusterPolicySpec
from pulumi_gpu_operator.network.sections import ROOT
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_TO_MODEL: dict[Path, Path] = {split_path(key): (*ROOT, *split_path(path)) for key, path in chart.FIELDS.items()}
_TO_MODEL["nfd", "enabled"] = ("nfd", "enabled")
_FIXED = {split_path(key): value for key, value in chart.FIXED.items()}
_KEYS = {*_TO_MODEL, *_FIXED, *map(split_path, chart.OWN_KEYS)}
_ABOVE_KEYS = {key[:length] for key in _KEYS for length in range(1, len(key))}
_SRIOV: Path = (*ROOT, "sriov")
_COPIED_AS_TEXT = {"tolerations", "nodeSelector", "affinity"}


def read_values(reading: Reading, layers: list[Source], release: Release) -> None:
    for key, path in _TO_MODEL.items():
        reading.sources[path] = [layer.at(key) for layer in layers]
    reading.sources[*ROOT, "operator"] = [layer.at("operator") for layer in layers]
    reading.sources[_SRIOV] = [layer.at((chart.SRIOV,)) for layer in layers]
    values = layered_all(layer.tree for layer in layers)
    if values is UNKNOWN:
        reading.unknown |= {(*ROOT, "operator"), ("nfd", "enabled")}
        return

    settings: Tree = {"networkOperator": {"sriov": {"enabled": False}}}
    for key, value in _entries(values, ()):
        if key in _TO_MODEL:
            put(settings, _TO_MODEL[key], value)
        elif key in _FIXED:
            if plain(get(values, chart.SRIOV_SWITCH)) and str(plain(value)) != str(_FIXED[key]):
                _report_unsupported(reading, topmost(layers, key))
        elif key in _ABOVE_KEYS:
            _read_whole_section(reading, key, topmost(layers, key))
        elif get(release.new_settings, key) is not None:
            if plain(value) != get(release.new_settings, key):
                _report_unsupported(reading, topmost(layers, key))
        elif key not in _KEYS:
            _report_ignored(reading, key, topmost(layers, key))
    _read_own_keys(reading, layers, settings)
    _reshape(settings)

    conformer = Conformer(reading)
    tree = conformer.settings(GpuOperatorArgs, settings)
    reading.overlay(validated(reading, tree))
    _report_conversions(reading, conformer)
    for path in conformer.nulls:
        _remove_default(reading, release, path)


def read_bundled_nfd(reading: Reading, layers: list[Source], release: Release) -> None:
    """Both charts bring NFD's own, so the GPU Operator's reader knows its keys."""
    own = [
        replace(layer, tree={chart.NFD: layer.tree[chart.NFD]}) for layer in layers if not layer.at(chart.NFD).missing
    ]
    defaults = Source({chart.NFD: chart.nfd_values(release.version)}, layers[0].file)
    switch = reading.sources["nfd", "enabled"]
    read_helm(reading, [defaults, *own], [])
    reading.sources |= {(): [], ("nfd", "enabled"): switch}


def is_chart_key(key: Path) -> bool:
    """Whether the chart has a key, or once had it."""
    is_retired = key[0] in chart.RETIRED or key[0] in fields(NicClusterPolicySpec)
    return is_retired or key in _ABOVE_KEYS or any(key[:length] in _KEYS for length in range(1, len(key) + 1))


def unknown_entries(values: Tree) -> Iterator[tuple[Path, Any]]:
    """Those of a chart's own values that this library has never seen."""
    return (
        (key, value) for key, value in _entries(values, ()) if key not in _KEYS and dotted(key) not in chart.HARMLESS
    )


def _entries(tree: Tree, above: Path) -> Iterator[tuple[Path, Any]]:
    """The values, split at the keys that mean something."""
    for name, value in tree.items():
        key = (*above, name)
        if key in _ABOVE_KEYS and isinstance(value, dict):
            yield from _entries(value, key)
        else:
            yield key, value


def _read_whole_section(reading: Reading, key: Path, source: Source) -> None:
    """Something other than a map, in the place of one."""
    if source.tree is UNKNOWN:
        reading.unknown.update(path for theirs, path in _TO_MODEL.items() if theirs[: len(key)] == key)
    elif source.tree is None:
        message = "An empty value removes all the chart's defaults under this key, which its templates need."
        reading.report("null-breaks-chart", "error", (), message, "Delete the key.", source, corrected=True)
    else:
        reading.report("invalid-value", "error", (), "Must be a map.", source=source)


def _read_own_keys(reading: Reading, layers: list[Source], settings: Tree) -> None:
    secrets, at = topmost(layers, "imagePullSecrets"), (*ROOT, "operator", "imagePullSecrets")
    if not is_empty(secrets.tree) and is_empty(get(settings, at)):
        put(settings, at, secrets.tree)
        reading.sources[at] = [secrets]
    maintenance = topmost(layers, chart.MAINTENANCE_SWITCH)
    if plain(maintenance.tree):
        put(settings, "cluster.installed.maintenanceOperator", True)
        _report_unsupported(reading, maintenance, "Install NVIDIA's Maintenance Operator from its own chart.")
    # The model has one folder for both operators.
    folder = topmost(layers, chart.SRIOV_CNI_DIRECTORY)
    folders = (folder.tree, get(settings, (*ROOT, "operator", "cniBinDirectory")))
    if plain(get(settings, (*_SRIOV, "enabled"))) and len({str(plain(each) or "/opt/cni/bin") for each in folders}) > 1:
        _report_unsupported(reading, folder, "Give it the value of `operator.cniBinDirectory`.")


def _reshape(settings: Tree) -> None:
    """Where the model's field has another form than the chart's key."""
    # For an empty tag the templates take the release's.
    if is_empty(get(settings, (*ROOT, "operator", "version"))):
        remove(settings, (*ROOT, "operator", "version"))
    sriov = get(settings, _SRIOV)
    if isinstance(sriov.get("images"), dict):
        sriov["images"] = {key: _split(image) for key, image in sriov["images"].items()}
    if isinstance(sriov.get("supportedNics"), list):
        # Each line goes into a ConfigMap as it is.
        lines = (str(plain(line)).partition(":") for line in sriov["supportedNics"])
        sriov["supportedNics"] = {name.strip(): ids.strip(" \"'") for name, _, ids in lines}


def _split(image: Any) -> Any:
    return split_image(image) if isinstance(image, str) else image


def _report_conversions(reading: Reading, conformer: Conformer) -> None:
    for path, _ in conformer.unknown_keys:
        source = reading.source_of(path)
        if source:
            _report_ignored(reading, path, source)
    for path, text in conformer.quoted:
        if text.lower() == "false":
            report_quoted(reading, path, "which the chart does not take as false")
    for path, scalar in conformer.unquoted:
        if _COPIED_AS_TEXT.intersection(path):
            report_refused_type(reading, path, scalar)


def _remove_default(reading: Reading, release: Release, path: Path) -> None:
    inside = path[len(ROOT) :]
    is_off = path[:2] == _SRIOV and not get(reading.tree, (*_SRIOV, "enabled"))
    if path[:1] != ROOT or is_off or get(release.defaults, inside) is None:
        return
    if re.fullmatch(chart.NEEDED, dotted(inside)):
        message = "This removes a default that the chart's templates need."
        reading.report("null-breaks-chart", "error", path, message, "Delete the key.", corrected=True)
    else:
        reading.tree["unset"] = [*reading.tree.get("unset", []), dotted(path)]


def _report_unsupported(reading: Reading, source: Source, fix: str = "`overrides` can do the same.") -> None:
    message = "The chart acts on this, but the objects made here do not."
    reading.report("unsupported-key", "warning", (), message, fix, source)
    reading.uninterpreted.append(digest(plain(source.tree)))


def _report_ignored(reading: Reading, key: Path, source: Source) -> None:
    name = str(key[-1])[:80]
    if len(key) == 1 and name in chart.RETIRED:
        fix = chart.RETIRED[name]
    elif len(key) == 1 and name in fields(NicClusterPolicySpec):
        fix = "The chart has made no NicClusterPolicy since v24.10. Write this in one, and apply it beside the chart."
    else:
        siblings = {
            str(each[len(key) - 1]) for each in _KEYS if each[: len(key) - 1] == key[:-1] and len(each) >= len(key)
        }
        fix = did_you_mean(name, siblings) or "Delete it."
    severity: Severity = "error" if _asks_for_something(source.tree) else "warning"
    severity = chart.HARMLESS.get(dotted(key), severity)
    reading.add([source.place(Finding("ignored-key", severity, (), "The chart ignores this key.", fix))])


def _asks_for_something(value: Any) -> bool:
    value = plain(value)
    if isinstance(value, dict):
        switches = [value[key] for key in ("deploy", "enabled", "enable") if key in value]
        return any(switches) if switches else any(map(_asks_for_something, value.values()))
    return bool(value)
