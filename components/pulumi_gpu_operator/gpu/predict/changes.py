"""The workloads that a change creates, deletes and restarts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.release import Behaviour
from pulumi_gpu_operator.core.tree import Path, dotted
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, RHCOS
from pulumi_gpu_operator.gpu import behaviours

from .existing_nodes import Comparison
from .operands import Workload
from .rollout import Pace, nodes_by_policy, pace_of


@dataclass(frozen=True)
class Cause:
    """A setting whose change restarts a workload."""

    at: Path
    """The setting, in the effective configuration."""
    written: Path
    """Where the user wrote it."""
    certain: bool
    installs: bool
    """It changes the driver that is installed, and not only its pod."""
    values: tuple[Any, Any] = field(repr=False)
    """Before and after. They may be secret."""


@dataclass(frozen=True)
class Change:
    """What happens to one DaemonSet or Deployment."""

    action: Literal["create", "delete", "restart"]
    workload: Workload
    causes: tuple[Cause, ...] = ()
    pace: Pace | None = None
    previous: Workload | None = None

    @property
    def certain(self) -> bool:
        """False where only values that are not known yet would cause it."""
        return not self.causes or any(cause.certain for cause in self.causes)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(dotted(cause.written) for cause in self.causes))


def identity(workload: Workload) -> tuple[Any, ...]:
    """What must stay the same for a DaemonSet to be updated in place."""
    is_precompiled = workload.is_driver and workload.template.setting("driver.usePrecompiled") is True
    built_for = [workload.node_selector.get(key) for key in (KERNEL, RHCOS)]
    known_versions = [version for version in built_for if isinstance(version, str)]
    return (workload.owner, workload.name, bool(workload.spec) and is_precompiled, *known_versions)


def is_reinstalled(comparison: Comparison) -> bool:
    """Whether nothing of the old install is updated in place."""
    old, new = comparison.old.values, comparison.new.values
    return differs(old["namespace"], new["namespace"]) is True or ("okeAddons" in old) != ("okeAddons" in new)


def changes(comparison: Comparison) -> Iterator[Change]:
    before = {identity(workload): workload for workload in comparison.workloads_before}
    after = {identity(workload): workload for workload in comparison.workloads_after}
    kept = set() if is_reinstalled(comparison) else before.keys() & after.keys()
    yield from (Change("delete", workload) for key, workload in before.items() if key not in kept)
    totals = nodes_by_policy(comparison.new, comparison.workloads_after)
    for key, workload in after.items():
        if workload.refusal:
            continue
        if key not in kept:
            yield Change("create", workload)
            continue
        causes = tuple(_causes(comparison, before[key], workload))
        if causes:
            pace = pace_of(comparison.new, workload, totals)
            yield Change("restart", workload, causes, pace, before[key])


def _causes(comparison: Comparison, old: Workload, new: Workload) -> Iterator[Cause]:
    for what, after in new.template.inputs.items():
        # An input that only one side has depends on a switch or a release, which is then the cause.
        before = old.template.inputs.get(what)
        if before is None or (changed := differs(before.value, after.value)) is False:
            continue
        for path, value in after.sources.items():
            values = (before.sources.get(path), value)
            if (source_changed := differs(*values)) is not False:
                written = _written(comparison, old.locate(path), new.locate(path))
                certain = bool(changed and source_changed)
                yield Cause(new.locate(path), written, certain, after.installs or before.installs, values)
    yield from _release_causes(comparison, new)
    systems = (_systems(old), _systems(new))
    if systems[0] and len(systems[1]) > len(systems[0]):
        yield Cause(("pools",), ("pools",), True, True, systems)


def _written(comparison: Comparison, old_path: Path, new_path: Path) -> Path:
    """Where the user made the edit. For a setting that was taken out, that is where it used to be."""
    before, after = comparison.written_before.of(old_path), comparison.written_after.of(new_path)
    was_taken_out = comparison.old.gave(before) and not comparison.new.gave(before)
    return before if was_taken_out and before[0] in ("pools", "nvidiaDrivers") else after


def _release_causes(comparison: Comparison, workload: Workload) -> Iterator[Cause]:
    """What another release changes in a pod apart from its defaults, which are inputs like any other."""
    old, new = comparison.old.release, comparison.new.release
    if old.version == new.version:
        return
    by_helm = comparison.old.origin == comparison.new.origin == "helm"
    at, versions = ("version",), (old.version, new.version)
    if old.series != new.series:
        yield Cause(at, at, True, True, versions if by_helm else (old.series, new.series))
        return
    # Helm puts the chart's version in a label of the ClusterPolicy's pods.
    is_relabelled = by_helm and workload.owner.startswith("ClusterPolicy")
    if is_relabelled or any(old.has(edit) != new.has(edit) for edit in _patch_edits(workload)):
        yield Cause(at, at, True, False, versions)
    if old.borrowed_from or new.borrowed_from:
        # Not even the default driver is known.
        yield Cause(at, at, False, True, versions)
    elif not (old.is_shipped and new.is_shipped):
        # The pods' manifests are in the operator's image, and a chart does not tell whether they changed.
        yield Cause(at, at, False, False, versions)


def _patch_edits(workload: Workload) -> Iterator[Behaviour]:
    yield from behaviours.POD_EDITS_IN_PATCHES.get(workload.template.label, ())
    may_be_suse = any(group.label(OS_ID) in (None, "sles", "sl-micro") for group in workload.nodes)
    if may_be_suse and workload.is_driver and workload.template.setting("driver.usePrecompiled"):
        yield behaviours.SUSE_PRECOMPILED_MOUNTS_MODULES


def _systems(workload: Workload) -> list[str]:
    """The operating systems between which a ClusterPolicy's driver image alternates."""
    images = (*workload.images.values(), *workload.alternatives)
    systems = set()
    for image in images:
        has_digest = isinstance(image.reference, str) and "sha256:" in image.reference
        if image.variant and image.variant[0] and not has_digest:
            systems.add(image.variant[0])
    return sorted(systems)
