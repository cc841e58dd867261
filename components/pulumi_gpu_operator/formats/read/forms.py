"""The documents of the input, sorted by their form."""

from dataclasses import dataclass, field

from pulumi_gpu_operator.core.findings import Finding, Severity

from .documents import Budget
from .source import Source


@dataclass
class Forms:
    models: list[Source] = field(default_factory=list)
    values: list[Source] = field(default_factory=list)
    addons: list[Source] = field(default_factory=list)
    policies: list[Source] = field(default_factory=list)
    drivers: list[Source] = field(default_factory=list)
    others: list[Source] = field(default_factory=list)
    """Kubernetes objects of any other kind."""
    facts: dict[str, Source] = field(default_factory=dict)
    """What a wrapper says of `version`, `namespace` and `releaseName`."""
    findings: list[Finding] = field(default_factory=list)
    budget: Budget = field(default_factory=Budget)

    def fact(self, key: str, *candidates: Source) -> None:
        if found := next((source for source in candidates if source.text(())), None):
            self.facts[key] = found

    def note(self, rule: str, severity: Severity, source: Source, message: str, fix: str = "") -> None:
        self.findings.append(source.place(Finding(rule, severity, (), message, fix)))
