"""Work in the cluster that an update does only when its input has changed, and whose result the state keeps."""

from collections.abc import Awaitable, Callable
from typing import Any

import pulumi

from .hooks import before_change, hooks
from .provider import ProviderCluster
from .pulumi_internals import mocked, registered
from .stack_traces import without_stack_trace


class RecordedStep:
    """The work is a before-hook, so a failure leaves the step undone and the next update tries again."""

    def __init__(
        self,
        name: str,
        revision: Any,
        work: Callable[[pulumi.ResourceHookArgs], Awaitable[Any]],
        cluster: ProviderCluster,
        after: Any,
    ) -> None:
        self._work, self._cluster = work, cluster
        self._result: Any = None
        bound = before_change(hooks("step", self._run, in_preview=True))
        options = pulumi.ResourceOptions(parent=cluster.component, depends_on=after, hooks=bound)
        with without_stack_trace():
            self._step = pulumi.Stash(name, input=revision, opts=options)

    def record(self, name: str, until_run: Any) -> pulumi.Stash:
        """A resource whose input is the result of the last run, or `until_run` if there has been none."""

        async def result() -> Any:
            await registered(self._step)
            return until_run if self._result is None else self._result

        keep: Any = None if mocked() else [self._keep_unless_run]
        options = pulumi.ResourceOptions(parent=self._cluster.component, depends_on=[self._step], transforms=keep)
        with without_stack_trace():
            return pulumi.Stash(name, input=pulumi.Output.from_input(result()), opts=options)

    async def _run(self, args: pulumi.ResourceHookArgs) -> None:
        if not await self._cluster.directory():
            self._result = pulumi.UNKNOWN if pulumi.runtime.is_dry_run() else await self._work(args)

    def _keep_unless_run(self, args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult:
        if self._result is None:
            args.opts.ignore_changes = ["input"]
        return pulumi.ResourceTransformResult(args.props, args.opts)
