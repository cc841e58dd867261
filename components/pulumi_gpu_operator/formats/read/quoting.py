"""Quotes that are missing, or should not be there."""

import re

from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, put
from pulumi_gpu_operator.gpu import chart as chart

from .conform import Conformer, means_false
from .helm.spelling import field_at
from .reading import Reading
from .source import Scalar

_UNAVAILABLE = "driver.upgradePolicy.maxUnavailable"


def report_wrong_types(reading: Reading, tree: Tree, conformer: Conformer) -> None:
    """Reports Helm values of the wrong type, where that outlives the templates."""
    for path, scalar in conformer.unquoted:
        _report_unquoted(reading, path, scalar)
    for path, scalar in conformer.fractions:
        if path[0] not in ("operator", "nfd"):
            report_refused_type(reading, path, scalar)
    for path, text in conformer.quoted:
        name = dotted(path)
        if any(re.fullmatch(key, name) and chart.holds(reading.release, when) for key, when in chart.COMPARED.items()):
            report_quoted(reading, path, "on which the chart fails")
        elif re.fullmatch(chart.KEEPS_QUOTES, name):
            report_quoted(reading, path)
        elif re.fullmatch(chart.TESTED, name) and means_false(text) and _is_switch(path):
            report_quoted(reading, path, "which the chart takes as true")
    for path in conformer.numeric_switches:
        _report_number_in_values(reading, path, is_on=bool(get(tree, path)))
    # The field takes a percentage as text, but a count only as a number. The template takes the quotes off.
    count = str(get(tree, _UNAVAILABLE))
    if count.isdecimal():
        put(tree, _UNAVAILABLE, int(count))


def _report_number_in_values(reading: Reading, path: Path, is_on: bool) -> None:
    name = dotted(path)
    if name == "nfd.enabled" and not is_on:
        report_numeric_switch(reading, path, "which Helm ignores in a subchart's condition, so NFD is installed")
    elif re.fullmatch(chart.PRINTED_SWITCHES, name):
        report_numeric_switch(reading, path)
    else:
        report_numeric_switch(reading, path, "which is refused wherever the chart passes it on", "warning")


def report_numeric_switch(
    reading: Reading, path: Path, outcome: str = "which the API server refuses here", severity: Severity = "error"
) -> None:
    message = f"This is a number, {outcome}. It is read as true or false."
    reading.report("invalid-value", severity, path, message, "Write true or false.", corrected=True)


def _is_switch(path: Path) -> bool:
    found = field_at(path)
    return found is not None and found.shape.kind == "boolean"


def report_quoted(reading: Reading, path: Path, outcome: str = "which the API server refuses here") -> None:
    message = f"In quotes this is text, {outcome}. It is read as if it had none."
    reading.report("quoted-value", "error", path, message, "Write it without quotes.", corrected=True)


def _report_unquoted(reading: Reading, path: Path, scalar: Scalar) -> None:
    value = int(scalar.value) if isinstance(scalar.value, float) and scalar.value.is_integer() else scalar.value
    if not re.fullmatch(chart.QUOTED, dotted(path)):
        report_refused_type(reading, path, scalar)
    elif str(value).lower() != scalar.text:
        message = f"Without quotes, Helm reads this as {str(value).lower()}. It is read here as it is written."
        reading.report("unquoted-text", "error", path, message, "Put it in quotes.", corrected=True)


def report_refused_type(reading: Reading, path: Path, scalar: Scalar) -> None:
    kind = "boolean" if isinstance(scalar.value, bool) else "number"
    message = f"Without quotes this is a {kind}, which the API server refuses here. It is read as text."
    reading.report("unquoted-text", "error", path, message, "Put it in quotes.", corrected=True)
