"""The working state while Helm values are read into the model."""

from dataclasses import dataclass, field
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.tree import Path, Tree, put, split_path
from pulumi_gpu_operator.formats.read.conform import plain
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Scalar, Source, topmost

from .spelling import to_model


@dataclass
class Values:
    reading: Reading
    layers: list[Source]
    tree: Any
    """The layers, merged."""
    config_maps: frozenset[str] = frozenset()
    """The names of the ConfigMaps that are given beside the values."""
    settings: Tree = field(default_factory=dict)
    """The values that are fields of the model, under the model's paths."""
    own: Tree = field(default_factory=dict)
    """The chart's own keys, by their dotted names."""
    ignored: list[tuple[Path, Any]] = field(default_factory=list)

    def at(self, key: str | Path) -> Source:
        return topmost(self.layers, key)

    def record_source(self, path: str | Path, key: str | Path) -> None:
        """Records which key a path of the model came from."""
        self.reading.sources[split_path(path)] = [layer.at(key) for layer in self.layers]

    def report(
        self, rule: str, severity: Severity, key: str | Path, message: str, fix: str = "", corrected: bool = False
    ) -> None:
        self.reading.report(rule, severity, to_model(split_path(key)), message, fix, self.at(key), corrected)

    def switch(self, key: str, default: bool) -> Any:
        """One of the chart's own switches as a template's `if` sees it, or UNKNOWN."""
        value = self.own.get(key, default)
        if value is UNKNOWN:
            return value
        if isinstance(value, str) and "${" in value:
            self.report("unknown-value", "warning", key, "Holds a ${...} placeholder that has not been expanded.")
            return UNKNOWN
        if value and value != "true" and not isinstance(value, Scalar | int | float):
            message = "Must be true or false. The chart takes any text as true."
            self.report("invalid-value", "error", key, message, "Write it without quotes.")
        return bool(value)

    def unsupported(self, key: Path, value: Any, fix: str = "`overrides` and `extraObjects` can do the same.") -> None:
        put(self.reading.chart_only, key, plain(value))
        self.report("unsupported-key", "warning", key, "The chart acts on this, but the objects made here do not.", fix)
