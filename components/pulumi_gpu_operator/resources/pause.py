"""Hooks that put a pause of driver upgrades before the changes of its update, and a resume after them."""

from collections.abc import Callable
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.kinds import SPEC_KINDS
from pulumi_gpu_operator.cluster.pause import change_while_paused, pause_now, pause_of, policy_path
from pulumi_gpu_operator.core.tree import Tree, copied, int_if_whole, map_scalars, pick, remove

from .expectations import checking
from .hooks import hooks, in_thread, once, resource_of, value_of
from .objects import Draft
from .provider import ProviderCluster

_IDENTITY = ("apiVersion", "kind", "metadata")


class Pauses:
    """The order of Pulumi's steps cannot do it: a pause is a field of the very objects that must be written last."""

    def __init__(self, cluster: ProviderCluster, specs: Callable[[], list[Tree]], *, required: bool) -> None:
        """`specs` lists the policy and the drivers. Unless `required`, a cluster that cannot be read is a warning."""
        self._cluster, self._specs, self._required = cluster, specs, required
        self._hooks = hooks("pause", self._before_update)
        self._updated: list[Tree] = []
        self._pause_once = once(self._pause)

    def order(self, draft: Draft) -> None:
        # A new operator, a new spec and new content can each change a driver's pod.
        if draft.kind in ("Deployment", *SPEC_KINDS) or draft.holder:
            draft.add(hooks=pulumi.ResourceHookBinding(before_update=self._hooks))

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        if await self._cluster.directory():
            return
        seen = pick(dict(args.old_outputs or {}), _IDENTITY)
        self._updated.append(seen)
        with checking("whether driver upgrades are paused", resource_of(args), required=self._required):
            await self._pause_once()
            if seen["kind"] in SPEC_KINDS:
                await self._resume_last(await _manifest(args.old_inputs), await _manifest(args.new_inputs), seen)

    async def _pause(self) -> None:
        if paused := [item for item in await value_of(self._specs()) if pause_of(item)]:
            connection = await self._cluster.connection_for_writing(self._updated[0])
            for item in paused:
                await in_thread(pause_now, connection, item)

    async def _resume_last(self, old: Tree, new: Tree, seen: Tree) -> None:
        changes_more = len(self._updated) > 1 or _apart_from_upgrades(old) != _apart_from_upgrades(new)
        if pause_of(old) and not pause_of(new) and changes_more:
            await in_thread(change_while_paused, await self._cluster.connection_for_writing(seen), new)


async def _manifest(inputs: Any) -> Tree:
    return dict(map_scalars(await value_of(pick(dict(inputs), (*_IDENTITY, "spec"))), int_if_whole))


def _apart_from_upgrades(item: Tree) -> Any:
    rest = copied(item)
    remove(rest, policy_path(item))
    return rest.get("spec")
