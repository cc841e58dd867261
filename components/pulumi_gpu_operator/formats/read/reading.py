"""The result of reading: the model's tree, what was wrong with the input, and where each part was written."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pulumi_gpu_operator.core.config import Config, Origin
from pulumi_gpu_operator.core.findings import ConfigError, Finding, Severity, refusal
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, Tree, copied, scalars_in, split_path
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.stack.reading_rules import READING_RULES
from pulumi_gpu_operator.stack.resolve import resolve

from .documents import embedded
from .helm.spelling import in_helms_words
from .source import Source, topmost

MAX_FINDINGS = 1000


@dataclass
class Reading:
    release: Release
    origin: Origin = "model"
    tree: Tree = field(default_factory=dict)
    """A GpuOperatorArgs tree."""
    findings: list[Finding] = field(default_factory=list)
    corrected: set[Finding] = field(default_factory=set)
    """The mistakes that `tree` has corrected. They are errors only if Helm or kubectl applies the input."""
    unknown: set[Path] = field(default_factory=set)
    """The paths of values that no rule can judge."""
    secrets: set[Path] = field(default_factory=set)
    """Those among them that a stack file has encrypted."""
    stand_ins: set[str] = field(default_factory=set)
    """The text that the tree holds in the place of such values."""
    implied: Tree = field(default_factory=dict)
    """Facts that the input implies, such as the platform. Rules see them, and rendering does not."""
    chart_only: Tree = field(default_factory=dict)
    """The Helm values that the chart acts on and the model does not hold."""
    unresolved: list[Finding] = field(default_factory=list)
    """The findings about parts of the input that could not be read."""
    uninterpreted: list[str] = field(default_factory=list)
    """Digests of the parts that are not predicted, such as an umbrella chart's own templates."""
    release_is_assumed: bool = False
    """Neither the input nor an option names a release."""
    sources: dict[Path, list[Source]] = field(default_factory=dict)
    """Where the model's paths, and all below them, were written."""

    def resolve(self, derive: bool = True) -> Config:
        tree = copied(self.tree) if derive else {**self.implied, **copied(self.tree)}
        try:
            config = resolve(tree, release=self.release, origin=self.origin, derive=derive, unknown=self.unknown)
        except ConfigError as error:
            raise refusal(*map(self.locate, error.findings)) from None
        config = replace(config, unresolved=tuple(self.unresolved), uninterpreted=tuple(self.uninterpreted))
        if not self.stand_ins:
            return config
        # Other settings may have taken such a value over.
        taken = {
            path for path, value in scalars_in(config.values) if isinstance(value, str) and value in self.stand_ins
        }
        return replace(config, unknown=config.unknown | taken)

    def refuse_stand_in(self) -> None:
        """Raises for a release that is neither shipped nor added, whose results would be another release's."""
        if self.release.borrowed_from:
            noted = next(finding for finding in self.findings if finding.rule == "unknown-release")
            raise refusal(replace(noted, severity="error", message=RELEASES.unknown(self.release.version).message))

    def findings_for(self, config: Config) -> list[Finding]:
        """The findings, graded for a command that makes something of the input where `config.derived` is set.

        A mistake that the result corrects is then a warning, and a default in the place of an unknown is an error.
        """
        if not config.derived:
            return list(self.findings)
        regraded = {finding: replace(finding, severity="warning") for finding in self.corrected}
        for finding in self.unresolved:
            if finding.rule == "unknown-value" and finding.at not in (("namespace",), ("releaseName",)):
                regraded[finding] = replace(finding, severity="error")
        return [regraded.get(finding, finding) for finding in self.findings]

    def locate(self, finding: Finding) -> Finding:
        """With the path in the user's spelling, and the file and line of it or of the nearest key that they wrote."""
        if self.origin == "helm" and finding.rule not in READING_RULES:
            finding = replace(finding, message=in_helms_words(finding.message), fix=in_helms_words(finding.fix))
        source = None if finding.file or not finding.at else self.source_of(finding.at)
        return source.place(finding) if source else finding

    def source_of(self, at: Path) -> Source | None:
        length = next((n for n in range(len(at), -1, -1) if at[:n] in self.sources), None)
        if length is None or not self.sources[at[:length]]:
            return None
        source = topmost(self.sources[at[:length]], at[length:])
        written = len(at) - source.missing
        if source.missing and written >= length:
            holder = topmost(self.sources[at[:length]], at[length:written])
            if isinstance(holder.tree, str):
                with suppress(ConfigError):
                    return topmost(embedded(holder) or [holder], at[written:])
        return source

    def report(
        self,
        rule: str,
        severity: Severity,
        at: str | Path,
        message: str,
        fix: str = "",
        source: Source | None = None,
        corrected: bool = False,
    ) -> None:
        finding = Finding(rule, severity, split_path(at), message, fix)
        self.add([source.place(finding) if source else finding])
        if corrected and severity == "error":
            self.corrected.add(self.findings[-1])

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.findings.append(self.locate(finding))
            if len(self.findings) > MAX_FINDINGS:
                raise too_many(self.findings[0])

    def overlay(self, tree: Tree) -> None:
        """Lays settings over those read so far."""
        self.tree = layered(self.tree, copied(tree))


def too_many(first: Finding) -> ConfigError:
    message = f"Has more than the limit of {MAX_FINDINGS} mistakes. This is the first: {first.message}"
    return refusal(replace(first, rule="unreadable-input", severity="error", message=message))
