"""Reads Helm values into the model, as the chart of their release would interpret them."""

import re
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.model.layers import layered, layered_all
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, is_empty, merge, put, split_path
from pulumi_gpu_operator.formats.read.conform import Conformer, plain, validated
from pulumi_gpu_operator.formats.read.quoting import report_wrong_types
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

from .blanks import apply_empty_values, report_null
from .faults import report_faults
from .ignored import report_ignored
from .spelling import TO_HELM, TO_MODEL, chart_reads, field_at, to_helm, to_model
from .switches import read_switches
from .values import Values

_KEYS = {*TO_MODEL, *map(split_path, (*chart.OWN_KEYS, *chart.UNMODELLED))}
_ABOVE_KEYS = {key[:length] for key in _KEYS for length in range(1, len(key))}


def read_helm(reading: Reading, layers: list[Source], objects: list[Source]) -> None:
    """`objects` are the Kubernetes objects that are given beside the values."""
    config_maps = frozenset(item.text("metadata.name") or "" for item in objects if item.text("kind") == "ConfigMap")
    values = Values(reading, layers, layered_all(layer.tree for layer in layers), config_maps)
    values.record_source((), ())
    for path, key in TO_HELM.items():
        values.record_source(path, key)
    conformer = Conformer(reading)
    if values.tree is UNKNOWN:
        conformer.settings(GpuOperatorArgs, UNKNOWN)
        return
    _classify_keys(values, values.tree, ())
    read_switches(values)
    tree = conformer.settings(GpuOperatorArgs, values.settings)
    apply_empty_values(reading, tree, conformer.nulls)
    report_wrong_types(reading, tree, conformer)
    reading.overlay(validated(reading, tree))
    report_faults(values)
    effective = layered(reading.release.defaults, reading.tree)
    _detach_host_manager(reading, effective)
    for key, value in (*values.ignored, *((to_helm(path), value) for path, value in conformer.unknown_keys)):
        report_ignored(values, key, value, effective)


def _detach_host_manager(reading: Reading, effective: Tree) -> None:
    """The chart fills its NVIDIADriver from `driver` whatever the type. In the model, this type takes `vgpuManager`."""
    is_host_manager = get(effective, ("nvidiaDrivers", 0, "driverType")) == "vgpu-host-manager"
    if is_host_manager and get(effective, "vgpuManager.enabled"):
        alone = resolve(merge(reading.tree, {"vgpuManager": {"enabled": False}}), release=reading.release, derive=False)
        reading.tree["nvidiaDrivers"] = [{**alone.values["nvidiaDrivers"][0], "inherit": False}]


def _classify_keys(values: Values, tree: Tree, above: Path) -> None:
    """Sorts the keys into the model's fields, the chart's own, and those that nothing reads."""
    release = values.reading.release
    for name, value in tree.items():
        key = (*above, name)
        text, path = "" if "." in name else dotted(key), to_model(key)
        is_read = to_helm(path) == key and (chart_reads(release, path) or _is_switched_on(values, text))
        found = field_at(path) if is_read else None
        if chart.holds(release, chart.OWN_KEYS.get(text)):
            values.own[text] = value
        elif chart.holds(release, chart.UNMODELLED.get(text)):
            if not _has_no_effect(plain(value)):
                values.unsupported(key, value)
        elif isinstance(value, dict) and (key in _ABOVE_KEYS or (found and found.shape.model)):
            if found and not value:
                put(values.settings, path, get(values.settings, path, {}))
            _classify_keys(values, value, key)
        elif found and not (value is None and len(key) == 1):
            put(values.settings, path, value)
        elif key in _ABOVE_KEYS and value is UNKNOWN:
            values.reading.unknown.update(ours for theirs, ours in TO_MODEL.items() if theirs[: len(key)] == key)
        elif value is None and key == (chart.NFD,):
            message = "An empty value makes Helm drop NVIDIA's settings for NFD. It is read as if it were not there."
            values.report("chart-changes-value", "warning", key, message, "Delete the key.")
        elif value is None and found and not re.fullmatch(chart.NEEDED, dotted(path)):
            put(values.settings, path, {"enabled": False} if "enabled" in release.defaults.get(name, {}) else {})
        elif value is None and (found or (key in _ABOVE_KEYS and _is_needed(values, key))):
            report_null(values.reading, path, values.at(key))
        else:
            values.ignored.append((key, value))


def _is_switched_on(values: Values, key: str) -> bool:
    switch = chart.READ_WITH.get(key, "")
    exists = switch and chart.holds(values.reading.release, chart.OWN_KEYS.get(switch, chart.ALWAYS))
    return bool(exists and plain(get(values.tree, switch)))


def _has_no_effect(value: Any) -> bool:
    """For a key that the model lacks: whether the chart renders the same as this library with this value."""
    if isinstance(value, dict) and value.keys() & {"enable", "enabled"}:
        return not (value.get("enable") or value.get("enabled"))
    return is_empty(value) or value in chart.IDLE


def _is_needed(values: Values, key: Path) -> bool:
    since_dra = key[0] in ("clusterPolicy", "gpuCluster")
    return key[-1] != "global" and (not since_dra or values.reading.release.has(behaviours.GPU_CLUSTER))
