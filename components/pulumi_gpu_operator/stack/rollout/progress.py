"""Where each node stands, in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pulumi_gpu_operator.core.wording import first_few

from .facts import Facts, Job, RolloutNode
from .judgement import health, judge
from .step import Halt, Step, is_blocked, is_unhealthy, why_left_out

_STATES = ("failed", "unhealthy", "changing", "emptying", "blocked", "waiting", "held", "cordoned", "down")
_DONE = ("passed", "current")
_LEFT_OUT = {
    "held": "`gpuop rollout unhold` lets it go on",
    "cordoned": "someone else has cordoned it",
    "down": "the node is not ready",
}
_ENDLESS_OWNERS = ("Deployment/", "ReplicaSet/", "StatefulSet/", "DaemonSet/")


@dataclass(frozen=True, slots=True)
class NodeProgress:
    name: str
    pool: str
    state: str
    version: str
    detail: str
    jobs: Sequence[Job]

    @property
    def is_active(self) -> bool:
        return self.state in ("failed", "unhealthy", "changing", "emptying")

    def __str__(self) -> str:
        return f"{self.name}: {self.state}, {self.detail}" if self.detail else f"{self.name}: {self.state}"


@dataclass(frozen=True)
class Progress:
    nodes: Sequence[NodeProgress]
    """Those that need attention come first."""
    halt: Halt | None
    finished: bool
    paused: bool

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(node.state for node in self.nodes))

    @property
    def left_out(self) -> list[NodeProgress]:
        return [node for node in self.nodes if node.state in _LEFT_OUT]

    def summary(self) -> str:
        counts = self.counts
        done = sum(counts.get(state, 0) for state in _DONE)
        others = [f"{counts[state]} {state}" for state in _STATES if state in counts]
        line = ", ".join([f"{done} of {len(self.nodes)} nodes up to date", *others])
        return f"{line}. {self.halt.message}" if self.halt else f"{line}."


def progress_of(facts: Facts, step: Step) -> Progress:
    nodes = []
    for node in facts.nodes:
        state, detail = _describe(node, facts)
        nodes.append(
            NodeProgress(node.name, node.pool, state, node.driver.version if node.driver else "", detail, node.jobs)
        )
    order = (*_STATES, *_DONE)
    nodes.sort(key=lambda node: (order.index(node.state), node.name))
    return Progress(nodes, step.halt, step.finished, facts.paused)


def _describe(node: RolloutNode, facts: Facts) -> tuple[str, str]:
    if node.is_out and node.phase == "emptying":
        return "emptying", _describe_jobs(node, facts)
    if node.is_out:
        return "failed" if node.phase == "failed" else "changing", judge(node).reason
    if is_unhealthy(node):
        return "unhealthy", health(node).reason
    if node.held and node.phase in ("failed", "emptying"):
        return "held", "it has not passed, and stays cordoned"
    if not node.needs_change and not node.awaits_layout_file:
        return "passed" if node.phase == "passed" else "current", "it is held" if node.held else ""
    if why := why_left_out(node):
        return why, _LEFT_OUT[why]
    if node.awaits_layout_file:
        return "waiting", "its new MIG layout is not in the cluster yet"
    return "blocked" if is_blocked(node, facts) else "waiting", _describe_jobs(node, facts)


def _describe_jobs(node: RolloutNode, facts: Facts) -> str:
    if is_blocked(node, facts):
        return first_few([f"{job} {job.obstacle}" for job in node.obstacles], 3)
    if not node.jobs:
        return ""
    detail = f"it runs {first_few([str(job) for job in node.jobs], 3)}"
    endless = [job.owner for job in node.jobs if job.owner.startswith(_ENDLESS_OWNERS)]
    if endless and facts.plan.evict_after_seconds is None:
        return f"{detail}, and pods of {endless[0]} end only when you delete them"
    return detail
