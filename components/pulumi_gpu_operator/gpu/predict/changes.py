"""The workloads that a change creates, deletes and restarts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Path, dotted
from pulumi_gpu_operator.fleet.node_groups import KERNEL, RHCOS
from pulumi_gpu_operator.gpu.model.template import Input

from .existing_nodes import Sides
from .operands import Workload
from .rollout import Pace, pace_of


@dataclass(frozen=True)
class Cause:
    at: Path
    certain: bool
    installs: bool
    """It changes the driver that is installed, and not only its pod."""
    values: tuple[Any, Any] = field(repr=False)
    """Before and after. They may be secret."""


@dataclass(frozen=True)
class Change:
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
        return list(dict.fromkeys(dotted(cause.at) for cause in self.causes))


def identity(workload: Workload) -> tuple[Any, ...]:
    """What must stay the same for a DaemonSet to be updated in place."""
    apart = (workload.node_selector.get(key) for key in (KERNEL, RHCOS))
    precompiled = workload.is_driver and workload.template.setting("driver.usePrecompiled") is True
    return (
        workload.owner,
        workload.name,
        bool(workload.spec and precompiled),
        *(v for v in apart if isinstance(v, str)),
    )


def is_reinstalled(sides: Sides) -> bool:
    """Whether nothing of the old install is updated in place."""
    old, new = sides.old.values, sides.new.values
    return differs(old["namespace"], new["namespace"]) is True or ("okeAddons" in old) != ("okeAddons" in new)


def changes(sides: Sides) -> Iterator[Change]:
    before = {identity(workload): workload for workload in sides.before}
    after = {identity(workload): workload for workload in sides.after}
    kept = set() if is_reinstalled(sides) else before.keys() & after.keys()
    yield from (Change("delete", workload) for key, workload in before.items() if key not in kept)
    for key, workload in after.items():
        if workload.refusal:
            continue
        if key not in kept:
            yield Change("create", workload)
        elif causes := tuple(_causes(sides, before[key], workload)):
            yield Change("restart", workload, causes, pace_of(sides.new, workload), before[key])


def _causes(sides: Sides, old: Workload, new: Workload) -> Iterator[Cause]:
    # An input on one side alone hangs on a switch or a release, which is then the cause.
    for what, after in new.template.inputs.items():
        if (before := old.template.inputs.get(what)) is not None:
            yield from _changed_sources(new, before, after)
    releases = (_assets(sides.old, sides.new), _assets(sides.new, sides.old))
    if releases[0] != releases[1]:
        yield Cause(("version",), True, sides.old.release.series != sides.new.release.series, releases)
    systems = (_systems(old), _systems(new))
    if systems[0] and len(systems[1]) > len(systems[0]):
        yield Cause(("pools",), True, True, systems)


def _changed_sources(workload: Workload, before: Input, after: Input) -> Iterator[Cause]:
    if (changed := differs(before.value, after.value)) is False:
        return
    for path, value in after.sources.items():
        if (own := differs(before.sources.get(path), value)) is not False:
            values = (before.sources.get(path), value)
            yield Cause(workload.locate(path), bool(changed and own), after.installs or before.installs, values)


def _assets(config: Config, other: Config) -> Any:
    """Each series has manifests of its own, and Helm labels every pod with the chart's version."""
    by_helm = config.origin == other.origin == "helm"
    return config.release.version if by_helm else config.release.series


def _systems(workload: Workload) -> list[str]:
    """The operating systems between which a ClusterPolicy's driver image alternates."""
    images = (*workload.images.values(), *workload.alternatives)
    tagged = (image for image in images if not (isinstance(image.reference, str) and "sha256:" in image.reference))
    return sorted({os for image in tagged for os in image.variant[:1] if os})
