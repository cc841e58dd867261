"""Every use that the components make of Pulumi's private API. Each has a test, and says why no public call will do."""

import asyncio
from contextlib import suppress
from typing import Any

import pulumi
from pulumi.resource import DependencyResource
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.settings import get_monitor


def mocked() -> bool:
    """Whether the program runs under `pulumi.runtime.set_mocks`. The SDK has no public way to ask."""
    return isinstance(get_monitor(), MockMonitor)


async def await_output(output: pulumi.Output[Any]) -> Any:
    """The Output's value, or `pulumi.UNKNOWN` if a preview does not know all of it.

    The public `apply` never calls back when the Output fails, so a hook that waited on it would hang.
    """
    return await output.future() if await output.is_known() else pulumi.UNKNOWN


async def await_optional_output(output: pulumi.Output[Any]) -> Any:
    """As `await_output`, but None for a property that was never set, which a preview also calls unknown."""
    return await output.future(with_unknowns=True)


async def is_secret(output: pulumi.Output[Any]) -> bool:
    """The SDK documents no way to ask this."""
    return await output.is_secret()


async def registered(resource: pulumi.Resource) -> str:
    """Waits until the engine has finished the resource's step, and returns its URN."""
    return str(await await_output(resource.urn))


async def stored_outputs(resource: pulumi.Resource) -> dict[str, Any]:
    """What the state holds of a resource, with secrets in the clear. Empty where this update skips the resource.

    The public option `urn` calls the same function of the engine, but fails the program for a skipped resource.
    """
    try:
        found = await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": await registered(resource)})
    except Exception as error:
        if "unknown resource" not in str(error):
            raise
        return {}
    return dict(found["state"])


def log_target(urn: str) -> pulumi.Resource:
    """A resource to pass to `pulumi.log` from its own hook.

    A message for the real resource would wait until the hook had returned. One for no resource would go on the
    stack's row, where the progress of several clusters would overwrite each other.
    """
    return DependencyResource(urn)


def send_earlier_resources() -> None:
    """Turns the event loop, so that the engine starts a provider while the program is busy.

    Until its loop has turned, the SDK also polls all Outputs in quadratic time. This only buys speed, so an SDK
    that lacks the function still works.
    """
    with suppress(ImportError):
        from pulumi.runtime.sync_await import _sync_await

        _sync_await(_let_the_loop_turn())


async def _let_the_loop_turn() -> None:
    # None of them is sent before their parent, the stack, is registered.
    if stack := pulumi.runtime.get_root_resource():
        await registered(stack)
    await asyncio.sleep(0.01)
