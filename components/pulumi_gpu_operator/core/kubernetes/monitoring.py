"""The Prometheus Operator's types."""

from typing import Annotated, Literal

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd, Since
from pulumi_gpu_operator.core.model.scalars import Duration, Int64, Labels, Text

# fmt: off
Action = Literal[
    "replace", "Replace", "keep", "Keep", "drop", "Drop", "hashmod", "HashMod", "labelmap", "LabelMap",
    "labeldrop", "LabelDrop", "labelkeep", "LabelKeep", "lowercase", "Lowercase", "uppercase", "Uppercase",
    "keepequal", "KeepEqual", "dropequal", "DropEqual",
]
# fmt: on


class Relabeling(Model):
    """One step that rewrites a target's labels before it is scraped."""

    action: Annotated[Action | None, Crd(default="replace")] = None
    """What the step does."""
    source_labels: list[Annotated[Text, Crd(pattern="^[a-zA-Z_][a-zA-Z0-9_]*$", until="25.10")]] | None = None
    """The labels whose values are joined and matched."""
    separator: Text | None = None
    """What joins them."""
    regex: Text | None = None
    """The pattern that they are matched against."""
    target_label: Text | None = None
    """The label that is written."""
    replacement: Text | None = None
    """What is written, with $1 for the pattern's first group."""
    modulus: Annotated[Annotated[Int64, Ge(0)] | None, Crd(minimum=None, until="26.3")] = None
    """The divisor for hashmod."""


class ServiceMonitor(Model):
    """Has the Prometheus Operator scrape the metrics."""

    enabled: bool | None = None
    """Create the ServiceMonitor. Up to v26.3 the policy stays not ready if its CRD is missing."""
    interval: Duration | None = None
    """Time between scrapes."""
    scrape_timeout: Annotated[Duration | None, Since("v26.7.0")] = None
    """Time that one scrape may take, at most the interval."""
    honor_labels: bool | None = None
    """Where a metric's label clashes with the target's, keep the metric's."""
    additional_labels: Labels | None = None
    """Labels on the ServiceMonitor, by which Prometheus selects it."""
    relabelings: list[Relabeling] | None = None
    """Steps that rewrite the target's labels."""
