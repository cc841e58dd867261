"""The loop that `pulumi up` and `gpuop rollout` share: read the facts, decide, write."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeAlias

from pulumi_gpu_operator.cluster.connection import UNREACHABLE, Connection
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.stack.rollout.facts import PASSED, Facts, Judgement, RolloutNode
from pulumi_gpu_operator.stack.rollout.judgement import awaits_acceptance
from pulumi_gpu_operator.stack.rollout.progress import Progress, progress_of
from pulumi_gpu_operator.stack.rollout.step import final_writes, next_step

from .install import LiveInstall, read_plan, require_install, setup_fault, upgrade_policies
from .marks import write_nodes
from .read import read_nodes

Acceptance: TypeAlias = Callable[[RolloutNode], Judgement]
"""Asked on each pass about each changed node that otherwise works. It must not block."""

FAILED, UNFINISHED = "rollout-failed", "rollout-unfinished"
# The operator has taken up to 6 s to copy a change into a DaemonSet.
_SETTLE_SECONDS = 10.0
# A failed pull is often tried again with success, and a rollback takes a moment to show.
_PATIENCE_SECONDS = 30.0
_PAUSE_AFTER_WRITE, _PAUSE, _PAUSE_WHILE_IDLE = 0.2, 0.5, 2.0
_TRIES = 5


class Clock(Protocol):
    def time(self) -> float: ...
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class RolloutLoop:
    """It keeps nothing that the cluster does not also hold, so it can be killed at any moment."""

    def __init__(
        self,
        connection: Connection,
        overrides: Tree | None = None,
        report: Callable[[Progress], object] = lambda _: None,
        acceptance: Acceptance = lambda _: PASSED,
        clock: Clock = time,
    ) -> None:
        """`overrides` holds settings of a Rollout that win over those in the cluster."""
        self._connection, self._overrides = connection, overrides or {}
        self._report, self._acceptance, self._clock = report, acceptance, clock
        self._generations: object = None
        self._generations_since = 0.0

    def look(self) -> tuple[Progress, Finding | None]:
        """Changes nothing. The finding says why the install cannot be rolled out."""
        facts, fault = self._facts()
        facts = self._with_acceptance(replace(facts, settled=True))
        return progress_of(facts, next_step(facts)), fault

    def run(self, deadline: float | None = None, *, settle: bool = True) -> Progress:
        """Returns once the rollout has finished, and raises when it needs the user or `deadline` has passed.

        The deadline is on the monotonic clock. Without `settle`, it does not wait for a change that the operator has
        yet to show, which suits a caller that can tell why the operator is late.
        """
        stuck_since = None
        while True:
            began = self._clock.monotonic()
            try:
                progress, has_written = self._step(settle)
            except ConfigError as error:
                if error.findings[0].rule != UNREACHABLE or (deadline is not None and began >= deadline):
                    raise
                self._clock.sleep(_PAUSE_WHILE_IDLE)
                continue
            if progress.finished:
                return progress
            now = self._clock.monotonic()
            is_late = deadline is not None and now >= deadline
            if progress.halt and progress.halt.needs_user:
                stuck_since = now if stuck_since is None else stuck_since
                if is_late or now - stuck_since >= _PATIENCE_SECONDS:
                    raise refusal(
                        Finding(FAILED, "error", (), f"The rollout stopped: {progress.summary()}", progress.halt.fix)
                    )
            else:
                stuck_since = None
            if is_late:
                raise refusal(_unfinished(progress))
            self._clock.sleep(_PAUSE_AFTER_WRITE if has_written else _pause(progress, now - began))

    def finish(self) -> None:
        """Takes the marks off. Call it only once the operator is known to have acted on the latest change."""
        for _ in range(_TRIES):
            if write_nodes(self._connection, final_writes(self._facts()[0])):
                return

    def _step(self, settle: bool) -> tuple[Progress, bool]:
        """Also returns whether it wrote to a node."""
        facts, fault = self._facts()
        if fault:
            raise refusal(fault)
        facts = self._with_acceptance(facts)
        step = next_step(facts)
        progress = progress_of(facts, step)
        self._report(progress)
        # A conflict needs no answer: the next pass sees what has changed.
        write_nodes(self._connection, step.writes)
        for job in step.evictions:
            self._connection.evict(job.namespace, job.name)
        finished = step.finished and not step.writes and (facts.settled or not settle)
        return replace(progress, finished=finished), bool(step.writes)

    def _with_acceptance(self, facts: Facts) -> Facts:
        nodes = [
            replace(node, acceptance=self._acceptance(node)) if awaits_acceptance(node) else node
            for node in facts.nodes
        ]
        return replace(facts, nodes=nodes)

    def _facts(self) -> tuple[Facts, Finding | None]:
        install = require_install(self._connection)
        plan = read_plan(self._connection, install, self._overrides)
        policies = upgrade_policies(self._connection, install)
        nodes = read_nodes(self._connection, install, plan, policies)
        facts = Facts(plan, nodes, self._clock.time(), install.change, install.is_paused, self._has_settled(install))
        return facts, setup_fault(policies)

    def _has_settled(self, install: LiveInstall) -> bool:
        now = self._clock.monotonic()
        if install.generations != self._generations:
            self._generations, self._generations_since = install.generations, now
        is_quiet = now - self._generations_since >= _SETTLE_SECONDS
        return install.daemon_sets_are_current and (is_quiet or install.shows_latest_specs)


def _pause(progress: Progress, pass_seconds: float) -> float:
    """Never shorter than the pass took, to spare a large cluster's server."""
    is_idle = progress.paused or any(node.jobs for node in progress.nodes if node.is_active)
    return max(_PAUSE_WHILE_IDLE if is_idle else _PAUSE, pass_seconds)


def left_out_warning(progress: Progress) -> Finding | None:
    if not progress.left_out:
        return None
    nodes = first_few([f"{node.name} ({node.state})" for node in progress.left_out])
    fix = "Once they are back, run `gpuop rollout run`."
    return Finding("rollout-left-out", "warning", (), f"The rollout went on without these nodes: {nodes}.", fix)


def _unfinished(progress: Progress) -> Finding:
    notable = [str(node) for node in progress.nodes if node.is_active or node.state == "blocked"]
    message = "\n".join([f"The time is up, and the rollout is not finished: {progress.summary()}", *notable[:10]])
    fix = (
        "No further node starts until you run `gpuop rollout run` or `pulumi up` again."
        " A node that waits for its jobs stays cordoned, unless you run `gpuop rollout pause`."
    )
    if progress.halt and progress.halt.fix:
        fix = f"{progress.halt.fix} {fix}"
    return Finding(UNFINISHED, "error", (), message, fix)


class ProgressLines:
    """Turns reports into one line for each node that has moved."""

    def __init__(self) -> None:
        self._lines: dict[str, str] = {}
        self._halt = ""

    def new_lines(self, progress: Progress) -> list[str]:
        lines = []
        for node in progress.nodes:
            # A large cluster's waiting nodes would drown the others.
            is_notable = node.is_active or node.state == "blocked" or node.name in self._lines
            if is_notable and self._lines.get(node.name) != str(node):
                self._lines[node.name] = str(node)
                lines.append(str(node))
        halt = progress.halt.message if progress.halt and progress.halt.kind != "settling" else ""
        if halt and halt != self._halt:
            lines.append(halt)
        self._halt = halt
        return lines
