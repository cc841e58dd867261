"""Looks at the cluster before an object is created, where the provider would do the wrong thing in silence."""

from collections.abc import Callable

import pulumi

from pulumi_gpu_operator.cluster.connection import NO_ACCESS
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree

from .hooks import hooks, in_thread, value_of
from .objects import Draft, place
from .provider import ProviderCluster


def expect(draft: Draft, cluster: ProviderCluster, obstacle: Callable[[str, Tree | None], Finding | None]) -> None:
    """`obstacle` gets the object's name and the live object. A cluster that cannot be read is left to the provider."""

    async def look(_: pulumi.ResourceHookArgs) -> None:
        try:
            connection, like = await cluster.connection(), await value_of(place(draft.manifest))
            if connection is None or like is None:
                return
            live = await in_thread(connection.find, like)
        except ConfigError as error:
            if error.findings[0].rule in NO_ACCESS:
                return
            raise
        if finding := obstacle(like["metadata"]["name"], live):
            raise refusal(finding)

    draft.add(depends_on=cluster.known())
    draft.add(hooks=pulumi.ResourceHookBinding(before_create=hooks(draft.kind.lower(), look, in_preview=True)))
