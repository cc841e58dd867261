"""Work that an update does only when its input has changed, and whose result the state keeps until the next time."""

from collections.abc import Awaitable, Callable
from typing import Any

import pulumi

from .hooks import before_change, hooks
from .pulumi_internals import mocked, registered


class RecordedStep:
    """The work is a before-hook, so a failure leaves the step undone and the next update tries again."""

    record: pulumi.Stash
    """Its input is the result of the last run."""

    def __init__(
        self,
        name: str,
        revision: Any,
        work: Callable[[pulumi.ResourceHookArgs], Awaitable[str | None]],
        parent: pulumi.Resource,
        after: pulumi.Resource,
    ) -> None:
        self._work = work
        self._result: Any = None
        bound = before_change(hooks("step", self._run, in_preview=True))
        step_options = pulumi.ResourceOptions(parent=parent, depends_on=[after], hooks=bound)
        self._step = pulumi.Stash(name, input=revision, opts=step_options)
        keep: Any = None if mocked() else [self._keep_unless_run]
        options = pulumi.ResourceOptions(parent=parent, depends_on=[self._step], transforms=keep)
        self.record = pulumi.Stash(f"{name}-result", input=pulumi.Output.from_input(self._outcome()), opts=options)

    async def _run(self, args: pulumi.ResourceHookArgs) -> None:
        self._result = pulumi.UNKNOWN if pulumi.runtime.is_dry_run() else await self._work(args)

    async def _outcome(self) -> Any:
        await registered(self._step)
        return "" if self._result is None else self._result

    def _keep_unless_run(self, args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult:
        if self._result is None:
            args.opts.ignore_changes = ["input"]
        return pulumi.ResourceTransformResult(args.props, args.opts)
