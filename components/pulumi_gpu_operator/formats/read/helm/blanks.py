"""What the chart's templates make of null, empty text, false and zero."""

import re
from typing import Any

from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, is_empty, put, remove
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source, settings_in
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .spelling import CHART_SECTIONS, field_at

_OMITTED_IF_EMPTY = ("repository", "image", "version", "imagePullPolicy", "podSelector")


def apply_empty_values(reading: Reading, tree: Tree, nulls: list[Path]) -> None:
    """Null removes a default, and the templates leave out most values that are empty or false."""
    defaults = reading.release.defaults
    for path, value in list(settings_in(tree)):
        if path[0] not in CHART_SECTIONS or field_at(path) is None:
            continue
        is_omitted_if_empty = len(path) == 2 or path[-1] in _OMITTED_IF_EMPTY or path[:2] == ("devicePlugin", "config")
        is_config_name = path[1:] == ("config", "name")
        if dotted(path) in chart.WHEN_EMPTY and not value:
            _use_fallback(reading, tree, path, value)
        elif (
            value == ""
            and (path[0] != "nfd" or path == ("nfd", "repository"))
            and (is_omitted_if_empty or is_config_name)
        ):
            nulls.append(path)
            remove(tree, path)
        elif value == "" and re.fullmatch(chart.FALL_BACK, dotted(path)):
            remove(tree, path)
        elif get(defaults, path) is None and (value == [] or (value is False and is_omitted_if_empty)):
            remove(tree, path)
            if path[-1] == "use_ocp_driver_toolkit":
                message = "The chart leaves false out, and on OpenShift the operator then uses the Driver Toolkit."
                reading.report("chart-changes-value", "info", path, message)
    for path in nulls:
        _remove_default(reading, tree, path)
    if (
        reading.release.has(behaviours.CHART_OMITS_IDLE_GDS)
        and not get(tree, "gds.enabled")
        and ("gds", "enabled") not in reading.unknown
    ):
        dropped = remove(tree, "gds")
        if isinstance(dropped, dict) and any(value != get(defaults, ("gds", key)) for key, value in dropped.items()):
            reading.report("ignored-key", "info", "gds", "The chart leaves these settings out while GDS is off.")
    for path, field, value in reversed(list(fields_set_in(GpuOperatorArgs, tree))):
        if value == {} and field.shape.kind in ("object", "map") and not any(isinstance(step, int) for step in path):
            remove(tree, path)


def _remove_default(reading: Reading, tree: Tree, path: Path) -> None:
    in_list = any(isinstance(step, int) for step in path)
    # The chart's own keys are all that it has by default under the device plugin's `config`.
    has_default = not is_empty(get(reading.release.defaults, path)) or path == ("devicePlugin", "config")
    if dotted(path) in chart.WHEN_EMPTY:
        _use_fallback(reading, tree, path, None)
    elif in_list or not has_default or re.fullmatch(chart.FALL_BACK, dotted(path)):
        return
    elif re.fullmatch(chart.NEEDED, dotted(path)):
        report_null(reading, path)
    else:
        tree.setdefault("unset", []).append(dotted(path))


def _use_fallback(reading: Reading, tree: Tree, path: Path, written: Any) -> None:
    fallback = chart.WHEN_EMPTY[dotted(path)]
    put(tree, path, fallback)
    if written != fallback and fallback != (get(reading.release.defaults, path) if written is None else written):
        meaning = ", which means no limit" if path[-1] == "maxParallelUpgrades" else ""
        message = f"The chart turns this into {str(fallback).lower()}{meaning}."
        reading.report("chart-changes-value", "warning", path, message, "Write the value that you mean.")


def report_null(reading: Reading, path: Path, source: Source | None = None) -> None:
    message = "An empty value removes the default, and the chart then fails or renders an object that is refused."
    fix = "Give it a value, or delete the key. It is read here as if it were not there."
    reading.report("null-breaks-chart", "error", path, message, fix, source, corrected=True)
