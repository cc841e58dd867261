"""Runs every rule. The modules in this folder hold the rules that span two products."""

import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib import import_module

from pulumi_gpu_operator.clouds.karpenter.facts import with_extra_node_pools
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.rules import REGISTRY, Rule
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, scalars_in
from pulumi_gpu_operator.gpu.product import GPU_OPERATOR
from pulumi_gpu_operator.nfd.product import NFD
from pulumi_gpu_operator.stack.products import has_network, is_network_alone

_USUAL_RULES = (
    GPU_OPERATOR.rules,
    NFD.rules,
    "pulumi_gpu_operator.clouds.rules",
    "pulumi_gpu_operator.clouds.aks.rules",
    "pulumi_gpu_operator.clouds.eks.rules",
    "pulumi_gpu_operator.clouds.gke.rules",
    "pulumi_gpu_operator.clouds.karpenter.rules",
    "pulumi_gpu_operator.clouds.oke.rules",
)
_NETWORK_RULES = ("pulumi_gpu_operator.network.rules", f"{__name__}.network")
"""The modules whose names start like this are imported, and run, only for the Network Operator."""
_GPU_RULES = (GPU_OPERATOR.rules, "pulumi_gpu_operator.clouds", f"{__name__}.releases")
"""These have nothing to judge where the Network Operator is alone."""


@cache
def all_rules(with_network: bool = True) -> dict[str, Rule]:
    def is_wanted(module: str) -> bool:
        return with_network or not module.startswith(_NETWORK_RULES)

    # A rule registers itself when its module is imported.
    for name in filter(is_wanted, (*_USUAL_RULES, _NETWORK_RULES[0], __name__)):
        folders = getattr(import_module(name), "__path__", [])
        for module in filter(is_wanted, (f"{name}.{each.name}" for each in pkgutil.iter_modules(folders))):
            import_module(module)
    return {rule_id: rule for rule_id, rule in sorted(REGISTRY.items()) if is_wanted(rule.judge.__module__)}


def packs_of(config: Config) -> list[str]:
    """`baseline`, those in `checks.packs`, and `airgap` with a mirror that moves images."""
    packs = ["baseline", *config.values.get("checks", {}).get("packs", [])]
    mirror = config.values.get("mirror", {})
    if "registry" in mirror or "sources" in mirror:
        packs.append("airgap")
    return packs


def check(config: Config, packs: Iterable[str] | None = None) -> list[Finding]:
    """The findings of those packs, or of the configuration's own."""
    chosen = set(packs_of(config) if packs is None else packs)
    rules = [rule for rule in all_rules(has_network(config)).values() if rule.pack in chosen]
    if is_network_alone(config):
        rules = [rule for rule in rules if not rule.judge.__module__.startswith(_GPU_RULES)]
    found = _findings(rules, config)
    if config.release.borrowed_from:
        found = _without_borrowed_images(rules, config, found)
    return graded(found, config.values.get("checks", {}))


def _findings(rules: list[Rule], config: Config) -> list[Finding]:
    plain, extra_pools = with_extra_node_pools(config.plain())
    return [_at_its_object(finding, extra_pools) for rule in rules for finding in rule.findings(plain)]


def _at_its_object(finding: Finding, extra_pools: dict[Path, Path]) -> Finding:
    """A finding about a pool that was read from `extraObjects` belongs there."""
    place = extra_pools.get(finding.at[:2])
    return replace(finding, at=place) if place else finding


def _without_borrowed_images(rules: list[Rule], config: Config, found: list[Finding]) -> list[Finding]:
    """A stand-in's default image tags are another release's, so nothing may be concluded from them."""
    tags = (path for path, _ in scalars_in(config.release.defaults) if path[-1] == "version")
    borrowed = {path for path in tags if not config.gave(path) and get(config.values, path) is not None}
    # A rule stops at the first tag that it does not know, perhaps before it reaches one that the user wrote.
    own_images = [each for each in found if each.at and each.at[-1] in IMAGE_PARTS and config.gave(each.at)]
    return own_images + _findings(rules, replace(config, unknown=config.unknown | borrowed))


def graded(findings: Iterable[Finding], checks: Tree) -> list[Finding]:
    """Applies the user's waivers and severities, and puts the gravest first."""
    severities = checks.get("severities", {})
    kept = []
    for finding in dict.fromkeys(findings):
        if any(_waives(waiver, finding) for waiver in checks.get("waivers", [])):
            continue
        if finding.was_checked and finding.rule in severities:
            finding = replace(finding, severity=severities[finding.rule])
        kept.append(finding)
    return sorted(kept, key=lambda finding: ("error", "warning", "info").index(finding.severity))


def _waives(waiver: Tree, finding: Finding) -> bool:
    if waiver["rule"] != finding.rule:
        return False
    waived_path = waiver.get("path")
    if waived_path is None:
        return True
    below = (f"{waived_path}.", f"{waived_path}[")
    return any(path == waived_path or path.startswith(below) for path in (finding.path, dotted(finding.at)))
