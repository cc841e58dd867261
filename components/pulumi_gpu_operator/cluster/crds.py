"""Applies CRDs beside Pulumi. Their schemas would be most of its state, which it serialises at every step."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, get, merge
from pulumi_gpu_operator.core.yaml_text import dump_yaml

from .connection import MANAGER, Connection
from .kinds import CRD_KIND
from .managers import managers_of

RELEASE = "pulumi-gpu-operator/release"
_ESTABLISHED_SECONDS = 60


@dataclass(frozen=True)
class CrdSet:
    crds: list[Tree]
    release: str
    needed: Collection[str]
    """The kinds of which objects will be made, whose schemas must therefore be this release's."""
    adopt: bool = False
    other_releases: Mapping[str, str] = field(default_factory=dict)
    """By name, the release of each CRD that is another product's."""

    def stamped(self) -> list[Tree]:
        """The CRDs with their release in an annotation, from which a downgrade is recognised."""
        return [merge(crd, {"metadata": {"annotations": {RELEASE: self._release_of(crd)}}}) for crd in self.crds]

    def plan(self, connection: Connection) -> tuple[list[Tree], list[Finding]]:
        """The CRDs to apply, and warnings about the rest. Refuses where one that is needed is someone else's."""
        judged = [(crd, self._conflict(crd, connection.find(crd))) for crd in self.stamped()]
        findings = [finding for _, finding in judged if finding]
        if errors := [finding for finding in findings if finding.severity == "error"]:
            raise refusal(*errors)
        return [crd for crd, finding in judged if finding is None or self.adopt], findings

    def apply(self, connection: Connection) -> list[Finding]:
        """Applies the CRDs, waits until the server serves them, and returns the warnings."""
        chosen, findings = self.plan(connection)
        applied = [connection.apply(crd, force=True) for crd in chosen]
        for crd in applied:
            _wait_until_established(connection, crd)
        return findings

    def write(self, directory: Path) -> None:
        """Writes the CRDs to files, named as the provider's render mode would name them."""
        folder = directory / "0-crd"
        folder.mkdir(parents=True, exist_ok=True)
        for crd in self.stamped():
            name = f"apiextensions.k8s.io_v1-customresourcedefinition-default-{crd['metadata']['name']}.yaml"
            (folder / name).write_text(dump_yaml(crd))

    def delete(self, connection: Connection) -> list[str]:
        """Deletes the CRDs that we applied, except those that still have objects. Returns the names of those."""
        left = []
        for crd in self.crds:
            live = connection.find(crd)
            if live is None or _other_managers(live):
                continue
            if _has_objects(connection, live):
                left.append(crd["metadata"]["name"])
            else:
                connection.delete(crd)
        return left

    def _release_of(self, crd: Tree) -> str:
        return self.other_releases.get(crd["metadata"]["name"], self.release)

    def _conflict(self, crd: Tree, live: Tree | None) -> Finding | None:
        """What speaks against applying a CRD over the live one."""
        if live is None:
            return None
        name, at = crd["metadata"]["name"], ("manage", "crds")
        if (others := _other_managers(live)) and not self.adopt:
            needed = crd["spec"]["names"]["kind"] in self.needed
            message = f"The CRD {name} is managed by {others}" + ("." if needed else ", and was left as it is.")
            fix = "Set it to `adopt` to take the CRDs over, or to `skip` to use them as they are."
            return Finding("crd-managed-elsewhere", "error" if needed else "warning", at, message, fix)
        live_release = get(live, ("metadata", "annotations", RELEASE), "")
        if numbers(live_release) > numbers(self._release_of(crd)):
            outcome = f"is downgraded to {self._release_of(crd)}'s" if self.adopt else "was left as it is"
            fix = "" if self.adopt else "Set it to `adopt` to downgrade it, which drops the newer fields from objects."
            return Finding("crd-newer", "warning", at, f"The CRD {name} is {live_release}'s, and {outcome}.", fix)
        return None


def _other_managers(live: Tree) -> str:
    """Who else has set the CRD's schema. Empty where it is ours, alone or shared."""
    managers = managers_of(live, "spec.versions")
    return "" if MANAGER in managers else ", ".join(sorted(managers)) or "another tool"


def _has_objects(connection: Connection, crd: Tree) -> bool:
    spec = crd["spec"]
    objects = connection.list(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"])
    return next(objects, None) is not None


def _wait_until_established(connection: Connection, crd: Tree | None) -> None:
    name, deadline = get(crd, "metadata.name"), time.monotonic() + _ESTABLISHED_SECONDS
    pause = 0.0
    while not _is_established(crd):
        if time.monotonic() > deadline:
            message = f"The CRD {name} was not established in {_ESTABLISHED_SECONDS} s."
            raise refusal(Finding("crd-not-established", "error", (), message, f"See `kubectl describe crd {name}`."))
        time.sleep(pause)
        crd, pause = connection.get(*CRD_KIND, name), 0.1


def _is_established(crd: Tree | None) -> bool:
    return any(each["type"] == "Established" and each["status"] == "True" for each in get(crd, "status.conditions", []))
