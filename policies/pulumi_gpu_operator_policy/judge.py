"""The findings on one cluster's resources. A finding's `file` is the URN of its resource."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError, Finding, Severity, describe_crash
from pulumi_gpu_operator.core.rules import Pack
from pulumi_gpu_operator.core.tree import Tree, dotted
from pulumi_gpu_operator.formats.read.helm.spelling import field_at
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.formats.write.reference import rule_entries
from pulumi_gpu_operator.stack.rules import all_rules, check

from .clusters import Cluster
from .dropped import may_lack_values, with_gaps_unknown
from .installs import Install, can_be_judged_alone, installs_in, is_root
from .objects import objects_of
from .policies import NOT_KNOWN_YET, UNDECLARED_FACT, UNREADABLE
from .resource import OURS, SECRET, Resource
from .stack_facts import providers_of, with_stack_facts

_SKIPPED: dict[str, tuple[Severity, str]] = {
    NOT_KNOWN_YET: (
        "warning",
        "`pulumi up` runs these rules once the values are known, when other resources may have changed.",
    ),
    UNDECLARED_FACT: ("info", "Declare facts under `settings` in the pack's configuration."),
}


class Verdict(NamedTuple):
    finding: Finding
    is_logged: bool = False
    """Whether a component of ours has already warned of it."""


def judge(cluster: Cluster, facts: Tree, pack: Pack, is_preview: bool) -> list[Verdict]:
    """A cluster's findings.

    They are found a second time with doubtful values, or secrets, taken as unknown. An error that then disappears rests
    on a value that the preview may have dropped, and is postponed. A finding that rests on a secret loses its details.
    """
    subject = next((r for r in cluster.resources if can_be_judged_alone(r) or is_root(r)), None)
    if subject is None:
        return []

    def found_in(resources: Iterable[Resource]) -> list[Verdict]:
        return _verdicts_or_failure(replace(cluster, resources=list(resources)), facts, pack, subject)

    verdicts = found_in(cluster.resources)
    if verdicts and is_preview and (doubtful := set(filter(may_lack_values, cluster.resources))):
        certain = set(found_in(with_gaps_unknown(r) if r in doubtful else r for r in cluster.resources))
        verdicts = [v if v in certain or v.finding.severity != "error" else _postponed(v.finding) for v in verdicts]
    if verdicts and any(resource.mentions(SECRET) for resource in cluster.resources):
        public = set(found_in(replace(resource, shows_secrets=False) for resource in cluster.resources))
        verdicts = [v if v in public else v._replace(finding=_without_details(v.finding)) for v in verdicts]
    return verdicts


def _postponed(finding: Finding) -> Verdict:
    message = f"This breaks {finding.rule}, unless a value that the provider hides in a preview mends it."
    fix = "`pulumi up` decides before the release changes. With `allowNullValues`, a preview hides none."
    return Verdict(replace(_without_details(finding), rule=NOT_KNOWN_YET, severity="warning", message=message, fix=fix))


def _without_details(finding: Finding) -> Finding:
    if (entry := rule_entries().get(finding.rule)) is None:
        return finding
    # Below a field, the keys are the user's own text.
    at = next((finding.at[:n] for n in range(len(finding.at), 0, -1) if field_at(finding.at[:n])), ())
    input_path = finding.input_path if at == finding.at and at else dotted(at)
    message = f"Details are withheld, as they may show a secret. The rule is: {entry.summary}"
    return replace(finding, at=at, input_path=input_path, message=message, fix=entry.fix)


def _verdicts_or_failure(cluster: Cluster, facts: Tree, pack: Pack, subject: Resource) -> list[Verdict]:
    """Input that cannot be judged is a finding, so that it neither passes nor hides the other clusters."""
    try:
        return list(_verdicts(cluster, facts, pack))
    except ConfigError as error:
        return [Verdict(replace(f, rule=UNREADABLE, file=f.file or subject.urn)) for f in error.findings]
    except Exception as error:
        message = f"The check failed with {describe_crash(error)}."
        return [Verdict(Finding(UNREADABLE, "error", (), message, "Please report this.", file=subject.urn))]


def _verdicts(cluster: Cluster, facts: Tree, pack: Pack) -> Iterator[Verdict]:
    objects = objects_of(cluster.resources)
    installs = list(installs_in(cluster, objects, facts))
    for install in installs:
        config = with_stack_facts(install, cluster, objects)
        logged = _already_logged(install, pack)
        skipped = []
        for finding in (*install.reading.findings, *check(config, [pack])):
            placed = install.reading.locate(finding)
            placed = replace(placed, file=placed.file or install.root.urn)
            if not finding.was_checked:
                skipped.append(finding)
            elif install.only is None or placed.file in install.only:
                yield Verdict(placed, finding in logged)
        if cluster.is_whole:
            yield from map(Verdict, _skipped(install, skipped, cluster, objects))
    yield from map(Verdict, _duplicates(installs, cluster, objects))


def _already_logged(install: Install, pack: Pack) -> set[Finding]:
    """The warnings that a component of this library has printed itself."""
    is_ours = install.root.type.startswith(OURS) or install.root.is_inside(OURS)
    if not is_ours or pack == "production":
        return set()
    return {finding for finding in check(install.config) if finding.severity == "warning"}


def _skipped(install: Install, findings: list[Finding], cluster: Cluster, objects: list[Source]) -> Iterator[Finding]:
    """One note for the rules that lacked a value, and one for those that lacked a fact."""
    read = {install.root.urn, *(source.file for source in objects)}
    has_unknowns = any(r.has_unknowns for r in cluster.resources if r.urn in read or not r.kind)
    reasons: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        # Only a missing fact comes with a way to supply it.
        lacks_value = not finding.fix and (has_unknowns or finding in install.reading.findings)
        policy = NOT_KNOWN_YET if lacks_value else UNDECLARED_FACT
        reasons[policy][finding.skipped_because or ""].append(finding.rule)
    for policy, rules in reasons.items():
        message = "; ".join(f"{reason} ({', '.join(ids)})" for reason, ids in rules.items())
        severity, fix = _SKIPPED[policy]
        yield Finding(policy, severity, (), f"Rules were skipped: {message}.", fix, file=install.root.urn)


def _duplicates(installs: list[Install], cluster: Cluster, objects: list[Source]) -> Iterator[Finding]:
    """What no single configuration can show: a second ClusterPolicy or GPUCluster, or two NFDs from elsewhere."""
    whole = [install for install in installs if install.only is None and not install.root.is_patch]
    with_policy = [install for install in whole if _creates_policy(install)]
    if len(with_policy) > 1:
        message = "Another resource also gives this cluster a ClusterPolicy or GPUCluster, and only one is served."
        for install in with_policy:
            yield Finding("one-root-resource", "error", (), message, "Keep one.", file=install.root.urn)
    if whole and cluster.is_whole:
        for urn in sorted(set(providers_of("nfd", whole[0], cluster, objects)))[1:]:
            rule = all_rules()["duplicate-nfd"]
            message = "The stack installs another NFD, and the two would overwrite each other's labels and CRDs."
            yield Finding(rule.id, rule.severity, (), message, rule.fix, file=urn)


def _creates_policy(install: Install) -> bool:
    kind = install.config.values["policyKind"]
    return isinstance(kind, str) and kind != "none"
