"""Checks that read the cluster before a change. One that cannot read it refuses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import pulumi

from pulumi_gpu_operator.cluster.connection import NO_ACCESS, NO_CLUSTER
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree

from .hooks import hooks, in_thread, resource_of, value_of
from .objects import Draft, place
from .provider import ProviderCluster

_WAY_OUT = "Restore access and try again. To go without the checks that read the cluster, set `guard.enabled` false."


@contextmanager
def checking(what: str, resource: pulumi.Resource, *, required: bool = True) -> Iterator[None]:
    """Around a check that reads the cluster. The connection has already retried when an error arrives here."""
    try:
        yield
    except ConfigError as error:
        cause = error.findings[0]
        if cause.rule not in NO_ACCESS:
            raise
        message = f"Could not check {what}. {cause.message}"
        if not required:
            pulumi.log.warn(message, resource)
        elif cause.rule == NO_CLUSTER and pulumi.runtime.is_dry_run():
            # The program may be about to create the cluster and its kubeconfig.
            pulumi.log.warn(f"{message} `up` checks this before it changes anything.", resource)
        else:
            raise refusal(replace(cause, message=message, fix=_WAY_OUT)) from None


def expect(
    draft: Draft,
    cluster: ProviderCluster,
    obstacle: Callable[[str, Tree | None], Finding | None],
    *,
    required: bool = True,
) -> None:
    """Looks before an object is created. `obstacle` gets the object's name and the live object."""

    async def look(args: pulumi.ResourceHookArgs) -> None:
        with checking(f"whether the {draft.kind} exists", resource_of(args), required=required):
            connection, like = await cluster.connection(), await value_of(place(draft.manifest))
            if connection is None or like is None:
                return
            if finding := obstacle(like["metadata"]["name"], await in_thread(connection.find, like)):
                raise refusal(finding)

    draft.add(depends_on=cluster.settings_dependency())
    draft.add(hooks=pulumi.ResourceHookBinding(before_create=hooks(draft.kind.lower(), look, in_preview=True)))
