"""The DCGM exporter's list of metrics."""

import re
from collections.abc import Iterator
from itertools import islice

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu.model.metrics import METRIC_FIELD, METRIC_TYPES
from pulumi_gpu_operator.gpu.resolve.metrics import METRICS_FILE

from .embedded import MOST_FAULTS, files

_SOURCE = "https://github.com/NVIDIA/dcgm-exporter/blob/main/internal/pkg/counters/counter_config.go"
# As Go's encoding/csv reads it. Python's csv lets a quote stand inside a field, and Go's does not.
_CELL = r'("(?:[^"]|"")*+"|[^",\n]*+)'
_LINE = re.compile(rf"(?:#.*|{_CELL},{_CELL},{_CELL}|)(?:\n|\Z)|(.*\n?)")


def _rows(text: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's line and its field and type, or None where it is malformed."""
    line = 1
    for match in _LINE.finditer(text.replace("\r\n", "\n")):
        if match[4]:
            yield line, None
        elif match[1] is not None:
            yield line, [cell.strip('"').strip(" ") for cell in match.group(1, 2)]
        line += match[0].count("\n")


def _faults(text: str) -> Iterator[tuple[int, str]]:
    for line, row in _rows(text):
        if row is None:
            yield line, "is not `field, type, help`. A comment starts its line, and help with a comma needs quotes"
        elif not re.fullmatch(rf"{METRIC_FIELD}|dcgm_\w+", row[0]):
            yield line, "does not start with a DCGM field, such as DCGM_FI_DEV_GPU_UTIL"
        elif row[1] not in METRIC_TYPES:
            yield line, "has a type that is not gauge, counter or label"


@rule(
    "error",
    fix="Correct the file, or list the metrics in `dcgmExporter.metrics` so that this library writes it.",
    source=_SOURCE,
)
def metrics_file_invalid(config: Config) -> Problems:
    """The DCGM exporter's metrics are in `dcgm-metrics.csv`, and the exporter accepts every line of that file."""
    given = files(config, "dcgmExporter.config")
    if not given or not config.deploys("dcgmExporter"):
        return
    if METRICS_FILE[-1] not in given:
        yield Problem(METRICS_FILE[:-1], "There is no `dcgm-metrics.csv`, so the mount fails.", "Rename the file.")
        return
    for line, cause in islice(_faults(known(given[METRICS_FILE[-1]])), MOST_FAULTS):
        yield Problem(METRICS_FILE, f"The exporter exits: line {line} {cause}.")


@rule("warning", fix="List each field once.", source=_SOURCE)
def metric_repeated(config: Config) -> Problems:
    """No DCGM field is listed twice."""
    seen: set[str] = set()
    for field in (row[0] for _, row in _rows(config[METRICS_FILE] or "") if row):
        if field in seen and re.fullmatch(METRIC_FIELD, field):
            at = ("dcgmExporter", "metrics") if config.gave("dcgmExporter.metrics") else METRICS_FILE
            yield Problem(at, f"{field} is listed twice, so its series is repeated in each scrape.")
        seen.add(field)
