"""The next step of a rollout: which nodes to write, which pods to evict, and what holds the rest up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pulumi_gpu_operator.core.kubernetes.units import share_of
from pulumi_gpu_operator.core.wording import first_few

from . import moves
from .facts import LEAVING_TAINTS, PASSED, UPGRADE_REQUIRED, Facts, Job, RolloutNode
from .judgement import health, judge

# The scheduler may still bind a pod to a node that was cordoned a moment ago.
_CORDON_SECONDS = 1.0
_GO_BACK = (
    "To go back, restore the old setting and update again."
    " To go on without the node, run `gpuop rollout hold NODE` and then `gpuop rollout run`."
)


class Write(NamedTuple):
    """It must fail if the node has changed since it was read."""

    before: RolloutNode
    after: RolloutNode


class Halt(NamedTuple):
    """Why no further node starts."""

    kind: Literal["failed", "paused", "stalled", "no-canary", "unhealthy", "settling"]
    message: str
    fix: str = ""

    @property
    def needs_user(self) -> bool:
        return self.kind in ("failed", "stalled", "no-canary")


@dataclass(frozen=True)
class Step:
    writes: Sequence[Write]
    evictions: Sequence[Job]
    halt: Halt | None
    finished: bool
    """Every node has the change and works, but for those that `why_left_out` names."""


def next_step(facts: Facts) -> Step:
    followed = [moves.follow(node, facts) for node in facts.nodes]
    halt = _halt(followed, facts)
    # A node gives up its place only once that is written.
    out = [node for node in facts.nodes if node.is_out]
    surplus = _surplus(out, facts)
    admitted = set() if halt else _admissions(followed, out, facts)
    writes, evictions = [], []
    for before, node in zip(facts.nodes, followed, strict=True):
        if node.name in admitted:
            node = moves.admit(node, facts)
        elif before.phase == "emptying":
            node, jobs = _empty(node, facts, halt, is_surplus=node.name in surplus)
            evictions += jobs
        if node != before:
            writes.append(Write(before, node))
    has_work = any(node.is_out or _is_due(node) or is_unhealthy(node) for node in facts.nodes)
    return Step(writes, evictions, halt, finished=not has_work)


def final_writes(facts: Facts) -> list[Write]:
    """Once a rollout has finished, takes its marks off every node but those that still wait for the change."""
    if facts.paused:
        return []
    done = (node for node in facts.nodes if node.phase in ("waiting", "passed") and not node.needs_change)
    return [
        Write(node, moves.unmark(node))
        for node in done
        if node.upgrade_state != UPGRADE_REQUIRED and node.layout_hold is None
    ]


def why_left_out(node: RolloutNode) -> Literal["held", "cordoned", "down"] | None:
    """For a node that the rollout goes on without."""
    if node.held:
        return "held"
    if node.cordoned:
        return "cordoned"
    return None if node.ready else "down"


def is_unhealthy(node: RolloutNode) -> bool:
    """It passed, and has stopped working since."""
    is_in_use = node.phase == "passed" and not node.held and not node.cordoned
    return is_in_use and not node.needs_change and health(node) != PASSED


def is_blocked(node: RolloutNode, facts: Facts) -> bool:
    """Its pods are to be evicted, and one of them cannot be."""
    return facts.plan.evict_after_seconds is not None and bool(node.obstacles)


def _is_due(node: RolloutNode) -> bool:
    return (node.needs_change or node.awaits_layout_file) and not node.is_out and not why_left_out(node)


def _wave(facts: Facts) -> int:
    return max(share_of(facts.plan.wave, len(facts.nodes)), 1)


def _halt(nodes: list[RolloutNode], facts: Facts) -> Halt | None:
    if failed := [node for node in nodes if node.phase == "failed" and not node.held]:
        first, verdict = failed[0], judge(failed[0])
        late = "" if verdict.outcome == "failed" else f"after {facts.plan.node_timeout_seconds} seconds "
        others = f" So did {first_few([node.name for node in failed[1:]])}." if failed[1:] else ""
        return Halt("failed", f"Node {first.name} failed: {late}{verdict.reason}.{others}", _GO_BACK)
    if facts.paused:
        return Halt("paused", "The rollout is paused.", "Run `gpuop rollout resume`.")
    if not facts.settled:
        return Halt("settling", "The operator has not yet acted on the latest change.")
    for node in nodes:
        if is_unhealthy(node):
            return Halt("unhealthy", f"Node {node.name} passed, but now {health(node).reason}.", _GO_BACK)
        if node.mark and node.mark.recovering and not node.is_set_aside:
            return Halt("unhealthy", f"Node {node.name} has to recover first.")
    due = [node for node in nodes if _is_due(node) or node.is_out]
    if any(node.needs_driver for node in due) and (stall := _stall(nodes)):
        return stall
    return _canary_fault(nodes, facts) if any(_is_due(node) for node in due) else None


def _stall(nodes: list[RolloutNode]) -> Halt | None:
    tainted = [node for node in nodes if node.stalling_taint]
    if not tainted:
        return None
    node = min(tainted, key=_stalls_briefly)
    message = f"The operator upgrades no driver while node {node.name} has the taint {node.stalling_taint}."
    fix = "Bring the node back, take the taint off or tolerate it, or delete the node."
    return Halt("unhealthy" if _stalls_briefly(node) else "stalled", message, fix)


def _stalls_briefly(node: RolloutNode) -> bool:
    """A node that reboots for its own change comes back, and one that is being scaled away goes."""
    return node.phase == "changing" or node.stalling_taint.startswith(LEAVING_TAINTS)


def _canary_fault(nodes: list[RolloutNode], facts: Facts) -> Halt | None:
    by_name = {node.name: node for node in nodes}
    for name in facts.plan.canary_nodes:
        node = by_name.get(name)
        if node is None:
            return Halt("no-canary", f"The canary {name} is not a GPU node of this cluster.", "Name another canary.")
        if node.needs_change and not node.is_out and (why := why_left_out(node)):
            return Halt("no-canary", f"The canary {name} is {why}.", "Bring it back, or name another canary.")
    return None


def _surplus(out: list[RolloutNode], facts: Facts) -> set[str]:
    """The nodes beyond the wave, as when it has shrunk or two processes have admitted at once."""
    ordered = sorted(out, key=lambda node: (moves.withdraw(node) != node, node.name))
    return {node.name for node in ordered[_wave(facts) :]}


def _admissions(nodes: list[RolloutNode], out: list[RolloutNode], facts: Facts) -> set[str]:
    plan, taken = facts.plan, {node.name for node in out}
    due = [node for node in nodes if _is_due(node) and node.name not in taken]
    passed = [node for node in facts.nodes if node.phase == "passed" and node.mark and node.mark.change == facts.change]
    room = _wave(facts) - len(out)
    canaries = 1 if plan.canary_nodes else share_of(plan.canary, len(nodes))
    if any(node.name in plan.canary_nodes for node in (*due, *out)):
        due = [node for node in due if node.name in plan.canary_nodes]
        canaries = 0
    elif len(passed) < canaries:
        room = min(room, canaries - len(passed) - len(out))

    # Where pools have drivers of their own, a canary proves only its own. Each other driver gets one node first.
    proven, on_trial = set(map(_daemon_set, passed)), set(map(_daemon_set, out))
    has_canary_passed = 0 < canaries <= len(passed)
    admitted: set[str] = set()
    for node in sorted(due, key=lambda node: (len(node.jobs), node.pool, node.name)):
        if len(admitted) >= room:
            break
        must_wait = has_canary_passed and _daemon_set(node) not in proven and _daemon_set(node) in on_trial
        if not must_wait and not is_blocked(node, facts) and not node.awaits_layout_file:
            admitted.add(node.name)
            on_trial.add(_daemon_set(node))
    return admitted


def _daemon_set(node: RolloutNode) -> str:
    if node.driver:
        return node.driver.daemon_set
    return node.mark.daemon_set if node.mark else ""


def _empty(node: RolloutNode, facts: Facts, halt: Halt | None, *, is_surplus: bool) -> tuple[RolloutNode, list[Job]]:
    """The node as it should be, and the pods to evict from it."""
    assert node.mark
    mark = node.mark
    if not mark.touched:
        must_stop = halt is not None and (halt.needs_user or halt.kind == "paused")
        if must_stop or is_surplus or node.held or not node.ready or not node.needs_change:
            return moves.withdraw(node), []
        if halt:
            return moves.cordon(node), []
    elif node.held or not facts.settled:
        return node, []
    elif not node.needs_change:
        return moves.resume_change(node, facts), []

    if not node.cordoned:
        return replace(moves.cordon(node), mark=mark._replace(owns_cordon=True, since=facts.now)), []
    waited = facts.now - mark.since
    if node.awaits_layout_file or 0 <= waited < _CORDON_SECONDS:
        return node, []
    if not node.jobs:
        return moves.start(node, facts), []
    deadline = facts.plan.evict_after_seconds
    if deadline is None or waited < deadline or node.obstacles:
        return node, []
    return node, [job for job in node.jobs if not job.terminating]
