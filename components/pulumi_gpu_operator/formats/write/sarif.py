"""Findings as SARIF 2.1.0, which code hosts show beside the lines that they are about."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.rules import REGISTRY
from pulumi_gpu_operator.core.tree import Tree, without_empty

from .reference import RuleEntry, rule_entries

if TYPE_CHECKING:
    from pulumi_gpu_operator.stack.review import Review

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif_log(findings: list[Finding], first_file: str, all_read: bool) -> Tree:
    """A finding about a default has no line, and is put at the top of the first file."""
    # A check has loaded the Network Operator's rules if it needed them.
    entries = rule_entries(with_network=False)
    if {finding.rule for finding in findings} & (REGISTRY.keys() - entries.keys()):
        entries = rule_entries()
    indexes = {rule: index for index, rule in enumerate(sorted({finding.rule for finding in findings}))}
    driver = {
        "name": "gpuop",
        "version": version("pulumi-gpu-operator"),
        "rules": [_rule(entries[rule]) if rule in entries else {"id": rule} for rule in indexes],
    }
    # What was not checked is about the run, and should not become an alert on a line.
    notes = [{**_told(f), "associatedRule": {"id": f.rule}} for f in findings if not f.was_checked]
    results = [
        {"ruleId": f.rule, "ruleIndex": indexes[f.rule], **_told(f), "locations": [_location(f, first_file)]}
        for f in findings
        if f.was_checked
    ]
    invocation = {"executionSuccessful": all_read, "toolExecutionNotifications": notes}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def sarif_of_review(review: "Review") -> Tree:
    """The new findings and the effects. A hazard that has been accepted is a warning."""
    findings = []
    for install in review.installs:
        hazards = install.effect.hazards
        if install.is_allowed or not review.needs_acceptance:
            hazards = [replace(each, severity="warning") for each in hazards]
        for finding in (*hazards, *install.effect.warnings, *install.new_findings):
            findings.append(replace(finding, file=finding.file or install.file))
    findings += (Finding.not_checked("not-read", f"{name} changed, and is not read") for name in review.passed_over)
    return sarif_log(list(dict.fromkeys(findings)), "", all_read=True)


def _rule(entry: RuleEntry) -> Tree:
    return without_empty(
        {
            "id": entry.id,
            "shortDescription": {"text": entry.summary},
            "help": {"text": entry.fix or entry.summary},
            "helpUri": entry.source,
            "defaultConfiguration": {"level": _LEVELS.get(entry.severity, "warning")},
            "properties": {"tags": [entry.pack]},
        }
    )


def _told(finding: Finding) -> Tree:
    text = " ".join(filter(None, (finding.path and f"{finding.path}:", finding.message, finding.fix)))
    return {"level": _LEVELS[finding.severity], "message": {"text": text}}


def _location(finding: Finding, first_file: str) -> Tree:
    file = Path(finding.file or first_file)
    if file.is_relative_to(Path.cwd()):
        file = file.relative_to(Path.cwd())
    uri = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="surrogateescape")
    physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line or 1}}
    return without_empty({"physicalLocation": physical, "logicalLocations": finding.path and [{"name": finding.path}]})
