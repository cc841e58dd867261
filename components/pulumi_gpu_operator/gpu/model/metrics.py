"""The metrics that the DCGM exporter serves."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Syntax

METRIC_TYPES = ("gauge", "counter", "label", "histogram", "summary")
METRIC_FIELD = r"DCGM_(FI|EXP)_[A-Z0-9_]+"


class Metric(Model):
    """A DCGM field to export."""

    field: Annotated[str, Syntax(METRIC_FIELD, "a DCGM field such as DCGM_FI_DEV_GPU_UTIL")]
    """The field's name, which is the metric's too."""
    type: Literal["gauge", "counter", "label"] | None = None
    """Its Prometheus type, gauge by default. A label is put on the other metrics instead."""
    help: Annotated[str, Syntax(r"[^\r\n]*", "one line of text")] | None = None
    """What it measures."""
