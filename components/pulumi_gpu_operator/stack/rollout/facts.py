"""What a rollout knows of a cluster. Its own progress is among these facts, so any process can carry it on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from .plan import Plan

# The values of the operator's upgrade state that a rollout reads or writes.
UPGRADE_REQUIRED = "upgrade-required"
CORDON_REQUIRED = "cordon-required"
POD_RESTART_REQUIRED = "pod-restart-required"
VALIDATION_REQUIRED = "validation-required"
UNCORDON_REQUIRED = "uncordon-required"
UPGRADE_DONE = "upgrade-done"
UPGRADE_FAILED = "upgrade-failed"

LEAVING_TAINTS = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted")

Phase: TypeAlias = Literal["waiting", "emptying", "changing", "passed", "failed"]


class Judgement(NamedTuple):
    outcome: Literal["passed", "failed", "pending"]
    reason: str = ""


PASSED = Judgement("passed")


class Mark(NamedTuple):
    """What the rollout has written on a node. A marked node also has the operator's skip label."""

    phase: Phase = "waiting"
    since: float = 0
    """When the phase began, in seconds since 1970."""
    change: str = ""
    """The value of `Facts.change` that the phase is about."""
    owns_cordon: bool = False
    """Whether the rollout must lift the node's cordon. The operator lifts the one that it is handed."""
    touched: bool = False
    """The node has begun to change, so it cannot just be given back."""
    recovering: bool = False
    """The node has failed, and has not passed since."""
    new_layout: bool = False
    gpus_before: int = 0
    daemon_set: str = ""
    """Its driver's, which the node does not show while its pod is replaced."""


class LayoutHold(NamedTuple):
    """Why the MIG manager is kept off a node. Layouts are named by a digest of their content."""

    had: str
    wanted: str
    since: float


class DriverPod(NamedTuple):
    daemon_set: str
    version: str
    current: bool
    ready: bool
    problem: str = ""
    cannot_pull: bool = False


class Job(NamedTuple):
    namespace: str
    name: str
    owner: str = ""
    obstacle: str = ""
    """Why it cannot be evicted."""
    terminating: bool = False

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True, slots=True)
class RolloutNode:
    name: str
    resource_version: str = ""
    pool: str = ""
    ready: bool = True
    stalling_taint: str = ""
    """One that its driver pod does not tolerate. The operator then upgrades no node at all."""
    driver: DriverPod | None = None
    validated: bool = True
    """Whether the operator's validator is ready there, or is not meant to run there."""
    allocatable: Mapping[str, int] = field(default_factory=dict)
    planned: Mapping[str, int] = field(default_factory=dict)
    jobs: Sequence[Job] = ()
    """Read only for a node that needs a change."""
    layout: str = ""
    """The layout that a MIG manager would apply there now."""
    has_manager_pod: bool = False
    acceptance: Judgement = PASSED

    # A step changes only the fields below.
    mark: Mark | None = None
    held: bool = False
    """By the user."""
    skipped: bool = False
    cordoned: bool = False
    keeps_cordon: bool = False
    """Tells the operator to leave the node cordoned after its upgrade."""
    upgrade_state: str = ""
    layout_hold: LayoutHold | None = None
    manager_off: bool = False
    layout_state: str = ""

    @property
    def phase(self) -> Phase | None:
        return self.mark.phase if self.mark else None

    @property
    def is_mid_upgrade(self) -> bool:
        return self.upgrade_state not in ("", UPGRADE_REQUIRED, UPGRADE_DONE)

    @property
    def needs_driver(self) -> bool:
        return self.driver is not None and not self.driver.current

    @property
    def needs_layout(self) -> bool:
        return self.layout_hold is not None and self.layout_hold.had != self.layout_hold.wanted

    @property
    def needs_change(self) -> bool:
        return self.needs_driver or self.needs_layout

    @property
    def awaits_layout_file(self) -> bool:
        """The update that held its layout has not yet written the new one."""
        return self.layout_hold is not None and self.layout_hold.wanted != self.layout

    @property
    def is_set_aside(self) -> bool:
        """The user holds it. A change that is under way cannot be held, and runs to its end first."""
        return self.held and self.phase != "changing"

    @property
    def is_out(self) -> bool:
        """Whether it takes a place in the wave."""
        if self.phase in ("emptying", "changing", "failed"):
            return not self.is_set_aside
        return self.is_mid_upgrade

    @property
    def obstacles(self) -> list[Job]:
        return [job for job in self.jobs if job.obstacle and not job.terminating]


@dataclass(frozen=True)
class Facts:
    plan: Plan
    nodes: Sequence[RolloutNode]
    now: float
    change: str
    """Names the drivers and layouts that are wanted, and so differs after a rollback or a further change."""
    paused: bool = False
    settled: bool = True
    """False while the operator may not yet have copied the latest change into its DaemonSets."""
