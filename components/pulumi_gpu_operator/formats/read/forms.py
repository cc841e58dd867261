"""The documents of the input, sorted by their form."""

from dataclasses import dataclass, field

from pulumi_gpu_operator.core.findings import Finding, Severity

from .documents import Budget
from .helm.spelling import CHART_SECTIONS
from .installs import GPU_OPERATOR
from .installs.umbrella import chart_values
from .source import Source


@dataclass
class Forms:
    chart: str = GPU_OPERATOR
    models: list[Source] = field(default_factory=list)
    values: list[Source] = field(default_factory=list)
    """What reaches the chart of each of `given_values`."""
    given_values: list[Source] = field(default_factory=list)
    alias: str | None = None
    """The key that an umbrella's Chart.yaml gives the chart."""
    addons: list[Source] = field(default_factory=list)
    policies: list[Source] = field(default_factory=list)
    """For the Network Operator, its networks and address pools too."""
    drivers: list[Source] = field(default_factory=list)
    others: list[Source] = field(default_factory=list)
    """Kubernetes objects of any other kind."""
    facts: dict[str, Source] = field(default_factory=dict)
    """What a wrapper says of `version`, `namespace` and `releaseName`."""
    findings: list[Finding] = field(default_factory=list)
    unresolved: list[Finding] = field(default_factory=list)
    uninterpreted: list[str] = field(default_factory=list)
    budget: Budget = field(default_factory=Budget)
    network: "Forms | None" = None
    """The documents that are about the Network Operator alone."""

    def of_chart(self, chart: str) -> "Forms":
        if chart == self.chart:
            return self
        self.network = self.network or Forms(chart, budget=self.budget)
        return self.network

    def has_configuration(self) -> bool:
        return bool(self.models or self.values or self.addons or self.policies or self.drivers or self.unresolved)

    def add_values(self, layer: Source) -> None:
        own_keys = CHART_SECTIONS if self.chart == GPU_OPERATOR else ()
        layers, findings = chart_values(layer, self.chart, self.alias, own_keys)
        self.given_values.append(layer)
        self.values += layers
        for finding in findings:
            # A second alias, or a switch that is off, may decide what a change does.
            hides_something = finding.rule == "not-read" and finding.severity == "warning"
            (self.unresolved if hides_something else self.findings).append(finding)

    def fact(self, key: str, *candidates: Source) -> None:
        if found := next((source for source in candidates if source.text(())), None):
            self.facts[key] = found

    def note(self, rule: str, severity: Severity, source: Source, message: str, fix: str = "") -> None:
        self.findings.append(source.place(Finding(rule, severity, (), message, fix)))
