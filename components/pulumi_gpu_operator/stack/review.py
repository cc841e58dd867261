"""The outcome of reviewing a change to a repository."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.fleet.hazards import hazard

from .decision import token_of
from .impact import Impact

UNKNOWN_IMPACT = "impact-unknown"


@dataclass(frozen=True)
class Effect:
    """What a review keeps of an Impact, whose pod templates would fill the memory in a large repository."""

    hazards: Sequence[Finding] = ()
    warnings: Sequence[Finding] = ()
    created: Sequence[str] = ()
    deleted: Sequence[str] = ()
    restarted: Sequence[str] = ()
    lines: Sequence[str] = ()
    """Empty where no workload changes."""
    inferred: Sequence[str] = ()
    evicts: bool | None = False
    """None where it may."""
    digest: str = ""
    """Of the hazards and their evidence. It is quick to compute, and so is never shown."""

    @classmethod
    def of(cls, impact: Impact) -> "Effect":
        return cls(
            hazards=impact.hazards,
            warnings=impact.warnings,
            created=impact.created,
            deleted=impact.deleted,
            restarted=list(impact.restarted),
            lines=impact.lines() if impact.changes else (),
            inferred=impact.inferred,
            evicts=worst_eviction(risk.evicts for risk in impact.risks),
            digest=impact.token,
        )


def worst_eviction(answers: Iterable[bool | None]) -> bool | None:
    return max(answers, key=(False, None, True).index, default=False)


@dataclass(frozen=True)
class InstallReview:
    chart: str
    file: str
    name: str
    tool: str
    status: Literal["added", "changed", "moved", "removed"]
    effect: Effect = Effect()
    new_findings: Sequence[Finding] = ()
    older_findings: int = 0
    """How many errors and warnings it had before, and still has."""
    moved_from: str | None = None
    old_release: str | None = None
    new_release: str | None = None
    release_is_assumed: bool = False
    is_allowed: bool = False
    """Whether its own `guard.allow` accepts the hazards."""
    notes: Sequence[str] = ()

    @property
    def new_errors(self) -> list[Finding]:
        return [finding for finding in self.new_findings if finding.severity == "error"]

    @property
    def cannot_tell(self) -> bool:
        return any(finding.rule == UNKNOWN_IMPACT for finding in self.effect.hazards)

    @property
    def has_known_hazard(self) -> bool:
        return any(finding.rule != UNKNOWN_IMPACT for finding in self.effect.hazards)


@dataclass(frozen=True)
class Review:
    base: str
    installs: Sequence[InstallReview]
    """Those that the change touches."""
    untouched: Sequence[str] = ()
    passed_over: Sequence[str] = ()
    """The changed files that may bear on an install, and that were not read."""
    accepted: dict[str, str] = field(default_factory=dict)
    """The tokens that the change adds, each with its reason."""
    notes: Sequence[str] = ()

    @cached_property
    def token(self) -> str | None:
        """Names all the hazards that need accepting, each with its install."""
        stopped = [each for each in self.installs if each.effect.hazards and not each.is_allowed]
        evidence = [[each.file, each.name, each.effect.digest] for each in stopped]
        return token_of(Impact(risks=(hazard("guard", (), "", evidence),))) if stopped else None

    @property
    def needs_acceptance(self) -> bool:
        return self.token is not None and self.token not in self.accepted

    @property
    def passes(self) -> bool:
        return not self.needs_acceptance and not any(install.new_errors for install in self.installs)


def new_among(after: Sequence[Finding], before: Sequence[Finding]) -> list[Finding]:
    """A finding is not new for being on another line, in another file or further down a list."""
    unmatched = Counter(map(_essence, before))
    new = []
    for finding in after:
        if unmatched[_essence(finding)]:
            unmatched[_essence(finding)] -= 1
        else:
            new.append(finding)
    return new


def _essence(finding: Finding) -> Hashable:
    at = [step for step in finding.at if isinstance(step, str)] or [finding.path.rpartition(".")[2]]
    # A message may name the release, which an upgrade changes.
    return finding.rule, finding.severity, *at, re.sub(r"\bv\d+\.\d+\.\d+|\[\d+\]", "", finding.message)
