"""One run of a pack over one stack."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.core.rules import Pack, did_you_mean
from pulumi_gpu_operator.core.tree import Tree, dotted, pick
from pulumi_gpu_operator.stack.rules import graded

from .clusters import Cluster, clusters_in, matters, provider_key
from .installs import can_be_judged_alone, is_root
from .judge import judge
from .policies import OWN_POLICIES, SETTINGS, level_of, policies_of
from .resource import Resource
from .settings import facts_for, read_settings


class Violation(NamedTuple):
    policy: str
    level: str
    message: str
    urn: str = ""


class PolicyPack:
    def __init__(self, pack: Pack) -> None:
        self.pack, self.policies = pack, policies_of(pack)
        self.is_preview = False
        self._levels: dict[str, str] = {}
        self._settings: Tree = {}
        self._mistakes: list[str] = []
        self._inputs: dict[str, Resource] = {}
        self._roots: dict[str, list[Resource]] = {}
        self._reported: set[Violation] = set()
        self._lock = Lock()

    def configure(self, levels: dict[str, str], properties: dict[str, Tree]) -> None:
        self._levels = levels
        for name, given in properties.items():
            if name not in self.policies and name != "all":
                guess = did_you_mean(name, self.policies)
                self._mistakes.append(f"{name}: This pack has no such policy. {guess}".strip())
            elif given and name != SETTINGS:
                self._mistakes.append(f"{name}: Takes only an enforcement level. Move the rest under `{SETTINGS}`.")
        settings = properties.get(SETTINGS)
        try:
            self._settings = read_settings(settings, OWN_POLICIES) if settings else {}
        except ConfigError as error:
            self._mistakes += [f"{SETTINGS}.{dotted(f.at)}: {f.message} {f.fix}".strip() for f in error.findings]

    def before_step(self, resource: Resource) -> list[Violation]:
        """What stops a resource before it changes: the mandatory findings that no later resource could withdraw."""
        with self._lock:
            found = [Violation(SETTINGS, "mandatory", message) for message in self._mistakes]
            if matters(resource):
                self._inputs[resource.urn] = resource
                if cluster := self._cluster_so_far(resource):
                    found += (v for v in self._judge(cluster) if v.level == "mandatory" and v.urn == resource.urn)
            return self._unreported(found)

    def after_all(self, resources: list[Resource]) -> list[Violation]:
        """The remaining violations. The engine now sends outputs, so the inputs seen before take their place."""
        with self._lock:
            for resource in resources:
                if seen := self._inputs.get(resource.urn):
                    resource.encoded = seen.encoded
            return self._unreported(found for cluster in clusters_in(resources) for found in self._judge(cluster))

    def _cluster_so_far(self, resource: Resource) -> Cluster | None:
        # Only the whole stack shows whether a preview may have dropped some of a release's values.
        if not can_be_judged_alone(resource) or (self.is_preview and resource.kind == "Release"):
            return None
        key = provider_key(resource.provider)
        names = [key.split("::", 3)[-1]] if resource.kind else []
        # Which cluster's facts apply may show only in the whole stack.
        if "clusters" in self._settings and not pick(self._settings["clusters"], names):
            return None
        if not resource.kind:
            return Cluster(names, [resource], is_whole=False)
        roots = self._roots.setdefault(key, [])
        cluster = Cluster(names, [*roots[:1], resource], is_whole=False)
        if is_root(resource):
            roots.append(resource)
        # An NVIDIADriver is judged by its operator's release.
        return cluster if roots or "version" in facts_for(self._settings, names) else None

    def _judge(self, cluster: Cluster) -> Iterator[Violation]:
        names = {resource.urn: resource.name for resource in cluster.resources}
        for finding, is_logged in judge(cluster, facts_for(self._settings, cluster.names), self.pack, self.is_preview):
            for kept in self._graded(finding, names.get(finding.file or "")):
                level = level_of(kept.rule, kept.severity, self.policies, self._levels)
                if level == "mandatory" or (level == "advisory" and not is_logged):
                    text = " ".join(filter(None, (kept.path and f"{kept.path}:", kept.message, kept.fix)))
                    yield Violation(kept.rule, level, text, kept.file or "")

    def _graded(self, finding: Finding, name: str | None) -> list[Finding]:
        if finding.rule not in self.policies:
            return []
        waivers = [w for w in self._settings.get("waivers", []) if w.get("resource") in (None, name, finding.file)]
        severity = self._settings.get("severities", {}).get(finding.rule, finding.severity)
        return graded([replace(finding, severity=severity)], {"waivers": waivers})

    def _unreported(self, violations: Iterable[Violation]) -> list[Violation]:
        fresh = [violation for violation in dict.fromkeys(violations) if violation not in self._reported]
        self._reported.update(fresh)
        return fresh
