"""The policies of a pack: one for each rule, and a few about the check itself."""

from typing import NamedTuple

from pulumi_gpu_operator.core.rules import Pack
from pulumi_gpu_operator.formats.write.reference import rule_entries

SETTINGS, NOT_KNOWN_YET, UNDECLARED_FACT = "settings", "not-known-yet", "undeclared-fact"
UNREADABLE = "unreadable-input"

LEVELS = {"error": "mandatory", "warning": "advisory", "info": "disabled"}


class Policy(NamedTuple):
    level: str
    description: str
    fix: str = ""
    source: str = ""


OWN_POLICIES = {
    SETTINGS: Policy("mandatory", "The pack's configuration is valid: facts, thresholds, severities and waivers."),
    NOT_KNOWN_YET: Policy("advisory", "No rule had to be skipped for a value that is not known yet."),
    UNDECLARED_FACT: Policy("disabled", "No rule had to be skipped for a fact that is not declared."),
    UNREADABLE: Policy("mandatory", "The configuration can be read and judged."),
}


def policies_of(pack: Pack) -> dict[str, Policy]:
    rules = {
        entry.id: Policy(LEVELS.get(entry.severity, "mandatory"), entry.summary, entry.fix, entry.source)
        for entry in rule_entries().values()
        if entry.pack == pack
    }
    return rules | OWN_POLICIES


def level_of(policy: str, severity: str, defaults: dict[str, Policy], configured: dict[str, str]) -> str:
    """The level of one finding. A rule left at its default level may find something milder or graver than that."""
    default, own = defaults[policy].level, LEVELS[severity]
    if (level := configured.get(policy, default)) != default:
        return _enforced(level)
    # The engine does not say which levels the user gave, so `"all": "advisory"` shows only in other policies' levels.
    is_softened = _enforced(configured.get(SETTINGS, "mandatory")) != "mandatory"
    if own == "mandatory" and default != "mandatory" and is_softened:
        return default
    return own


def _enforced(level: str) -> str:
    return "mandatory" if level == "remediate" else level
