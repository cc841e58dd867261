"""The settings whose objects were last all written, against which an unfinished change is judged again.

A hazard needs no token while its nodes are idle or absent. If its update then stops, the component has recorded the new
settings, so its own step does not run at the next try. By then those nodes may have jobs.
"""

from typing import Any

import pulumi

from pulumi_gpu_operator.core.tree import digest
from pulumi_gpu_operator.stack.decision import Live

from .live_guard import LiveGuard
from .pulumi_internals import await_output, mocked, stored_outputs
from .stack_traces import without_stack_trace
from .summary import recall

_TYPE_TOKEN = "gpuop:index:AppliedSettings"
_ORIGIN = "An earlier update began this change, and did not finish it."


class AppliedSettings(pulumi.ComponentResource):
    """It has no inputs, so the engine keeps its outputs until new ones are registered.

    No other kind of state can be read at the start of an update and written at its end.
    """

    def __init__(self, component: pulumi.Resource, guard: LiveGuard) -> None:
        name = f"{component.pulumi_resource_name}-applied"
        with without_stack_trace():
            super().__init__(_TYPE_TOKEN, name, None, pulumi.ResourceOptions(parent=component))
        self._component, self._guard = component, guard
        self._summary = guard.stored_form["summary"]
        self.accepted_nodes: list[str] = []
        """The nodes that an unfinished change reaches, where the user has given its token."""
        self.revision = self._summary.apply(digest)
        """For the gate, which gives it back once all the objects of these settings are written."""
        self.judged: Any = [] if mocked() or not guard.enabled else pulumi.Output.from_input(self._judge_unfinished())
        """For `depends_on`. A refusal fails the program, and so stops deletions too."""

    def record_after(self, gate: Any) -> None:
        """An update that skips the gate, as with `--target` or `--continue-on-error`, records nothing."""

        def record(was_reached: bool) -> None:
            if was_reached:
                self.register_outputs(self._guard.stored_form)

        pulumi.Output.all(self.revision, gate.reached).apply(lambda both: both[0] == both[1]).apply(record)

    async def _judge_unfinished(self) -> list[pulumi.Resource]:
        stored, new = await stored_outputs(self), await self._guard.settled()
        recorded = self._guard.step.recorded_summary if self._guard.step else await await_output(self._summary)
        is_unfinished = "summary" in stored and stored["summary"] != recorded
        if is_unfinished and (applied := await recall(stored, new.config)):
            verdict = await self._guard.judge(applied, new, Live(), self._component, _ORIGIN)
            if verdict.allowed and verdict.affected:
                self.accepted_nodes = verdict.affected.node_names
        return []
