"""Runs every rule. The modules in this folder hold the rules that span two products."""

import pkgutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.rules import REGISTRY, Rule
from pulumi_gpu_operator.core.tree import Tree, dotted, steps
from pulumi_gpu_operator.stack.products import PRODUCTS

NOT_CHECKED = "Not checked"


_OTHER_RULES = ("pulumi_gpu_operator.clouds.rules", "pulumi_gpu_operator.clouds.oke.rules", __name__)


@cache
def all_rules() -> dict[str, Rule]:
    # A rule registers itself when its module is imported.
    for name in (*(product.rules for product in PRODUCTS), *_OTHER_RULES):
        folders = getattr(import_module(name), "__path__", [])
        for module in pkgutil.iter_modules(folders):
            import_module(f"{name}.{module.name}")
    return dict(sorted(REGISTRY.items()))


def packs_of(config: Config) -> list[str]:
    """`baseline`, those in `checks.packs`, and `airgap` with a mirror that moves images."""
    is_gapped = bool(config.values.get("mirror", {}).keys() & {"registry", "sources"})
    return ["baseline", *config.values.get("checks", {}).get("packs", []), *["airgap"] * is_gapped]


def check(config: Config, packs: Iterable[str] | None = None) -> list[Finding]:
    """The findings of those packs, or of the configuration's own."""
    chosen, plain = set(packs_of(config) if packs is None else packs), config.plain()
    found = (f for rule in all_rules().values() if rule.pack in chosen for f in _judge(rule, plain))
    return graded(found, config.values.get("checks", {}))


def was_checked(finding: Finding) -> bool:
    return not finding.message.startswith(NOT_CHECKED)


def graded(findings: Iterable[Finding], checks: Tree) -> list[Finding]:
    """Applies the user's waivers and severities, and puts the gravest first."""
    severities = checks.get("severities", {})
    kept = (
        replace(f, severity=severities.get(f.rule, f.severity)) if was_checked(f) else f
        for f in dict.fromkeys(findings)
        if not any(_waives(waiver, f) for waiver in checks.get("waivers", []))
    )
    return sorted(kept, key=lambda finding: ("error", "warning", "info").index(finding.severity))


def _judge(rule: Rule, config: Config) -> Iterator[Finding]:
    try:
        for at, message, fix, severity in rule.judge(config):
            yield Finding(rule.id, severity or rule.severity, steps(at), message, fix or rule.fix)
    except NotKnown as missing:
        yield Finding(rule.id, "info", (), f"{NOT_CHECKED}: {missing.what} is not known.", missing.fix)


def _waives(waiver: Tree, finding: Finding) -> bool:
    under = waiver.get("path")
    within = (
        path == under or path.startswith((f"{under}.", f"{under}[")) for path in (finding.path, dotted(finding.at))
    )
    return waiver["rule"] == finding.rule and (under is None or any(within))
