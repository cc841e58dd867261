"""Resource hooks, and what code needs while it runs in one.

A running hook holds one of the engine's few workers, so it must never wait for another resource. Put what it needs
in its resource's `depends_on`.
"""

import asyncio
import contextvars
import itertools
import sys
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias, TypeVar

import pulumi

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal

from .pulumi_internals import await_output, log_target, mocked
from .start_up import prepare_first_component

Result = TypeVar("Result")
Action: TypeAlias = Callable[[pulumi.ResourceHookArgs], Awaitable[None]]

OLDEST_ENGINE = "3.238.0"
_serial = itertools.count(1)


def require_engine() -> None:
    """Refuses a Pulumi CLI whose hooks cannot stop an update."""
    if mocked():
        return
    prepare_first_component()
    try:
        pulumi.require_pulumi_version(f">={OLDEST_ENGINE}")
    except Exception as error:
        message = f"These components need Pulumi {OLDEST_ENGINE} or later, for its resource hooks. {error}"
        raise refusal(
            Finding("engine-too-old", "error", (), message, "See https://www.pulumi.com/docs/install/.")
        ) from None


def hooks(purpose: str, action: Action, *, in_preview: bool = False) -> list[Any]:
    """A list of one hook, for `ResourceHookBinding`. Mocks run no hooks, so there it is empty."""
    # Hook names are global to the stack, and component names are not.
    name = f"{purpose}-{next(_serial)}"

    async def run(args: pulumi.ResourceHookArgs) -> None:
        try:
            await action(args)
        except ConfigError:
            _hide_interrupt_traceback()
            raise

    if mocked():
        return []
    return [pulumi.ResourceHook(name, run, pulumi.ResourceHookOptions(on_dry_run=in_preview))]


@cache
def _hide_interrupt_traceback() -> None:
    """The engine answers a failed hook with SIGINT, whose traceback would bury the refusal."""
    show = sys.excepthook

    def show_unless_interrupt(kind: type[BaseException], *details: Any) -> None:
        if kind is not KeyboardInterrupt:
            show(kind, *details)

    sys.excepthook = show_unless_interrupt


@contextmanager
def refusal_ends_the_program(reason: str) -> Iterator[None]:
    """With `--continue-on-error`, Pulumi still deletes after a failed hook, but not after a failed program."""

    def fail(_: None) -> None:
        raise pulumi.RunError(reason)

    try:
        yield
    except ConfigError:
        pulumi.Output.from_input(None).apply(fail)
        raise


def before_change(bound: list[Any]) -> pulumi.ResourceHookBinding:
    """Runs the hooks before a create or an update.

    Bind a hook that writes or waits to a custom resource. A component's hooks also run during `refresh` and
    `destroy --run-program`.
    """
    return pulumi.ResourceHookBinding(before_create=bound, before_update=bound)


def resource_of(args: pulumi.ResourceHookArgs) -> pulumi.Resource:
    """The hook's resource, to log against."""
    return log_target(args.urn)


async def in_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    """Runs blocking work without stopping the event loop."""
    # Not the loop's own executor: its threads may all be waiting for the engine, which is waiting for this hook.
    executor = ThreadPoolExecutor(1)
    try:
        return await asyncio.wrap_future(executor.submit(contextvars.copy_context().run, work, *arguments))
    finally:
        executor.shutdown(wait=False)


def once(work: Callable[[], Awaitable[Result]]) -> Callable[[], Awaitable[Result]]:
    """Runs `work` at the first call. Every caller gets that run's result or exception."""
    started: list[asyncio.Future[Result]] = []

    def shared() -> Awaitable[Result]:
        if not started:
            started.append(asyncio.ensure_future(work()))
        return started[0]

    return shared


def deferred_list(items: Callable[[], list[Any]]) -> Any:
    """An Output of `items()`, called once the program next waits, so that it can list resources declared later."""

    async def listed() -> list[Any]:
        return items()

    return pulumi.Output.from_input(listed())


async def value_of(tree: Any) -> Any:
    """A tree with its Outputs resolved, or None if one of them is not known yet."""
    value = await await_output(pulumi.Output.from_input(tree))
    return None if value is pulumi.UNKNOWN else value
